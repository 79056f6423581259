//! Each question in the book has a command whose picture says what the book tells its reader to look for.

use std::process::Command;

use rayon::prelude::*;

const TABLE: &str = include_str!("../../assets/templates/questions/README.md");

/// The picture's words, with its lines joined.
fn words(svg: &str) -> String {
    let texts = svg.lines().filter_map(|line| line.strip_suffix("</text>")?.split_once('>'));
    Vec::from_iter(texts.map(|(_, text)| text.trim())).join(" ")
}

#[test]
fn each_picture_answers_its_question() {
    let builder = tempfile::tempdir().unwrap();
    let rddlab = || Command::new(env!("CARGO_BIN_EXE_rddlab"));
    assert!(rddlab().args(["new", "questions"]).current_dir(&builder).output().unwrap().status.success());
    let rows = TABLE.lines().map(|row| Vec::from_iter(row.trim_matches(['|', ' ']).split(" | ")));
    let rows = Vec::from_iter(rows.filter(|cells| cells[0].parse::<u32>().is_ok()));
    assert_eq!(rows.len(), 29);
    let unanswered = rows.par_iter().flat_map_iter(|cells| {
        let [number, _, arguments, wanted] = cells[..] else { panic!("{cells:?}") };
        let parts = arguments.trim_matches('`').split('"').enumerate();
        let arguments =
            parts.flat_map(|(nth, part)| if nth % 2 == 1 { vec![part] } else { part.split_whitespace().collect() });
        let picture = builder.path().join(format!("{number}.svg"));
        let mut command = rddlab();
        command.arg("render").args(arguments).arg("--out").arg(&picture).current_dir(builder.path().join("questions"));
        let ran = command.output().unwrap();
        assert!(ran.status.success(), "{number}: {}", String::from_utf8_lossy(&ran.stderr));
        let said = words(&std::fs::read_to_string(picture).unwrap());
        let missing = wanted.split('"').skip(1).step_by(2).filter(|phrase| !said.contains(phrase));
        Vec::from_iter(missing.map(|phrase| format!("{number} does not say {phrase:?}: {said}")))
    });
    assert_eq!(unanswered.collect::<Vec<_>>(), [""; 0]);
}
