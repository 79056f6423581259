//! Everything that a button or a key can ask for, and what each does.

use super::{
    App,
    app::Stale,
    bench::Cause,
    dialogs::Dialog,
    document::Edits,
    files::{Departure, Saving},
    host,
};
use crate::{
    index::{Selection, Subject},
    scenario::{FaultSpec, Override, Target, When},
    scene::Show,
    scene::View,
    trace::{FaultKind, Health, Moment},
    units::NodeId,
};

/// The views that are tables, in the words of Spark's UI.
pub const TABLES: [View; 4] = [View::Jobs, View::Stages, View::Tasks, View::Storage];
const ZOOM_STEP: f64 = 1.6;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Drawer {
    Faults,
    Setup,
    Editor,
}

#[derive(Clone, Debug, PartialEq)]
pub enum Command {
    PlayOrPause,
    NextCaption,
    PreviousCaption,
    /// One event forward, or back.
    Step(bool),
    Start,
    Finish,
    Slower,
    Faster,
    ConstantSpeed,
    /// A lesson's next step, and the one before.
    LessonOn,
    LessonBack,
    Present(bool),
    TogglePresenting,

    Look(View),
    NextTable,
    ShowSweep,
    ToggleCompare,
    NextRun,
    Unfold,
    ZoomIn,
    ZoomOut,
    Pan(i32),
    Fit,
    Scroll(i32),
    ScrollInspector(i32),
    SwitchTheme,
    ReduceMotion,

    NextNode,
    Kill,
    Break(FaultKind, NodeId),
    Toggle(Drawer),
    Undo,
    Redo,
    Dismiss,

    Run,
    Cancel,
    Browse,
    Lessons,
    Leave(Departure),
    Save,
    SaveAs,
    Export,
    #[cfg(target_arch = "wasm32")]
    Share,
    ListKeys,
    ListAdvice,
}

impl Command {
    /// Whether holding its key down does it again and again.
    pub fn repeats(&self) -> bool {
        use Command::*;
        matches!(self, NextCaption | PreviousCaption | Step(_) | NextNode | Undo | Redo)
            || matches!(self, ZoomIn | ZoomOut | Pan(_) | Scroll(_) | ScrollInspector(_))
    }
}

impl App {
    pub(super) fn perform(&mut self, command: Command) {
        use Command::*;
        self.context.request_repaint();
        self.notice = None;
        if self.lesson_takes(&command) {
            return;
        }
        match command {
            Slower => self.player.scale_rate(0.5),
            Faster => self.player.scale_rate(2.0),
            ConstantSpeed => self.player.constant ^= true,
            Present(presenting) => self.present(presenting),
            TogglePresenting => self.present(!self.presenting),
            Look(view) => (self.framing.view, self.framing.scroll, self.sweep.shown) = (view, 0, false),
            NextTable => {
                let next = TABLES.iter().position(|table| *table == self.framing.view).map_or(0, |index| index + 1);
                self.perform(Look(TABLES[next % TABLES.len()]));
            }
            ShowSweep => self.show_sweep(),
            ToggleCompare if self.framing.view == View::Compare => self.perform(Look(View::Data)),
            ToggleCompare => {
                if self.own_runs == 1 && self.document.is_some() && !self.presenting {
                    self.drawer = Some(Drawer::Setup);
                }
                self.perform(Look(View::Compare));
            }
            Unfold => self.framing.unfolded ^= true,
            // The stage keeps both within what there is to see.
            Scroll(rows) => self.framing.scroll = self.framing.scroll.saturating_add(rows),
            ScrollInspector(rows) => {
                self.framing.inspector_scroll = self.framing.inspector_scroll.saturating_add_signed(rows)
            }
            SwitchTheme => {
                self.framing.theme = self.framing.theme.other();
                self.settings.theme = self.framing.theme;
                self.restyle();
            }
            ReduceMotion => {
                self.framing.reduced_motion ^= true;
                self.settings.reduced_motion = self.framing.reduced_motion;
                self.tell(if self.framing.reduced_motion { "Reduced motion is on." } else { "Reduced motion is off." });
                self.restyle();
            }
            Toggle(_) | SaveAs | Save | Run | Undo | Redo | Kill | Break(..) if self.document.is_none() => {
                self.tell("A trace is a finished run. Open its scenario or program to change it.");
            }
            Toggle(drawer) => self.drawer = (self.drawer != Some(drawer)).then_some(drawer),
            Undo | Redo => {
                if self.document.as_mut().is_some_and(|document| document.travel(command == Undo)) {
                    self.rerun(Cause::Revised);
                }
            }
            Dismiss => {
                if self.drawer.take().is_none() {
                    self.framing.selection = None;
                }
            }
            Run => match self.stale.take_if(|stale| matches!(stale, Stale::Linked)) {
                Some(_) => self.rerun(Cause::Opened),
                None => self.reload(Edits::Ask),
            },
            Cancel => self.cancel(),
            Browse => self.dialog = Some(Dialog::gallery()),
            Lessons => self.dialog = Some(Dialog::lessons(&self.context, self.framing.theme)),
            Leave(departure) => self.leave(departure),
            Save => self.save(None),
            SaveAs => self.ask_where(Saving::Scenario, None),
            Export => self.ask_what_to_export(),
            #[cfg(target_arch = "wasm32")]
            Share => self.share(),
            ListAdvice => self.dialog = Some(Dialog::Advice),
            ListKeys => self.dialog = Some(Dialog::Keys),
            _ => {
                if let Some(show) = self.show.clone() {
                    self.perform_on(&show, command);
                }
            }
        }
    }

    /// The commands that need runs.
    fn perform_on(&mut self, show: &Show, command: Command) {
        use Command::*;
        let (run, end, cue) = (self.leading_run(), show.track.end(), self.player.cue(show));
        match command {
            PlayOrPause => self.player.toggle(show),
            NextCaption => self.player.next_caption(show),
            PreviousCaption => self.player.previous_caption(show),
            Step(forward) => self.player.step(show, run, forward),
            Start => self.player.seek(0.0),
            Finish => self.player.seek(show.track.length()),
            NextRun => {
                let next = self.framing.solo.map_or(0, |run| run + 1);
                self.framing.solo = (next < show.runs.len() && show.runs.len() > 1).then_some(next);
            }
            ZoomIn => self.zoom.scale(1.0 / ZOOM_STEP, self.pointed_time.unwrap_or(cue.time), end),
            ZoomOut => self.zoom.scale(ZOOM_STEP, self.pointed_time.unwrap_or(cue.time), end),
            Pan(direction) => self.zoom.pan(f64::from(direction) / 4.0, end),
            Fit => match self.framing.selection.as_ref().and_then(|selection| stretch(show, selection)) {
                Some((from, to)) => self.zoom.show((from - (to - from) / 8.0, to + (to - from) / 8.0), end),
                None => self.zoom.reset(),
            },
            NextNode => {
                let nodes = show.runs[run].nodes_so_far(show.runs[run].at(cue.time)).len().max(1);
                let next = self.selected_node().map_or(0, |node| (node.index() + 1) % nodes);
                self.select(Some(Selection { run, subject: Subject::Node(NodeId::from_index(next)) }));
            }
            Kill if self.framing.selection.as_ref().is_some_and(|it| it.subject == Subject::Driver) => {
                self.perform(Break(FaultKind::DriverCrash, NodeId(0)));
            }
            Kill => match self.selected_node().or_else(|| node_of(show, self.framing.hover.as_ref()?)) {
                Some(node) => self.perform(Break(FaultKind::Crash { lasts: None }, node)),
                None => self.tell("Select a node first: click one, or press N."),
            },
            Break(kind, node) => self.add_fault(show, kind, node),
            _ => {}
        }
    }

    fn add_fault(&mut self, show: &Show, kind: FaultKind, node: NodeId) {
        let time = self.player.cue(show).time;
        let mut going = show.runs[..self.own_runs].iter().filter(|run| time < run.end()).peekable();
        if going.peek().is_none() {
            return self.tell("The run is over by now. Move the playhead back, then break it.");
        }
        if kind.targets_a_node()
            && going.all(|run| run.node(node).is_some_and(|it| it.health(run.at(time)) == Health::Down))
        {
            return self.tell(format!("n{node} is down already."));
        }
        let fault = FaultSpec { kind, node: Target::Node(node), at: When::Exactly(Moment::Time(time)) };
        if self.edit(vec![Override::Fault(fault.to_string())], None) {
            // A selection would fade the damage, and its inspector would cover part of it.
            self.framing.selection = None;
            self.rerun(Cause::Fault(time));
        }
    }

    /// The run that a key acts on when several are shown.
    pub(super) fn leading_run(&self) -> usize {
        self.framing.solo.or(self.framing.selection.as_ref().map(|selection| selection.run)).unwrap_or(0)
    }

    pub(super) fn selected_node(&self) -> Option<NodeId> {
        node_of(self.show.as_deref()?, self.framing.selection.as_ref()?)
    }

    fn present(&mut self, presenting: bool) {
        self.presenting = presenting;
        self.drawer = self.drawer.filter(|_| !presenting);
        host::set_fullscreen(&self.context, presenting);
    }
}

/// The node that a selection is, or is on.
pub fn node_of(show: &Show, selection: &Selection) -> Option<NodeId> {
    match selection.subject {
        Subject::Node(node) | Subject::Copy { node, .. } => Some(node),
        Subject::Task(task) => Some(show.runs.get(selection.run)?.task(task)?.info.node),
        _ => None,
    }
}

/// The seconds from a selection's start to its end.
fn stretch(show: &Show, selection: &Selection) -> Option<(f64, f64)> {
    let run = show.runs.get(selection.run)?;
    let (first, last) = match selection.subject {
        Subject::Task(task) => run.task(task).map(|task| (task.life, task.life))?,
        Subject::Job(job) => run.job(job).map(|job| (job.life, job.life))?,
        Subject::Stage(stage) => {
            run.stage(stage).and_then(|it| Some((it.attempts.first()?.life, it.attempts.last()?.life)))?
        }
        Subject::Partition { rdd, partition } => {
            let tasks = &run.rdd(rdd)?.partitions.get(partition)?.tasks;
            (run.task(tasks.first()?.1)?.life, run.task(tasks.last()?.1)?.life)
        }
        _ => return None,
    };
    Some((first.start.time.seconds(), last.until(run.latest()).seconds()))
}
