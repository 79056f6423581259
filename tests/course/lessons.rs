//! The lessons that ship, and the format that they are written in.

use std::{collections::BTreeSet, fs, path::Path};

use proptest::prelude::*;
use rddlab::{
    export::Staged,
    lab::{self, Lab, Request, RunError, StoredRuns, Update},
    scenario::{Diagnostic, Draft, Override},
    trace::check::check,
};

use crate::support::*;

/// The lesson of one question, with one key replaced.
fn with(key: &str, text: &str) -> Draft {
    let mut document: toml_edit::DocumentMut = ONE_QUESTION.parse().unwrap();
    document["lesson"][key] = toml_edit::value(text);
    Draft::typed(document.to_string())
}

fn answer_of(draft: &Draft) -> String {
    teach(draft).unwrap_or_else(|error| panic!("{error}")).rehearsal.steps[0][0].script.answers[0].why.clone()
}

fn answer(text: &str) -> String {
    answer_of(&with("answer", text))
}

fn diagnostic(draft: &Draft) -> Diagnostic {
    match teach(draft) {
        Err(RunError::Diagnostic(diagnostic)) => diagnostic,
        _ => panic!("this was taken for a sound lesson:\n{}", draft.text),
    }
}

#[test]
fn every_claim_holds_and_no_answer_shows_early_in_traces_that_the_checker_accepts() {
    let unmet =
        LESSONS.iter().flat_map(|lesson| lesson.unmet.iter().map(|it| format!("{}: {}", lesson.name, it.message)));
    assert_eq!(Vec::from_iter(unmet), [""; 0]);
    for lesson in LESSONS.iter() {
        let runs = lesson.rehearsal.steps.iter().flatten().flat_map(|staged| &staged.show.runs);
        runs.for_each(|run| assert_eq!(check(run.trace()), [], "{}", lesson.name));
    }
}

#[test]
fn every_lesson_shows_code_and_has_a_question_and_an_exercise() {
    for Taught { name, rehearsal, .. } in LESSONS.iter() {
        let steps = &rehearsal.lesson.steps;
        assert!(rehearsal.title.ends_with('?') && rehearsal.steps.iter().any(|it| it[0].code().is_some()), "{name}");
        assert!(steps.iter().any(|it| it.question.is_some()) && steps.iter().any(|it| it.exercise.is_some()), "{name}");
    }
    // Progress is kept by title.
    assert_eq!(BTreeSet::from_iter(LESSONS.iter().map(|lesson| &lesson.rehearsal.title)).len(), LESSONS.len());
}

#[test]
fn no_step_uses_a_term_before_the_course_gives_it_in_bold() {
    let mut told = String::new();
    let mut known = BTreeSet::new();
    let words = |text: &str| {
        let words = text.split(|it: char| !it.is_alphanumeric()).filter(|word| !word.is_empty());
        String::from_iter(words.map(|word| format!(" {} ", word.to_lowercase().trim_end_matches('s'))))
    };
    for Taught { name, rehearsal, .. } in LESSONS.iter().filter(|_| is_every_lesson()) {
        for Staged { script, .. } in rehearsal.steps.iter().flatten() {
            let own = [&script.say, &script.prompt, &script.otherwise, &script.outcome].into_iter().flatten();
            let texts = Vec::from_iter(own.chain(script.answers.iter().flat_map(|it| [&it.label, &it.why])));
            for term in texts.iter().flat_map(|text| text.split("**").skip(1).step_by(2)) {
                assert!(!known.insert(words(term)) || !told.contains(&words(term)), "{name} explains {term} too late");
            }
            told.extend(texts.into_iter().map(|text| words(text)));
        }
    }
}

#[test]
fn a_typed_comma_separates_thousands_or_else_decimals() {
    let read = ["1,200 tasks", "1,234,567.5", "1,5", "1,2,3"].map(lab::leading_number);
    assert_eq!(read, [Some(1200.0), Some(1_234_567.5), Some(1.5), None]);
}

#[test]
fn the_stored_runs_are_those_that_python_gives() {
    let mut stale = Vec::new();
    for lesson in LESSONS.iter() {
        let (mut fresh, path) =
            (StoredRuns::default(), Path::new("assets/runs").join(StoredRuns::file_of(&lesson.name).unwrap()));
        for staged in lesson.rehearsal.steps.iter().flatten() {
            fresh.add(&staged.scenario, staged.show.runs.iter().map(|run| run.trace().clone()), &staged.show.costs);
        }
        match fs::read(&path).ok().and_then(|bytes| StoredRuns::read(&bytes)) {
            Some(stored) if stored.has_same_runs(&fresh) => {}
            _ if is_recording() => fresh.write(fs::File::create(path).unwrap()).unwrap(),
            _ => stale.push(&lesson.name),
        }
    }
    assert!(stale.is_empty(), "{stale:?} are out of date; run RDDLAB_RECORD=1 cargo test --test course stored");
    assert!(!is_every_lesson() || files_in("assets/runs").len() == LESSONS.len(), "a file there has no lesson");
}

#[test]
fn with_no_python_a_kill_in_a_lesson_is_a_replay_and_an_edit_is_not() {
    let draft = Draft::open("lessons/lineage-recovery").unwrap();
    let mut lab = Lab::default();
    assert!(!lab.can_do_without_python(&Request::Run(draft.clone().with([Override::Set("code=print(1)".into())]))));
    let (request, mut costs) = (Request::Run(draft.with([Override::Fault("crash:0".into())])), Vec::new());
    assert!(lab.can_do_without_python(&request));
    lab.answer(&request, &mut |update| {
        costs.extend(if let Update::Costs(costs) = update { costs } else { Vec::new() })
    });
    assert!(costs[0].report.replayed && costs[0].report.recomputed_tasks > 0);
}

#[test]
fn released_lessons_open_whole_and_their_names_still_lead_to_a_lesson() {
    let released =
        Vec::from_iter(files_in("tests/course/format-1").into_iter().filter(|it| !it.ends_with("template.toml")));
    assert_eq!(released.len(), 22);
    in_parallel(&released, |file| {
        assert!(Draft::open(format!("lessons/{}", file.file_stem().unwrap().display())).unwrap().is_lesson());
        let draft = Draft::open(file).unwrap();
        let printed = teach(&draft).ok().unwrap().rehearsal.to_string();
        let written: toml::Table = draft.text.parse().unwrap();
        for key in ["topic", "setup", "predict", "answer", "try"] {
            let mut words = written["lesson"][key].as_str().unwrap().split(['{', '}']).step_by(2);
            assert!(words.all(|words| printed.contains(words.trim())), "{key} of {}:\n{printed}", file.display());
        }
    });
}

#[test]
fn a_stop_at_a_job_or_a_line_comes_before_anything_is_told_of_what_follows() {
    let staged = &teach(&Draft::typed(ONE_QUESTION)).ok().unwrap().rehearsal.steps[0][0];
    let (run, cue) = (&staged.show.runs[0], staged.show.cue(staged.pose.screen));
    assert!(run.jobs[1].life.start.event.index() >= cue.seen[0], "{}", cue.caption);
    assert!((run.jobs[1].life.start.time - cue.time).seconds() < 0.01);

    let staged =
        &teach(&Draft::typed(TEMPLATE.replace("at = \"action\"", "at = \"line 2\""))).ok().unwrap().rehearsal.steps[0]
            [0];
    assert_eq!(staged.show.runs[0].current_site(staged.show.cue(staged.pose.screen).at(0)).unwrap().line, 2);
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
    let smaller = with("answer", "{plain.bytes.disk_read}").with([Override::Set("rdd.0.size=1GB".into())]);
    assert_eq!(answer_of(&smaller), "2 GB");
}

#[test]
fn a_steps_changes_carry_on_and_an_options_do_not() {
    let option =
        |count| format!("{{label = {count}, set.rdd.0.partitions = {count}, outcome = '{{tasks}}', expect = {{}}}}");
    let steps = format!(
        "{{say = '{{tasks}}'}}, {{say = '{{tasks}}', set.action.0.times = 1}}, {{try = 'Go', control = 'slider', option = [{}, {}]}}, {{say = '{{tasks}}'}}",
        option(2),
        option(3)
    );
    let steps = teach(&with_steps(&steps)).ok().unwrap().rehearsal.steps;
    let said = steps.iter().flatten().map(|it| it.script.say.clone().or(it.script.outcome.clone()).unwrap());
    assert_eq!(Vec::from_iter(said), ["12", "6", "2", "3", "6"]);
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
        ("reveal", "start", "\"start\"", "before the question"),
        ("view", "timelime", "\"timelime\"", "timeline"),
        ("predict", " ", "\" \"", "empty"),
        ("anser", "No.", "anser", "did you mean `answer`?"),
    ];
    let steps = [
        ("{at = 'end'}", "{at = 'end'}", "no words"),
        ("{say = 'A', unit = 'tasks'}", "unit", "with `ask`"),
        ("{ask = 'A', answer = [{text = 'B', why = 'C'}]}", "'A'", "0 right answers"),
        ("{ask = 'A', answer = [{number = 'six', why = 'C', right = true}]}", "'six'", "not a number"),
        ("{say = 'A', point = 'rdd:erors'}", "'rdd:erors'", "errors"),
        ("{say = 'A', run = 'hadoop'}", "'hadoop'", "compared run"),
        ("{say = 'A', edit = ['a', 'b']}", "edit", "no code"),
        ("{say = 'A', set.cluster.coers = 2}", "coers", "did you mean `cores`?"),
        ("{try = 'A', control = 'switch'}", "'switch'", "nothing to choose"),
    ];
    let written = [
        (TEMPLATE.replace("[\"groupByKey().mapValues(sum)\"", "[\"words\""), "\"words\"", "2 times"),
        (TEMPLATE.replace("Change the number", "Change the {tasks}"), "{", "`outcome`"),
        (TEMPLATE.replace("\"pets.txt\" = ", "\"../pets.txt\" = "), "\"../pets.txt\"", "plain file name"),
    ];
    let cases = cases.map(|(key, text, marked, words)| (with(key, text), marked, words)).into_iter();
    let cases = cases.chain(steps.map(|(steps, marked, words)| (with_steps(steps), marked, words)));
    for (draft, marked, words) in cases.chain(written.map(|(text, marked, words)| (Draft::typed(text), marked, words)))
    {
        let diagnostic = diagnostic(&draft);
        assert_eq!(diagnostic.place.as_ref().unwrap().text(), marked, "{diagnostic}");
        assert!(diagnostic.to_string().contains(words), "{diagnostic}");
    }
}

#[test]
fn a_review_finds_false_claims_things_that_are_not_drawn_and_answers_that_show() {
    let ask = "ask = 'How many?', unit = 'partitions', answer = [{number = 6, why = 'So.', right = true}]";
    let cases = [
        ("{say = 'A', expect.tasks = 5}".to_owned(), Some("expected tasks = 5")),
        ("{say = 'A', point = 'text:unicorn'}".to_owned(), Some("does not show text:unicorn")),
        (
            format!("{{say = 'It has 6 partitions.', hide = 'picture'}}, {{{ask}, hide = 'picture'}}"),
            Some("lesson's words"),
        ),
        (format!("{{{ask}, view = 'graph', at = 'end'}}"), Some("already in the picture")),
        (format!("{{{ask}, view = 'graph', at = 'end', hide = 'picture'}}"), None),
    ];
    for (steps, wanted) in cases {
        let found = teach(&with_steps(&steps)).ok().unwrap().unmet.pop().map(|unmet| unmet.message);
        assert!(
            found.is_some() == wanted.is_some() && found.iter().zip(wanted).all(|(a, b)| a.contains(b)),
            "{steps}: {found:?}"
        );
    }
}

#[test]
fn check_passes_the_template_and_refuses_an_exercise_that_is_done_already() {
    let (code, out, _) = rddlab(&folder_with("l.toml", TEMPLATE), &["check", "l.toml"]);
    assert!(code == 0 && out.contains("6 steps"), "{out}");
    let (code, out, _) = rddlab(&folder_with("l.toml", &TEMPLATE.replace("< 100", "< 1000")), &["check", "l.toml"]);
    assert!(code == 1 && out.contains("with no edit"), "{out}");
}

/// Elsewhere there is always a display.
#[cfg(target_os = "linux")]
#[test]
fn with_no_display_the_lesson_is_printed() {
    let (code, out, _) = rddlab(&folder_with("l.toml", TEMPLATE), &["l.toml"]);
    let parts = [
        "What crosses",
        "sc.textFile",
        "- Each stays",
        "Answer: They all",
        "Answer: 6 tasks",
        "- 1: There are only 2",
        "Kill a node",
    ];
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
