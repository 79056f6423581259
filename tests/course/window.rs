//! Lessons and advice in the window, driven by clicks and keys.

use std::time::Duration;

use egui::{Key, Modifiers, Rect, Role, Vec2, vec2};
use egui_kittest::{
    Harness,
    kittest::{NodeT, Queryable},
};
use rddlab::{
    export::{Pose, Staged, gives_away},
    scenario::{AnswerKind, Control, Draft, Step},
    scene::{self, View},
    ui::{App, Launch, Link, Opened},
};

use crate::support::*;

const DESKTOP: Vec2 = vec2(1280.0, 720.0);
const PHONE: Vec2 = vec2(390.0, 844.0);

struct Window(Harness<'static, App>);

/// Without Markdown's signs and line breaks.
fn letters(text: &str) -> String {
    text.chars().filter(|letter| letter.is_alphanumeric()).collect()
}

impl Window {
    fn launch(launch: Launch, size: Vec2) -> Self {
        let launch = Launch { reduced_motion: true, ..launch };
        let builder = Harness::builder().with_size(size).with_step_dt(0.5).allow_missing_glyphs();
        let mut window = Self(builder.build_eframe(|context| App::new(context, launch)));
        window.settle();
        window
    }

    fn open(draft: Draft) -> Self {
        Self::launch(Launch::new(Opened::Scenario(draft)), DESKTOP)
    }

    fn settle(&mut self) {
        self.0.step();
        for _ in 0..12_000 {
            let was_busy = self.0.state().is_busy();
            self.0.step();
            if !was_busy && !self.0.state().is_busy() {
                return;
            }
            std::thread::sleep(Duration::from_millis(20));
        }
        panic!("the window never came to rest");
    }

    fn press(&mut self, key: Key) {
        // Down and up in one frame, since frames are most of these tests' time.
        let event =
            |pressed| egui::Event::Key { key, physical_key: None, pressed, repeat: false, modifiers: Modifiers::NONE };
        self.0.input_mut().events.extend([true, false].map(event));
        self.settle();
    }

    #[track_caller]
    fn click(&mut self, label: &str) {
        self.0.get_all_by_label_contains(label).last().unwrap().click();
        self.settle();
    }

    /// The button with these words, which a finger must be able to hit.
    #[track_caller]
    fn tap(&mut self, label: &str) {
        let is_wanted =
            |node: &egui_kittest::Node| letters(&node.accesskit_node().label().unwrap_or_default()) == letters(label);
        let place = |window: &Self| window.0.get_all_by_role(Role::Button).find(is_wanted).map(|node| node.rect());
        assert!(place(self).is_some(), "no button says {label:?} in:\n{}", self.spoken());
        self.0.get_all_by_role(Role::Button).find(is_wanted).unwrap().scroll_to_me();
        self.0.run_steps(2);
        let place = place(self).unwrap();
        assert!(
            self.0.ctx.content_rect().expand(1.0).contains_rect(place) && place.height() >= 43.5,
            "{label} is at {place}"
        );
        self.0.get_all_by_role(Role::Button).find(is_wanted).unwrap().click();
        self.settle();
    }

    fn type_in(&mut self, label: &str, text: &str) {
        self.0.get_by_label(label).focus();
        self.0.run_steps(2);
        self.0.key_press_modifiers(Modifiers::COMMAND, Key::A);
        self.0.event(egui::Event::Paste(text.into()));
        self.settle();
    }

    /// All that a screen reader is told, a line for each thing.
    fn spoken(&self) -> String {
        let nodes = self.0.root().children_recursive().filter(|node| node.accesskit_node().role() != Role::TextRun);
        let words =
            nodes.flat_map(|node| node.accesskit_node().label().into_iter().chain(node.accesskit_node().value()));
        Vec::from_iter(words).join("\n")
    }

    fn drawn(&self) -> String {
        Vec::from_iter(self.0.state().scene().unwrap().texts().map(|text| text.text.as_str())).join("\n")
    }

    fn says(&self, words: &str) -> bool {
        letters(&self.spoken()).contains(&letters(words))
    }

    #[track_caller]
    fn assert_says(&self, words: &str) {
        assert!(self.says(words), "nothing says {words:?} in:\n{}", self.spoken());
    }

    /// Its runs took as long as the rehearsal's, and it shows the same moment of them in the same view.
    #[track_caller]
    fn assert_shows(&self, staged: &Staged, pose: &Pose) {
        let (app, title) = (self.0.state(), &staged.scenario.title);
        assert_eq!(app.show().unwrap().costs, staged.show.costs, "{title}");
        let cue = staged.show.framed(&pose.framing(app.framing())).cue(pose.screen);
        assert_eq!((app.framing().view, app.cue().unwrap().seen), (pose.view, cue.seen), "{title}");
        assert_eq!(app.framing().marks, pose.marks, "{title}");
    }

    #[track_caller]
    fn assert_gives_nothing_away(&self, step: &Step, staged: &Staged) {
        let (script, title, spoken) = (&staged.script, &staged.scenario.title, self.spoken());
        let said = letters(&spoken);
        script.answers.iter().for_each(|it| assert!(!said.contains(&letters(&it.why)), "{title}: {}", it.why));
        // The choices themselves are on screen, and the code is what the question is about.
        let own = script.answers.iter().map(|it| it.label.clone()).chain(script.prompt.clone()).chain(staged.code());
        let own = letters(&String::from_iter(own));
        let seen = format!("{spoken}\n{}", self.drawn());
        let seen = Vec::from_iter(seen.lines().filter(|line| !own.contains(&letters(line)))).join("\n");
        assert_eq!(gives_away(&seen, step.question.as_ref().unwrap().kind, script), None, "{title}:\n{seen}");
        let is_a_way_out = |line: &&str| {
            ["Timeline", "Play", "Explore", "Scenario text", "Advice"].contains(line) || line.starts_with("Step 1: ")
        };
        assert_eq!(spoken.lines().find(is_a_way_out), None, "{title}");
    }

    fn picture(&self) -> Rect {
        self.0.get_by_role(Role::Image).rect()
    }

    /// Gives the right answer, with taps alone.
    fn answer(&mut self, step: &Step, staged: &Staged) {
        let right = staged.script.answers.iter().position(|answer| answer.is_right).unwrap();
        let (label, title) = (&staged.script.answers[right].label, &staged.scenario.title);
        match step.question.as_ref().unwrap().kind {
            AnswerKind::Choice => self.tap(label),
            AnswerKind::Open => return self.tap("Reveal"),
            AnswerKind::Number => {
                self.type_in("Your answer", label.split(' ').next().unwrap());
                self.tap("Check");
            }
            AnswerKind::Click if staged.pose.asks_for_a_line() => {
                let code = staged.code().unwrap();
                let (number, line) =
                    (1..).zip(code.lines()).find(|it| staged.pose.answer_on_line(it.0) == Some(right)).unwrap();
                self.tap(&format!("Choose line {number}: {line}"));
            }
            AnswerKind::Click => {
                let app = self.0.state();
                let found =
                    scene::candidates(&staged.pose.clicks, app.scene().unwrap(), &app.show().unwrap().indexes());
                let found = found
                    .iter()
                    .find(|it| it.answer == Some(right))
                    .unwrap_or_else(|| panic!("{title}: {label} is out of sight"));
                let at = self.picture().min + vec2(found.rect.center().x, found.rect.center().y);
                self.0.drag_at(at);
                self.0.drop_at(at);
                self.settle();
            }
        }
        self.assert_says(&format!("Right: {label}"));
    }

    fn is_named(&self, label: &str) -> bool {
        self.0.query_all_by_label(label).next().is_some()
    }
}

fn shipped(lesson: &Taught, size: Vec2) -> Window {
    Window::launch(Launch::new(Opened::Scenario(Draft::open(&lesson.name).unwrap())), size)
}

#[test]
fn a_clicker_runs_every_lesson_forwards_and_back_and_nothing_shows_an_answer_early() {
    in_parallel(&LESSONS, |lesson| {
        let (mut window, mut screens) = (shipped(lesson, DESKTOP), Vec::new());
        let mut press_on = |window: &mut Window| {
            screens.push(window.drawn());
            window.press(Key::PageDown);
        };
        for (step, staged) in lesson.rehearsal.each_step().flat_map(|(step, all)| all.iter().map(move |it| (step, it)))
        {
            let script = &staged.script;
            script.say.iter().chain(&script.prompt).chain(&script.outcome).for_each(|words| window.assert_says(words));
            window.assert_shows(staged, &staged.pose);
            if step.question.is_some() {
                window.assert_gives_nothing_away(step, staged);
                press_on(&mut window);
                window.assert_says(&script.right_answers().next().unwrap().why);
                window.assert_shows(staged, &staged.answered);
            }
            press_on(&mut window);
        }
        window.assert_says("You have finished this lesson.");
        for screen in screens.iter().rev() {
            window.press(Key::PageUp);
            assert_eq!(window.drawn(), *screen, "{}", lesson.name);
        }
    });
}

#[test]
fn every_lesson_is_finished_on_a_phone_with_every_answer_given_and_every_exercise_done() {
    in_parallel(&LESSONS, |lesson| {
        let mut window = shipped(lesson, PHONE);
        for (step, staged) in lesson.rehearsal.each_step() {
            let picture = window.picture();
            assert!(picture.height() >= 280.0 || staged[0].pose.marks.hides_picture, "{}: {picture}", lesson.name);
            if step.question.is_some() {
                window.assert_gives_nothing_away(step, &staged[0]);
                window.answer(step, &staged[0]);
            }
            for (exercise, done) in step.exercise.iter().flat_map(|it| staged[1..].iter().map(move |done| (it, done))) {
                let label = &exercise.options[done.option.unwrap()].label;
                window.tap(if exercise.control == Control::Code { "Show me" } else { label });
                window.assert_says(done.script.outcome.as_ref().unwrap());
                window.assert_shows(done, &done.pose);
            }
            window.tap("Next");
        }
        window.assert_says("You have finished this lesson.");
        let (last, staged) = lesson.rehearsal.each_step().last().unwrap();
        if last.exercise.as_ref().is_some_and(|exercise| exercise.control == Control::Code) {
            window.assert_shows(&staged[1], &staged[1].pose);
        }
    });
}

#[test]
fn an_answer_keeps_to_its_own_run_after_a_kill_and_after_an_edit_of_the_scenario() {
    for text in [TEMPLATE, ONE_QUESTION] {
        let lesson = teach(&Draft::typed(text)).ok().unwrap().rehearsal;
        let asked = lesson.lesson.steps.iter().position(|step| step.question.is_some()).unwrap();
        let (staged, mut window) = (&lesson.steps[asked][0], Window::open(Draft::typed(text)));
        (0..asked).for_each(|_| window.press(Key::PageDown));
        window.press(Key::PageDown);
        let why = &staged.script.right_answers().next().unwrap().why;
        window.press(Key::K);
        assert!(!window.says(why) && !window.0.state().show().unwrap().runs[0].faults.is_empty());
        assert!(!window.0.state().has_unsaved_work());
        window.press(Key::E);
        window.type_in("Scenario text", &text.replace("nodes = 3", "nodes = 2"));
        window.click("Back to the lesson");
        window.assert_says(why);
        window.assert_shows(staged, &staged.answered);
        assert!(!window.is_named("Scenario text"));
    }
}

#[test]
fn no_key_drag_link_or_export_gets_past_an_open_question() {
    let steps =
        "{say = 'A', at = 'job 1', view = 'timeline'}, {ask = 'B', answer = [{text = 'C', why = 'D', right = true}]}";
    let ways_out = |window: &mut Window| {
        window.0.key_press_modifiers(Modifiers::COMMAND, Key::E);
        window.settle();
        assert!(window.is_named("PNG"));
        let offered = ["Explore", "GIF of this step", "GIF of it all", "Trace"].map(|label| window.is_named(label));
        window.press(Key::Escape);
        offered
    };
    let plain =
        [Key::W, Key::D, Key::K, Key::E, Key::I, Key::Num5, Key::End, Key::Space].map(|it| (Modifiers::NONE, it));
    let held = [(Modifiers::SHIFT, Key::ArrowRight), (Modifiers::COMMAND, Key::Enter), (Modifiers::COMMAND, Key::S)];
    let mut window = Window::open(with_steps(steps));
    // At the question, and then one step back from it.
    for button in ["Next", "Back"] {
        window.tap(button);
        let (seen, link) = (window.drawn(), window.0.state().link().unwrap().0);
        for (modifiers, key) in plain.into_iter().chain(held) {
            window.0.key_press_modifiers(modifiers, key);
            window.settle();
            assert_eq!(window.drawn(), seen, "{key:?} after {button}");
            assert!(window.is_named("Back") && !window.is_named("File name"), "{key:?} after {button}");
        }
        let (from, to) = (window.picture().center(), window.picture().right_center());
        window.0.drag_at(from);
        window.0.hover_at(to);
        window.0.drop_at(to);
        window.settle();
        let mut linked = Window::launch(Link::read(&format!("{link}&at=end&view=graph")).unwrap().into(), DESKTOP);
        linked.click("Run the program");
        let shown = |window: &Window| (window.0.state().framing().view, window.0.state().cue().unwrap().seen);
        assert_eq!((window.drawn(), shown(&linked)), (seen, shown(&window)));
        assert_eq!(ways_out(&mut window), [false; 4]);
    }
    ["Next", "C"].into_iter().for_each(|label| window.tap(label));
    assert_eq!(ways_out(&mut window), [true; 4]);
}

#[test]
fn a_wrong_answer_is_told_why_and_progress_is_kept() {
    let mut window = Window::open(Draft::typed(TEMPLATE));
    window.tap("Next");
    window.tap("Next");
    window.tap("Each stays where it was read");
    ["Not right", "Then no task would see all four.", "Answer: They all go to one node"]
        .into_iter()
        .for_each(|it| window.assert_says(it));
    window.tap("Next");
    ["One more", "Check"].into_iter().for_each(|label| window.tap(label));
    ["Not right: 1", "Count one task for each partition", "Answer: 6 tasks"]
        .into_iter()
        .for_each(|it| window.assert_says(it));

    let first = &LESSONS[0].rehearsal;
    let open_first = |window: &mut Window| {
        window.click("Lessons");
        window.click(&first.title);
    };
    open_first(&mut window);
    window.press(Key::PageDown);
    let left_at = window.spoken();
    window.click("Lessons");
    window.assert_says(&format!("{} (at step", first.title));
    window.press(Key::Escape);
    open_first(&mut window);
    assert_eq!(window.spoken(), left_at);
    while !window.says("You have finished this lesson.") {
        window.press(Key::PageDown);
    }
    window.click("Lessons");
    window.assert_says(&format!("{} (done)", first.title));
}

#[test]
fn a_students_own_edit_is_judged_and_goes_into_links_reloads_and_undo() {
    let mut window = Window::open(Draft::typed(TEMPLATE));
    while !window.is_named("Show me") {
        window.press(Key::PageDown);
    }
    let code = window.0.get_by_label("Code").value().unwrap();
    let mut run = |code: &str, verdict| {
        window.type_in("Code", code);
        window.tap("Run");
        window.assert_says(verdict);
    };
    run(&code.replace("str.split", "str.split)"), "SyntaxError");
    run(&code.replace("sum", "max"), "does not print the right result. Give reduceByKey a function");
    run(&code.replace("sum", "len"), "does not do what the exercise asks");
    run(&code.replace("groupByKey().mapValues(sum)", "foldByKey(0, int.__add__)"), "You have done it.");

    let session = serde_json::from_value(serde_json::to_value(window.0.state().session()).unwrap()).unwrap();
    let reloaded = Window::launch(Launch::new(Opened::Session(session)), DESKTOP);
    let mut linked = Window::launch(Link::read(&window.0.state().link().unwrap().0).unwrap().into(), DESKTOP);
    linked.click("Run the program");
    for other in [reloaded, linked] {
        assert_eq!((other.spoken(), other.drawn()), (window.spoken(), window.drawn()));
    }
    window.tap("Back");
    assert!(!window.says("foldByKey"));
    window.0.key_press_modifiers(Modifiers::COMMAND, Key::Z);
    window.settle();
    window.assert_says("You have done it.");
}

#[test]
fn a_mistake_in_a_lesson_is_shown_beside_its_run() {
    let window = Window::open(Draft::typed(ONE_QUESTION.replace("stop = \"job 1\"", "stop = \"job 9\"")));
    window.assert_says("The lesson has a mistake, line 11: that moment never comes");
}

#[test]
fn a_launch_that_names_a_moment_sets_the_steps_aside() {
    let window = Window::launch(Link::read("open=lessons/15-lru&view=cluster&at=eviction").unwrap().into(), DESKTOP);
    assert!(window.is_named("Back to the lesson") && window.0.state().framing().view == View::Memory);
}

#[test]
fn advice_gives_the_saving_of_its_setting_and_opens_its_line() {
    let mut window = Window::open(Draft::open("tests/course/format-1/17-stragglers.toml").unwrap());
    window.press(Key::V);
    window.press(Key::I);
    assert!(window.says("which is a slow node") && window.says("which saves"));
    window.click("17-stragglers.toml:");
    let framing = window.0.state().framing();
    assert!(framing.view == View::Code && framing.selection.is_some());
}
