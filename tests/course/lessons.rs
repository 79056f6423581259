use proptest::prelude::*;
use rddlab::{
    lab::{self, Lab, RunError},
    scenario::{Diagnostic, Draft, Override},
    trace::check::check,
};

use crate::support::{LESSONS, TEMPLATE, folder_with, rddlab, teach};

/// The template with one key of its lesson replaced.
fn with(key: &str, text: &str) -> Draft {
    let mut document: toml_edit::DocumentMut = TEMPLATE.parse().unwrap();
    document["lesson"][key] = toml_edit::value(text);
    Draft::typed(document.to_string())
}

fn answer(text: &str) -> String {
    teach(&with("answer", text)).unwrap_or_else(|run_error| panic!("{run_error}")).staged.script.answer
}

fn diagnostic(draft: &Draft) -> Diagnostic {
    match teach(draft) {
        Err(RunError::Diagnostic(diagnostic)) => diagnostic,
        _ => panic!("this was taken for a sound lesson:\n{}", draft.text),
    }
}

#[test]
fn every_lesson_holds_its_claims_in_traces_that_the_checker_accepts() {
    assert!(LESSONS.len() >= 18);
    for lesson in LESSONS.iter() {
        assert!(lesson.scenario.expect.len() >= 2, "{}", lesson.name);
        assert_eq!(Lab::default().check(&lesson.scenario).unwrap(), [], "{}", lesson.name);
        lesson.show.runs.iter().for_each(|run| assert_eq!(check(run.trace()), [], "{}", lesson.name));
    }
}

#[test]
fn every_lesson_asks_before_any_run_ends_and_gives_something_to_try() {
    for lesson in LESSONS.iter() {
        let (script, stop) = (&lesson.staged.script, lesson.show.cue(lesson.staged.stop.screen));
        assert!(script.question.ends_with('?') && script.exercise.is_some(), "{}", lesson.name);
        assert!(lesson.show.runs.iter().all(|run| stop.time < run.end()), "{}", lesson.name);
        assert!(lesson.scenario.lesson.as_ref().unwrap().answer.text.contains('{'), "{}", lesson.name);
    }
}

#[test]
fn a_stop_at_a_job_comes_before_anything_is_told_of_that_job() {
    let lesson = LESSONS.iter().find(|lesson| lesson.name.ends_with("skipped-stages")).unwrap();
    let (run, cue) = (&lesson.show.runs[0], lesson.show.cue(lesson.staged.stop.screen));
    assert!(run.jobs[1].life.start.event.index() >= cue.seen[0], "{}", cue.caption);
    assert!((run.jobs[1].life.start.time - cue.time).seconds() < 0.01);
}

#[test]
fn placeholders_carry_their_units_and_can_be_divided_and_subtracted() {
    assert_eq!(
        answer("{plain.bytes.disk_read}, {plain.tasks}, {plain.jobs}, {plain.jobs.-1.action}"),
        "6 GB, 12, 2, count"
    );
    assert_eq!(answer("{plain.bytes.disk_read / cached.bytes.disk_read}"), "2");
    assert_eq!(answer("{ cached.bytes.disk_read - plain.bytes.disk_read }"), "-3 GB");
    assert_eq!(answer("{plain.jobs.0.seconds - cached.jobs.0.seconds} {{x}}"), "0 s {x}");
}

#[test]
fn the_numbers_follow_the_scenario() {
    let draft = with("answer", "{plain.bytes.disk_read}").with([Override::Set("rdd.0.size=1GB".into())]);
    assert_eq!(teach(&draft).ok().unwrap().staged.script.answer, "2 GB");
}

#[test]
fn a_mistake_in_a_lesson_points_at_its_text() {
    let cases = [
        ("answer", "It takes {plain.secnds}.", "{plain.secnds}", "did you mean `seconds`?"),
        ("answer", "It takes {plane.seconds}.", "{plane.seconds}", "did you mean `plain`?"),
        ("answer", "It takes {seconds}.", "{seconds}", "{plain.seconds}"),
        ("answer", "It takes {plain.seconds", "{plain.seconds", "{{ or }}"),
        ("setup", "It moves {plain.bytes}.", "{plain.bytes}", "shuffled"),
        ("predict", "After {plain.jobs.7.seconds}?", "{plain.jobs.7.seconds}", "no such value"),
        ("try", "{plain.tasks / plain.cache_hits}", "{plain.tasks / plain.cache_hits}", "by zero"),
        ("try", "{plain.answer - plain.tasks}", "{plain.answer - plain.tasks}", "is text"),
        ("stop", "job 9", "\"job 9\"", "never comes"),
        ("stop", "soon", "\"soon\"", "iteration 6"),
        ("reveal", "start", "\"start\"", "before the lesson's `stop`"),
        ("view", "timelime", "\"timelime\"", "timeline"),
        ("predict", " ", "\" \"", "empty"),
        ("anser", "No.", "anser", "did you mean `answer`?"),
    ];
    for (key, text, marked, words) in cases {
        let diagnostic = diagnostic(&with(key, text));
        assert_eq!(diagnostic.place.as_ref().unwrap().text(), marked, "{diagnostic}");
        assert!(diagnostic.to_string().contains(words), "{diagnostic}");
    }
}

#[test]
fn check_refuses_a_lesson_whose_stop_never_comes() {
    assert_eq!(rddlab(&folder_with("l.toml", TEMPLATE), &["check", "l.toml"]).0, 0);
    let (code, _, err) = rddlab(&folder_with("l.toml", &with("stop", "fault").text), &["check", "l.toml"]);
    assert!(code == 2 && err.contains("never comes"), "{err}");
}

/// Elsewhere there is always a display.
#[cfg(target_os = "linux")]
#[test]
fn with_no_display_the_lesson_is_printed() {
    let (code, out, _) = rddlab(&folder_with("l.toml", TEMPLATE), &["l.toml"]);
    let script = teach(&Draft::typed(TEMPLATE)).ok().unwrap().staged.script;
    let parts = [&script.question, &script.predict, &script.answer, script.exercise.as_ref().unwrap()];
    let places = parts.map(|part| out.find(part).unwrap_or_else(|| panic!("no {part:?} in:\n{out}")));
    assert!(code == 0 && places.is_sorted(), "{out}");
}

proptest! {
    #![proptest_config(ProptestConfig {
        cases: 128,
        rng_seed: proptest::test_runner::RngSeed::Fixed(7),
        failure_persistence: None,
        ..ProptestConfig::default()
    })]

    #[test]
    fn any_text_is_a_lesson_or_a_mistake_with_a_place(text in r#"(\{|\}|é| / | - |plain|\.|tasks|jobs|-1|"|\n){1,12}"#) {
        if let Err(diagnostic) = lab::prepare(&with("answer", &text)) {
            prop_assert!(diagnostic.place.is_some_and(|place| !place.text().is_empty()));
        }
    }
}
