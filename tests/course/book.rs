//! A chapter names a lesson between `<!-- lessons/NAME STEP -->` and `<!-- end -->`, and gets that step's code and
//! picture there. With `RDDLAB_RECORD=1`, this test writes them.

use std::{fs, path::Path};

use rddlab::{
    export,
    scene::{Framing, Header, Size},
};

use crate::support::{LESSONS, Taught, files_in, is_recording};

const END: &str = "<!-- end -->";
const REWRITE: &str = "RDDLAB_RECORD=1 cargo test --test course book";

/// The text between the marks, and the picture.
fn section(lesson: &Taught, step: usize) -> (String, String) {
    let (number, name) = lesson.name["lessons/".len()..].split_once('-').unwrap();
    let (title, number) = (&lesson.rehearsal.title, number.trim_start_matches('0'));
    // The site gives a button to a command that is a paragraph of its own.
    let line = format!("Lesson {number}: *{title}*\n\n`rddlab lessons/{name}`");
    let staged = &lesson.rehearsal.steps[step - 1][0];
    let code = staged.scenario.listing().map(|code| format!("```python\n{code}\n```\n\n")).unwrap_or_default();
    let (topic, view) = (&lesson.rehearsal.lesson.topic, staged.answered.view.title());
    let image = format!("![{topic}, in the {view} view](../images/lessons/{name}.svg)");
    let framing =
        Framing { size: Size::new(900.0, 480.0), header: Header::Window, reduced_motion: true, ..Framing::default() };
    (format!("\n{code}{image}\n\n{line}\n"), export::svg(&staged.answered.draw(&staged.show, &framing)))
}

fn keep_current(path: &Path, wanted: &str) {
    if fs::read_to_string(path).ok().as_deref() != Some(wanted) {
        assert!(is_recording(), "{} is out of date; run {REWRITE}", path.display());
        fs::write(path, wanted).unwrap();
    }
}

#[test]
fn the_chapters_show_the_lessons_as_they_are() {
    let chapters = files_in("book/src/concepts");
    for lesson in LESSONS.iter() {
        let name = lesson.name.split_once('-').unwrap().1;
        let mark = format!("<!-- lessons/{name} ");
        let mut texts = chapters.iter().map(|path| (path, fs::read_to_string(path).unwrap()));
        let (path, text) =
            texts.find(|(_, text)| text.contains(&mark)).unwrap_or_else(|| panic!("no chapter has {mark}"));
        let (before, rest) = text.split_once(&mark).unwrap();
        let (step, rest) = rest.split_once("-->").unwrap();
        let (written, picture) = section(lesson, step.trim().parse().expect("a step's number follows the name"));
        keep_current(path, &format!("{before}{mark}{step}-->{written}{END}{}", rest.split_once(END).unwrap().1));
        keep_current(format!("book/src/images/lessons/{name}.svg").as_ref(), &picture);
    }
}
