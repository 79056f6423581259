//! Where a student is in a lesson, and what they have answered.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use crate::scenario::{Lesson, Override, Step};

/// With the lesson's text, it decides all that the player shows.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Place {
    /// One past the last step is the lesson's end.
    pub step: usize,
    /// The highest step that has been on screen.
    pub furthest: usize,
    /// Of the step's exercise.
    pub option: Option<usize>,
    /// Each under the position of its step.
    pub replies: BTreeMap<usize, Reply>,
    /// The steps are set aside, and the whole window is the student's.
    pub is_exploring: bool,
    /// While exploring, a wide window shows the code and a narrow one hides it, unless this is set.
    pub is_code_toggled: bool,
}

/// It is empty if a clicker showed the answer before the student gave one.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Reply {
    pub given: Option<String>,
    /// Which of the listed answers it is, if any.
    pub answer: Option<usize>,
}

/// What is remembered of one lesson between launches.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Progress {
    pub place: Place,
    /// From the last time that it was finished: the right answers, and the questions that had one to give.
    pub score: Option<(usize, usize)>,
}

fn asks(lesson: &Lesson, step: usize) -> bool {
    lesson.steps.get(step).is_some_and(|it| it.question.is_some())
}

impl Place {
    /// A link may hold any place, and a lesson may have been edited since.
    pub(super) fn fit(&mut self, lesson: &Lesson) {
        self.step = self.step.min(lesson.steps.len());
        self.furthest = self.furthest.clamp(self.step, lesson.steps.len());
        self.replies.retain(|step, _| asks(lesson, *step));
        let mut options = lesson.steps[self.shown_step(lesson)].options();
        if self.own_step(lesson).is_none() {
            // The end leaves the code mended, and a switch as the exercise began.
            options = Vec::from_iter([options.into_iter().flatten().next()]);
        }
        self.option = if options.contains(&self.option) { self.option } else { options[0] };
    }

    /// There is none at the end.
    pub fn own_step<'a>(&self, lesson: &'a Lesson) -> Option<&'a Step> {
        lesson.steps.get(self.step)
    }

    /// The step whose run and picture are on screen.
    pub(super) fn shown_step(&self, lesson: &Lesson) -> usize {
        self.step.min(lesson.steps.len() - 1)
    }

    /// What makes the lesson's scenario into that of this place.
    pub(super) fn changes(&self, lesson: &Lesson) -> Vec<Override> {
        Vec::from_iter(lesson.run_of(self.shown_step(lesson), self.option))
    }

    pub fn reply(&self) -> Option<&Reply> {
        self.replies.get(&self.step)
    }

    pub fn is_asking(&self, lesson: &Lesson) -> bool {
        self.open_question(lesson) == Some(self.step)
    }

    /// The step whose question waits for an answer: this one, or the one that the student has gone back from.
    pub(super) fn open_question(&self, lesson: &Lesson) -> Option<usize> {
        let is_open = |step: &usize| !self.is_exploring && asks(lesson, *step) && !self.replies.contains_key(step);
        [self.step, self.furthest].into_iter().find(is_open)
    }

    pub(super) fn go_to(&mut self, step: usize, lesson: &Lesson) {
        (self.step, self.option, self.is_exploring) = (step, None, false);
        self.fit(lesson);
    }

    /// One press of a clicker: an answer, then each option, then the next step.
    pub(super) fn advance(&mut self, lesson: &Lesson) {
        let options = self.own_step(lesson).map(Step::options).unwrap_or_default();
        match options.into_iter().skip_while(|option| *option != self.option).nth(1) {
            _ if self.is_asking(lesson) => _ = self.replies.insert(self.step, Reply::default()),
            Some(next) => self.option = next,
            None => self.go_to(self.step + 1, lesson),
        }
    }

    /// The reverse of [`Self::advance`].
    pub(super) fn retreat(&mut self, lesson: &Lesson) {
        let options = self.own_step(lesson).map(Step::options).unwrap_or_default();
        match options.into_iter().take_while(|option| *option != self.option).last() {
            _ if self.replies.remove(&self.step).is_some() => {}
            Some(previous) => self.option = previous,
            None if self.step == 0 => {}
            None => {
                self.go_to(self.step - 1, lesson);
                self.option = lesson.steps[self.step].options().pop().flatten();
            }
        }
    }

    /// The right answers, and how many were given.
    pub fn score(&self, lesson: &Lesson) -> (usize, usize) {
        let is_right = |(step, reply): &(&usize, &Reply)| {
            let answers = lesson.steps.get(**step).and_then(|step| step.question.as_ref()).map(|it| &it.answers);
            answers.zip(reply.answer).and_then(|(answers, nth)| answers.get(nth)).is_some_and(|it| it.is_right)
        };
        let given = || self.replies.iter().filter(|(_, reply)| reply.given.is_some());
        (given().filter(is_right).count(), given().count())
    }
}
