//! The lesson that is open, and the words and the picture of the place in it.
//!
//! A step's run is the lesson's own text with overrides laid over it, and so is whatever a student changes. Words are
//! filled only from runs of exactly that draft, so an answer never describes another run.

mod place;
mod playing;

use std::collections::BTreeMap;

pub use place::{Place, Progress, Reply};

use super::{Document, runs::Runs};
use crate::{
    export::Pose,
    lab::{self, Attempt, Script},
    scenario::{Control, Diagnostic, Draft, Lesson, Override, Scenario, Step},
    scene::Marks,
};

const CODE: &str = "code";

#[derive(Default)]
pub struct Player {
    pub place: Place,
    /// By the lessons' titles.
    pub progress: BTreeMap<String, Progress>,
    /// The document as it now is, if it is a lesson that can be read.
    scenario: Option<Scenario>,
    read_from: Option<Draft>,
    /// The words of the place. A number whose run has not come is left out.
    pub script: Script,
    /// What the picture shows. It stays the last step's until the runs of a new one have come.
    pub pose: Pose,
    /// A mistake of the lesson's author.
    pub problem: Option<Diagnostic>,
    /// How the student's own edit has done, once it has run.
    pub attempt: Option<Attempt>,
    /// Whether the script and the pose are those of the place, with all their numbers.
    pub is_staged: bool,
    /// How the picture gets to the place, once its runs have come.
    arrival: Option<Arrival>,
    /// The launch has asked for a moment or a view, so the steps wait.
    pub(super) opens_exploring: bool,
}

#[derive(Clone, Copy, PartialEq)]
enum Arrival {
    Jump,
    PlayOn,
    PlayFromStart,
}

fn typed_code(change: &Override) -> Option<&str> {
    if let Override::Flag { key, value, .. } = change { (key == CODE).then_some(value) } else { None }
}

impl Player {
    pub(super) fn new(progress: BTreeMap<String, Progress>, opens_exploring: bool) -> Self {
        Self { progress, opens_exploring, ..Self::default() }
    }

    pub fn lesson(&self) -> Option<&Lesson> {
        self.scenario.as_ref()?.lesson.as_ref()
    }

    pub fn title(&self) -> &str {
        self.scenario.as_ref().map_or("", |scenario| &scenario.title)
    }

    /// Whether the player has the window.
    pub fn is_playing(&self) -> bool {
        self.lesson().is_some() && !self.place.is_exploring
    }

    pub fn is_asking(&self) -> bool {
        self.lesson().is_some_and(|lesson| self.place.is_asking(lesson))
    }

    fn open_question(&self) -> Option<usize> {
        self.place.open_question(self.lesson()?)
    }

    pub fn step(&self) -> Option<&Step> {
        self.place.own_step(self.lesson()?).filter(|_| !self.place.is_exploring)
    }

    /// What the student has typed in place of the lesson's code.
    pub fn own_code(&self) -> Option<&str> {
        self.read_from.as_ref()?.overrides.iter().find_map(typed_code)
    }

    pub fn code(&self) -> Option<String> {
        self.own_code().map(str::to_owned).or_else(|| self.scenario.as_ref()?.listing())
    }

    pub fn can_edit(&self) -> bool {
        self.scenario.as_ref().is_some_and(Scenario::is_one_script)
            && (self.open_question().is_none() || self.is_editing_exercise())
    }

    pub fn is_editing_exercise(&self) -> bool {
        self.step().and_then(|step| step.exercise.as_ref()).is_some_and(|it| it.control == Control::Code)
    }

    /// Takes up a document: at `place`, or else where its lesson was left unfinished.
    pub(super) fn open(&mut self, document: &mut Document, place: Option<Place>) {
        *self = Self::new(std::mem::take(&mut self.progress), self.opens_exploring);
        self.read(Some(document));
        let Some(lesson) = self.lesson().cloned() else { return };
        let is_changed = self.opens_exploring || !document.overrides().is_empty();
        let left_at = self.progress.get(self.title()).map(|it| &it.place).filter(|it| it.step < lesson.steps.len());
        self.arrival = place.is_none().then_some(Arrival::PlayFromStart);
        self.place = match place {
            Some(place) => place,
            None if is_changed => Place { is_exploring: true, ..Place::default() },
            None => left_at.cloned().unwrap_or_default(),
        };
        self.place.fit(&lesson);
        self.direct(document);
    }

    fn read(&mut self, document: Option<&Document>) {
        let draft = document.filter(|document| document.is_lesson()).map(Document::draft);
        if draft != self.read_from {
            // An edit may break the step that is open, and leave the lesson readable.
            let plain = |draft: &Draft| Scenario::new(&Draft { overrides: Vec::new(), ..draft.clone() });
            self.scenario = draft.as_ref().and_then(|draft| Scenario::new(draft).or_else(|_| plain(draft)).ok());
            self.read_from = draft;
        }
        if let Some(lesson) = self.scenario.as_ref().and_then(|scenario| scenario.lesson.as_ref()) {
            self.place.fit(lesson);
        }
    }

    /// Gives the document the run of the place, unless it has that. True if it has changed.
    fn direct(&mut self, document: &mut Document) -> bool {
        let is_astray = self.is_playing() && !self.is_of_place(&document.draft());
        if let Some(lesson) = self.lesson().filter(|_| is_astray) {
            document.set_overrides(self.place.changes(lesson));
            self.read(Some(document));
        }
        is_astray
    }

    /// Whether it is the run of the place, but for any code that the student has typed.
    fn is_of_place(&self, draft: &Draft) -> bool {
        let Some((lesson, own)) = self.lesson().zip(self.read_from.as_ref()) else { return false };
        let changes = draft.overrides.iter().filter(|change| typed_code(change).is_none());
        changes.eq(&self.place.changes(lesson))
            && (&draft.text, &draft.program_text, &draft.policy_text)
                == (&own.text, &own.program_text, &own.policy_text)
    }

    /// Works out the words and the pose. False while the runs are not those of the place.
    fn stage(&mut self, runs: Option<&Runs>) -> bool {
        let is_own = |draft: &Draft| draft.overrides.iter().any(|change| typed_code(change).is_some());
        let fits = |draft: &Draft| self.is_of_place(draft) && (!is_own(draft) || self.is_editing_exercise());
        let runs = runs.filter(|runs| runs.draft.as_ref().is_some_and(fits));
        let is_attempt = runs.and_then(|runs| runs.draft.as_ref()).is_some_and(is_own);
        (self.attempt, self.script) = (None, Script::default());
        self.problem = self.try_to_stage(runs, is_attempt).err();
        self.is_staged = runs.is_some_and(|runs| !runs.show.costs.is_empty()) && self.problem.is_none();
        runs.is_some()
    }

    fn try_to_stage(&mut self, runs: Option<&Runs>, is_attempt: bool) -> Result<(), Diagnostic> {
        let Some(scenario) = runs.and_then(|runs| runs.scenario.clone()).or(self.scenario.clone()) else {
            return Ok(());
        };
        let Some(lesson) = &scenario.lesson else { return Ok(()) };
        let (shown, costs) = (self.place.shown_step(lesson), runs.map_or(&[][..], |runs| &runs.show.costs));
        let (step, mut option) = (&lesson.steps[shown], self.place.option);
        // The code is the step's at once, while its picture must wait for the runs.
        (self.pose.lines, self.pose.hides_code) = (Vec::new(), step.shot.hide.iter().any(|it| it.text == "code"));
        if let Some(runs) = runs {
            let pose = Pose::of(step, !self.place.is_asking(lesson), &scenario, &runs.show);
            // A student's own program may lack what the step names.
            let marks = Marks { hides_caption: true, hides_picture: self.is_asking(), ..Marks::default() };
            let plain = Pose { view: self.pose.view, screen: runs.show.track.length(), marks, ..Pose::default() };
            self.pose = pose.clone().unwrap_or(plain);
            pose.map(drop).or_else(|problem| if is_attempt { Ok(()) } else { Err(problem) })?;
        }
        if let Some(runs) = runs.filter(|_| is_attempt) {
            let overrides = vec![Override::Step { step: shown, option: Some(0) }];
            let model = Scenario::new(&Draft { overrides, ..scenario.draft().clone() })?;
            let judge = || Attempt::judge(&model, costs, runs.show.runs[0].trace());
            self.attempt = (!costs.is_empty()).then(judge).transpose()?;
            option = (self.attempt == Some(Attempt::Done)).then_some(0);
        }
        self.script = match self.place.own_step(lesson) {
            Some(step) => Script::new(step, option.filter(|_| !costs.is_empty()), &scenario, costs)?,
            None => {
                let closing = lesson.closing.as_ref().map(|words| lab::fill_in(words, &scenario, costs));
                Script { prompt: closing.transpose()?, ..Script::default() }
            }
        };
        Ok(())
    }

    fn remember(&mut self) {
        let Some(lesson) = self.lesson().filter(|_| !self.place.is_exploring) else { return };
        let score = (self.place.step == lesson.steps.len()).then(|| self.place.score(lesson));
        let progress = self.progress.entry(self.title().to_owned()).or_default();
        *progress = Progress { place: self.place.clone(), score: score.or(progress.score) };
    }
}
