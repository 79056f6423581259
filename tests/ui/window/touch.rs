//! Fingers in place of a mouse, and every size of screen.

use egui::{Event, Key, Modifiers, PointerButton, Pos2, TouchDeviceId, TouchId, TouchPhase, pos2, vec2};
use rddlab::{
    index::Subject,
    scenario::{Draft, FIRST},
    scene::View,
    trace::{FaultKind, Strategy},
    ui::{Launch, Opened},
    units::NodeId,
};

use super::Window;

const PHONE: [f32; 2] = [390.0, 844.0];

fn at_the_end(size: [f32; 2]) -> Window {
    let launch = Launch::new(Opened::Scenario(Draft::open(FIRST).unwrap()));
    Window::sized(Launch { at: Some("end".parse().unwrap()), ..launch }, size)
}

impl Window {
    /// As a browser reports them: the first finger is also the pointer.
    fn touch(&mut self, phase: TouchPhase, fingers: &[Pos2]) {
        let events = &mut self.0.input_mut().events;
        for (id, &pos) in (0..).zip(fingers) {
            events.push(Event::Touch { device_id: TouchDeviceId(0), id: TouchId(id), phase, pos, force: None });
        }
        let (pos, button, modifiers) = (fingers[0], PointerButton::Primary, Modifiers::NONE);
        events.push(Event::PointerMoved(pos));
        if phase != TouchPhase::Move {
            events.push(Event::PointerButton { pos, button, pressed: phase == TouchPhase::Start, modifiers });
        }
        events.extend((phase == TouchPhase::End).then_some(Event::PointerGone));
        self.0.step();
    }

    fn gesture<const N: usize>(&mut self, fingers: impl Fn(f32) -> [Pos2; N]) {
        self.touch(TouchPhase::Start, &fingers(0.0));
        (1..=6).for_each(|step| self.touch(TouchPhase::Move, &fingers(step as f32 / 6.0)));
        self.touch(TouchPhase::End, &fingers(1.0));
        self.settle();
    }

    fn node_place(&self, node: u32) -> Pos2 {
        let targets = &self.app().scene().unwrap().targets;
        let target = targets.iter().find(|it| it.selection.subject == Subject::Node(NodeId(node))).unwrap();
        self.place(target.rect.center())
    }
}

#[test]
fn a_swipe_reaches_the_other_columns_and_a_pinch_shows_them_all() {
    let mut window = at_the_end(PHONE);
    assert!(window.paints("collect") && !window.paints("textFile"));
    window.gesture(|share| [pos2(40.0 + 320.0 * share, 450.0)]);
    assert!(window.paints("textFile") && !window.paints("collect"));

    window.gesture(|share| [-1.0, 1.0].map(|side| pos2(195.0 + side * (150.0 - 110.0 * share), 450.0)));
    assert!(window.paints("textFile") && window.paints("collect"));
    window.click("Reset the zoom");
    window.assert_readable("after the pinch");
}

#[test]
fn a_pinch_zooms_the_time_axis_and_leaves_the_playhead_alone() {
    let mut window = at_the_end(PHONE);
    window.click("Timeline");
    let (axis, time) = (window.app().scene().unwrap().axis.clone().unwrap(), window.cue().time);
    let middle = window.place(axis.rect.center());
    window.gesture(|share| [-1.0, 1.0].map(|side| middle + vec2(side * (30.0 + 80.0 * share), 0.0)));
    let zoomed = window.app().scene().unwrap().axis.clone().unwrap();
    assert!(zoomed.to - zoomed.from < axis.to - axis.from && window.cue().time == time);
}

#[test]
fn a_long_press_or_a_button_offers_a_nodes_faults_and_the_node_holds_still() {
    let mut window = at_the_end(PHONE);
    window.click("Memory");
    let node = window.node_place(1);
    window.touch(TouchPhase::Start, &[node]);
    window.0.run_steps(6);
    window.touch(TouchPhase::End, &[node]);
    window.settle();
    window.find("Break node 1");
    assert_eq!(window.node_place(1), node);
    window.click("Slow down");
    let faults = &window.show().runs[0].run().unwrap().faults;
    assert!(matches!((&faults[0].kind, faults[0].node), (FaultKind::Slow { .. }, NodeId(1))));

    window.click("Undo");
    let node = window.node_place(2);
    window.touch(TouchPhase::Start, &[node]);
    window.touch(TouchPhase::End, &[node]);
    window.settle();
    window.click("Faults");
    window.find("Break node 2");
}

#[test]
fn no_words_are_small_or_lie_on_others_at_any_size() {
    for size in [PHONE, [844.0, 390.0], [768.0, 1024.0], [1024.0, 600.0], [1280.0, 720.0]] {
        let mut window = at_the_end(size);
        window.click("Kill a node");
        window.press(Key::End);
        window.click("Compare");
        window.tick(Strategy::Hadoop);
        window.press(Key::End);
        assert!(size[1] < 600.0 || window.paints("faults."), "the explanation is cut short at {size:?}");
        for tab in [View::Data, View::Memory, View::Compare].map(View::title) {
            window.click(tab);
            window.assert_readable(&format!("{tab} at {size:?}"));
        }
        for (key, last) in [(Key::G, "Nodes"), (Key::X, "Crash"), (Key::E, "from pyspark import")] {
            window.press(key);
            window.find(last);
            window.assert_readable(&format!("{last} at {size:?}"));
        }
    }
}

#[test]
fn the_first_tap_on_the_code_puts_the_cursor_there() {
    let mut window = at_the_end(PHONE);
    window.click("Code");
    let start = [window.find("import SparkContext").left_center()];
    [TouchPhase::Start, TouchPhase::End].into_iter().for_each(|phase| window.touch(phase, &start));
    window.settle();
    window.0.input_mut().events.push(Event::Text("#".into()));
    window.settle();
    window.find("#from pyspark");
}
