//! What commands do while a lesson is open, and how the picture follows its steps.

use super::{Arrival, CODE, Place, Player, typed_code};
use crate::{
    scenario::{Override, built_in},
    scene::{Framing, Marks, Size},
    ui::{
        command::{Command, Departure, Edit, File, LessonAction, Look, Play, Question},
        state::{Cause, Content, State, zoom::Zoom},
    },
};

/// The way from one step's picture to the next plays in at most this many seconds.
const LONGEST_MOVE: f64 = 5.0;

/// Whether the player keeps the window. Any other command sets the steps aside.
fn keeps_to_the_step(command: &Command) -> bool {
    use {Look::*, Question::*};
    match command {
        Command::Look(look) => {
            !matches!(look, At(_) | NextTable | ToggleCompare | ToggleCode | Run(_) | NextRun | NextNode | LineUp)
        }
        Command::Lesson(action) => *action != LessonAction::Explore,
        Command::Ask(question) => !matches!(question, Advice | Follow),
        Command::Play(_)
        | Command::File(_)
        | Command::Export(_)
        | Command::Tell(_)
        | Command::Dismiss
        | Command::Cancel => true,
        Command::Present(_) | Command::TogglePresenting | Command::Edit(Edit::Undo | Edit::Redo) => true,
        #[cfg(target_arch = "wasm32")]
        Command::CopyLink => true,
        _ => false,
    }
}

impl Player {
    /// While a question is open, nothing may show or write more of the lesson than the step's own still picture.
    pub fn refuses(&self, command: &Command) -> bool {
        let shows_more = match command {
            Command::Export(form) => !matches!(form.content, Content::Png | Content::Svg | Content::Pdf),
            Command::File(File::Save(None) | File::SaveAs) => true,
            // A zoomed time axis is a share of the whole run.
            Command::Look(Look::Zoom(_) | Look::Pan(_)) => self.pose.marks.hides_length,
            _ => !keeps_to_the_step(command),
        };
        shows_more && self.open_question().is_some()
    }
}

impl State {
    /// The name of the built-in lesson after the one that is open.
    pub fn next_lesson(&self) -> Option<String> {
        let own = self.workspace.document.as_ref()?.draft().name;
        let lessons = built_in().into_iter().filter(|found| found.is_lesson());
        lessons.map(|lesson| lesson.name).skip_while(|name| *name != own).nth(1)
    }

    /// The line of the lesson's code that the picture has got to.
    pub fn lesson_line(&self) -> Option<u32> {
        self.line_playing(&self.playback.as_ref()?.show().runs.first()?.run()?.sources.first()?.name)
    }

    /// True if the command is the lesson's, and so is done with.
    pub(in crate::ui::state) fn lesson_takes(&mut self, command: &Command) -> bool {
        let (player, is_at_start) = (&mut self.lesson, self.playback.as_ref().is_some_and(|it| it.is_at_start()));
        let action = match command {
            _ if player.lesson().is_none() => return false,
            _ if player.refuses(command) => {
                let which = if player.is_asking() { "the" } else { "the next" };
                self.tell(format!("Answer {which} question first."));
                return true;
            }
            Command::Lesson(action) => action.clone(),
            Command::File(File::Run) if player.own_code().is_some() => LessonAction::RunCode,
            Command::Look(Look::ToggleCode) if !player.is_playing() && player.code().is_some() => {
                player.place.is_code_toggled ^= true;
                return true;
            }
            Command::Play(Play::PreviousStep) if player.is_playing() || is_at_start => LessonAction::Back,
            _ if !player.is_playing() => return false,
            Command::Play(Play::NextStep) => LessonAction::On,
            Command::Play(Play::Toggle) => LessonAction::Replay,
            Command::Play(_) => return true,
            Command::Look(Look::Select(Some(_))) => return player.is_asking(),
            _ if keeps_to_the_step(command) => return false,
            _ => {
                self.act(LessonAction::Explore);
                return false;
            }
        };
        self.act(action);
        true
    }

    fn act(&mut self, action: LessonAction) {
        let Some(lesson) = self.lesson.lesson().cloned() else { return };
        let (before, is_asking) = (self.lesson.place.clone(), self.lesson.is_asking());
        let is_moving = self.playback.as_ref().is_some_and(|playback| playback.is_playing());
        let place = &mut self.lesson.place;
        let mut arrival = Arrival::Jump;
        match action {
            LessonAction::Type(code) => return self.type_code(code),
            LessonAction::RunCode => return self.run_code(),
            LessonAction::Explore => place.is_exploring = true,
            LessonAction::On | LessonAction::Back if place.is_exploring => place.is_exploring = false,
            // A class must have seen the question before the next press answers it.
            LessonAction::On if is_asking && (is_moving || !self.lesson.is_staged) => {}
            LessonAction::On if place.step == lesson.steps.len() => {
                let next = self.next_lesson().map(|next| File::Leave(Departure::Open(vec![next.into()])).into());
                return self.carry_out(next.unwrap_or(Question::Lessons.into()));
            }
            LessonAction::On => {
                place.advance(&lesson);
                arrival = if place.step == before.step && !is_asking { Arrival::Jump } else { Arrival::PlayOn };
            }
            LessonAction::Back => place.retreat(&lesson),
            LessonAction::Step(step) => {
                place.go_to(step, &lesson);
                arrival = if step > before.step { Arrival::PlayOn } else { Arrival::Jump };
            }
            LessonAction::Restart => {
                *place = Place::default();
                arrival = Arrival::PlayFromStart;
            }
            LessonAction::Answer(ref reply) => {
                place.replies.entry(place.step).or_insert_with(|| reply.clone());
                arrival = Arrival::PlayOn;
            }
            LessonAction::Choose(option) => place.option = option,
            LessonAction::Replay if is_moving => {}
            LessonAction::Replay => arrival = Arrival::PlayFromStart,
        }
        self.lesson.place.fit(&lesson);
        self.lesson.remember();
        // Only a change of place drops what the student has typed. So does choosing the option that it started from.
        if self.lesson.is_playing() && (self.lesson.place != before || matches!(action, LessonAction::Choose(_))) {
            self.return_to_the_lesson(before.is_exploring);
        }
        let is_new_run = !self.workspace.is_current() && arrival == Arrival::PlayOn;
        self.lesson.arrival = Some(if is_new_run { Arrival::PlayFromStart } else { arrival });
        self.follow_lesson();
    }

    /// Puts back the run of the place, whatever has been killed or edited.
    fn return_to_the_lesson(&mut self, was_exploring: bool) {
        let Some((document, lesson)) = self.workspace.document.as_mut().zip(self.lesson.lesson()) else { return };
        let (before, had_edits) = (document.draft(), was_exploring && document.is_dirty());
        if had_edits {
            document.revert();
        }
        document.set_overrides(self.lesson.place.changes(lesson));
        let has_other_runs = self.workspace.runs().is_some_and(|runs| runs.earlier.is_some());
        if self.workspace.document.as_ref().is_some_and(|it| it.draft() != before) || has_other_runs {
            self.workspace.run(Cause::Revised);
        }
        if had_edits {
            self.tell("The lesson is as it was saved. Undo brings your edits back.");
        }
    }

    fn type_code(&mut self, value: String) {
        let Some(document) = self.workspace.document.as_mut().filter(|_| self.lesson.can_edit()) else { return };
        let others = document.overrides().iter().filter(|change| typed_code(change).is_none()).cloned();
        document
            .set_overrides(others.chain([Override::Flag { flag: String::new(), key: CODE.into(), value }]).collect());
    }

    fn run_code(&mut self) {
        // The words of any other step are about the lesson's own code.
        self.lesson.place.is_exploring = !self.lesson.is_editing_exercise();
        if !self.workspace.trust() {
            self.workspace.run(Cause::Typed);
        }
        self.lesson.arrival = Some(Arrival::PlayFromStart);
        if self.lesson.place.is_exploring {
            self.follow_lesson();
        }
    }

    pub(in crate::ui::state) fn read_lesson(&mut self) {
        self.lesson.read(self.workspace.document.as_ref());
    }

    /// Brings the run, the words and the picture to the place, as far as the runs have come.
    pub(in crate::ui::state) fn follow_lesson(&mut self) {
        self.read_lesson();
        if !self.lesson.is_playing() {
            self.viewport.aimed_for = None;
            if std::mem::take(&mut self.viewport.framing.marks) != Marks::default() {
                self.playback.iter_mut().for_each(|playback| playback.rate = 1.0);
            }
            return;
        }
        if self.workspace.document.as_mut().is_some_and(|document| self.lesson.direct(document)) {
            self.workspace.run(Cause::Revised);
        }
        (self.drawer, self.sweep.shown) = (None, false);
        if self.lesson.stage(self.workspace.runs()) {
            self.take_pose();
        }
    }

    fn take_pose(&mut self) {
        let Some(playback) = &mut self.playback else { return };
        let (pose, viewport, arrival) = (&self.lesson.pose, &mut self.viewport, self.lesson.arrival.take());
        viewport.choose(Some(pose.view), pose.solo);
        viewport.framing = match arrival {
            Some(_) => pose.framing(&viewport.framing),
            // The student may have scrolled or zoomed since.
            None => {
                Framing { marks: pose.marks.clone(), line_up: pose.line_up, code: false, ..viewport.framing.clone() }
            }
        };
        if arrival.is_some() {
            (viewport.zoom, viewport.aimed_for) = (Zoom::default(), Some(Size::new(0.0, 0.0)));
        }
        playback.reframe(&viewport.framing);
        let from = match arrival {
            _ if viewport.framing.reduced_motion => pose.screen,
            Some(Arrival::PlayFromStart) => 0.0,
            Some(Arrival::PlayOn) => playback.screen(),
            None if playback.is_playing() => playback.screen(),
            Some(Arrival::Jump) | None => pose.screen,
        };
        if from >= pose.screen {
            return playback.seek(pose.screen);
        }
        if arrival.is_some() {
            (playback.rate, playback.constant) = (((pose.screen - from) / LONGEST_MOVE).max(1.0), false);
        }
        playback.play_between(from, pose.screen);
    }
}
