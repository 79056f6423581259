//! Lessons and advice in the window, driven by clicks and keys.

use std::time::Duration;

use egui::Key;
use egui_kittest::{Harness, kittest::Queryable};
use rddlab::{
    scenario::Draft,
    scene::View,
    ui::{App, Launch, Opened},
};

use crate::support::{LESSONS, TEMPLATE, teach};

struct Window(Harness<'static, App>);

impl Window {
    fn open(draft: Draft) -> Self {
        let launch = Launch { reduced_motion: true, ..Launch::new(Opened::Scenario(draft)) };
        let builder = Harness::builder().with_size([1280.0, 720.0]).with_step_dt(0.25).allow_missing_glyphs();
        let mut window = Self(builder.build_eframe(|context| App::new(context, launch)));
        window.settle();
        window
    }

    fn settle(&mut self) {
        self.0.run_steps(3);
        for _ in 0..12_000 {
            if !self.0.state().is_busy() {
                return self.0.run_steps(3);
            }
            std::thread::sleep(Duration::from_millis(5));
            self.0.step();
        }
        panic!("the window never came to rest");
    }

    fn press(&mut self, key: Key) {
        self.0.key_press(key);
        self.settle();
    }

    fn click(&mut self, label: &str) {
        self.0.get_all_by_label_contains(label).last().unwrap().click();
        self.settle();
    }

    fn says(&self, words: &str) -> bool {
        self.0.query_all_by_label_contains(words).next().is_some()
    }

    fn seconds(&self) -> f64 {
        self.0.state().cue().unwrap().time.seconds()
    }
}

#[test]
fn a_lesson_stops_and_asks_then_reveals_on_a_key_and_ends_with_something_to_try() {
    let lesson = teach(&Draft::typed(TEMPLATE)).ok().unwrap();
    let mut window = Window::open(Draft::typed(TEMPLATE));
    let stop = lesson.show.cue(lesson.staged.stop.screen).time.seconds();
    assert!(window.says(&lesson.staged.script.predict) && !window.says("Answer:") && !window.says("Advice"));
    assert_eq!((window.seconds(), window.0.state().framing().view), (stop, View::Timeline));

    window.press(Key::End);
    assert_eq!(window.seconds(), stop, "the outcome stays hidden");
    window.press(Key::PageDown);
    assert!(window.says(&lesson.staged.script.answer) && window.seconds() > stop);
    window.press(Key::V);
    assert!(window.says("Try: Press E"));
    window.click("The answer");
    assert!(window.says("Answer:"));
}

#[test]
fn a_mistake_in_a_lesson_is_shown_above_its_run() {
    let window = Window::open(Draft::typed(TEMPLATE.replace("stop = \"job 1\"", "stop = \"job 9\"")));
    assert!(window.says("The lesson has a mistake, line 11: that moment never comes"));
}

#[test]
fn the_gallery_is_behind_more_and_each_lesson_leads_to_the_next() {
    let mut window = Window::open(Draft::typed(TEMPLATE));
    window.click("More");
    window.click("Lessons…");
    LESSONS.iter().for_each(|lesson| assert!(window.says(&lesson.scenario.title), "{}", lesson.name));
    window.click(&LESSONS[0].scenario.title);
    assert!(window.says(&LESSONS[0].staged.script.predict));
    for button in ["Reveal", "Try it", "Next lesson"] {
        window.click(button);
    }
    assert!(window.says(&LESSONS[1].staged.script.predict));
}

#[test]
fn advice_gives_the_saving_of_its_setting_and_opens_its_line() {
    let mut window = Window::open(Draft::open("lessons/17-stragglers").unwrap());
    window.press(Key::V);
    window.click("More");
    window.click("Advice (");
    assert!(window.says("which is a slow node") && window.says("which saves"));
    window.click("17-stragglers:");
    let framing = window.0.state().framing();
    assert!(framing.view == View::Code && framing.selection.is_some());
}
