//! Taking a snapshot of the state, and returning to one.

use std::{path::PathBuf, sync::Arc};

use serde::{Deserialize, Serialize};

use super::{
    Cause, Document, Earlier, Place, Position, Snapshot, State,
    snapshot::{Gesture, History},
    zoom::Zoom,
};
use crate::{
    scenario::Draft,
    scene::Framing,
    ui::command::{Command, Drawer, Edit, File, LessonAction},
};

/// What a page keeps across a reload: a snapshot, and what of its document is saved and trusted.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Session {
    document: Document,
    earlier: Option<Earlier>,
    position: Option<Position>,
    lesson: Option<Place>,
    needs: Vec<PathBuf>,
    is_editing: bool,
}

impl State {
    /// Traces that cannot be changed have none.
    pub fn snapshot(&self) -> Option<Snapshot> {
        let draft = self.workspace.document.as_ref()?.draft();
        let lesson = self.lesson.lesson().map(|_| self.lesson.place.clone());
        Some(match &self.awaited {
            Some(awaited) => Snapshot { draft, lesson, ..awaited.clone() },
            None => Snapshot { draft, lesson, earlier: self.workspace.earlier().cloned(), position: self.position() },
        })
    }

    pub fn session(&self) -> Option<Session> {
        let (Snapshot { earlier, position, lesson, .. }, document) =
            (self.snapshot()?, self.workspace.document.clone()?);
        let (needs, is_editing) = (self.workspace.needs.clone(), self.drawer == Some(Drawer::Editor));
        Some(Session { document, earlier, position, lesson, needs, is_editing })
    }

    pub fn resume(&mut self, Session { document, earlier, position, lesson, needs, is_editing }: Session) {
        self.open_at(document, earlier, position, lesson);
        (self.workspace.needs, self.drawer) = (needs, is_editing.then_some(Drawer::Editor));
    }

    pub(super) fn open_at(
        &mut self,
        mut document: Document,
        earlier: Option<Earlier>,
        position: Option<Position>,
        lesson: Option<Place>,
    ) {
        self.lesson.open(&mut document, lesson.clone());
        let snapshot = Snapshot { draft: document.draft(), earlier: earlier.clone(), position, lesson };
        self.workspace.open(document, earlier);
        self.start_afresh();
        self.awaited = Some(snapshot);
        self.follow_lesson();
    }

    /// Performs a command, and if that changes the document, makes it a step to undo.
    pub fn perform(&mut self, command: Command) {
        let gesture = match &command {
            Command::Edit(edit @ (Edit::Undo | Edit::Redo)) if self.workspace.document.is_some() => {
                return self.travel(*edit == Edit::Undo);
            }
            Command::Edit(Edit::Drag(_)) => Some(Gesture::Dragging),
            Command::Edit(Edit::ScenarioText(_) | Edit::ProgramText(_) | Edit::PolicyText(_) | Edit::Arguments(_)) => {
                Some(Gesture::Typing)
            }
            Command::Lesson(LessonAction::Type(_)) => Some(Gesture::Typing),
            // In a lesson, it may lead to another run.
            Command::Play(_) if self.lesson.lesson().is_some() => None,
            Command::Edit(Edit::HoldPython | Edit::RunTyped { .. }) | Command::Play(_) | Command::Look(_) => {
                return self.carry_out(command);
            }
            _ => None,
        };
        let (before, opened) = (self.snapshot(), self.opened);
        let is_saving = matches!(command, Command::File(File::Save(_) | File::SaveTo(..)));
        self.carry_out(command);
        self.read_lesson();
        let now = self.workspace.document.as_ref().map(Document::draft);
        match before.zip(now).filter(|(before, now)| before.draft != *now && opened == self.opened) {
            // The paths in older versions no longer mean the same files.
            Some((before, now)) if is_saving && (&before.draft.dir, &before.draft.text) != (&now.dir, &now.text) => {
                self.history = History::default();
            }
            Some((before, _)) if !is_saving => {
                self.history.record(before, gesture);
                self.awaited.take_if(|_| self.playback.is_some());
                self.effects.push(super::Effect::Edited);
            }
            _ if gesture.is_none() => self.history.end_gesture(),
            _ => {}
        }
    }

    fn travel(&mut self, back: bool) {
        let Some(now) = self.snapshot() else { return };
        if let Some(snapshot) = self.history.travel(back, now.clone()) {
            let code = |draft: &Draft| (draft.program_text.clone(), draft.policy_text.clone());
            // Other changes can be seen in the picture.
            if back && code(&snapshot.draft) != code(&now.draft) {
                self.tell("The last change to the code is undone. Redo, under More, brings it back.");
            }
            self.workspace.return_to(&snapshot.draft, snapshot.earlier.clone());
            self.lesson.place = snapshot.lesson.clone().unwrap_or_default();
            self.awaited = Some(snapshot);
            self.follow_lesson();
            self.effects.push(super::Effect::Edited);
        }
    }

    fn position(&self) -> Option<Position> {
        let (playback, viewport) = (self.playback.as_ref()?, &self.viewport);
        let Framing { view, line_up, selection, camera, magnified, scroll, unfolded, code, .. } = viewport.framing;
        Some(Position {
            view,
            run: viewport.run,
            line_up,
            played: playback.screen(),
            event: playback.event(),
            selection,
            zoom: viewport.zoom.goal(),
            camera,
            magnified,
            scroll,
            unfolded,
            code,
            sweep: self.sweep.shown.then(|| self.sweep.vary.clone()),
        })
    }

    /// Once the runs are on screen. A link's position may be anything, so each part is held to them.
    pub(super) fn go_to(&mut self, position: Position) {
        let Some((runs, playback)) = self.workspace.runs().zip(self.playback.as_mut()) else { return };
        let Position {
            view,
            run,
            line_up,
            played,
            event,
            selection,
            zoom,
            camera,
            magnified,
            scroll,
            unfolded,
            code,
            sweep,
        } = position;
        let viewport = &mut self.viewport;
        viewport.choose(Some(view), run);
        viewport.framing =
            Framing { line_up, selection, camera, magnified, scroll, unfolded, code, ..viewport.framing.clone() };
        viewport.fit_to(&runs.show, Cause::Confirmed);
        playback.return_to(Arc::new(runs.show.framed(&viewport.framing)), played, event);
        viewport.zoom = Zoom::showing(zoom, playback.show().track.end());
        self.sweep.shown = sweep.is_some();
        sweep.into_iter().for_each(|vary| self.sweep.start(&self.workspace, vary));
    }
}
