//! The concept chapters hold each lesson's words between two marks. With `RDDLAB_WRITE_BOOK=1`, these tests write
//! them there, and draw their pictures.

use std::{fs, path::Path};

use rddlab::{export, scene::Framing};

use crate::support::{LESSONS, Taught};

const END: &str = "<!-- end -->";
const REWRITE: &str = "RDDLAB_WRITE_BOOK=1 cargo test --test course book";

fn picture(lesson: &Taught) -> String {
    format!("images/{}.svg", lesson.name)
}

fn section(lesson: &Taught) -> String {
    let script = &lesson.staged.script;
    let paragraphs = [
        format!("## {}", script.question),
        format!("`rddlab {}`", lesson.name),
        script.setup.clone().unwrap_or_default(),
        format!("**Predict:** {}", script.predict),
        "<details><summary>Answer</summary>".to_owned(),
        script.answer.clone(),
        format!("![The run, with its answer](../{})", picture(lesson)),
        "</details>".to_owned(),
        format!("**Try:** {}", script.exercise.clone().unwrap_or_default()),
    ];
    format!("\n{}\n", paragraphs.join("\n\n"))
}

#[test]
fn the_chapters_say_what_the_lessons_say() {
    let book = Path::new(env!("CARGO_MANIFEST_DIR")).join("book/src");
    let writing = std::env::var_os("RDDLAB_WRITE_BOOK").is_some();
    let chapters: Vec<_> = fs::read_dir(book.join("concepts")).unwrap().map(|entry| entry.unwrap().path()).collect();
    for lesson in LESSONS.iter() {
        let mark = format!("<!-- {} -->", lesson.name);
        let mut texts = chapters.iter().map(|path| (path, fs::read_to_string(path).unwrap().replace('\r', "")));
        let (path, text) =
            texts.find(|(_, text)| text.contains(&mark)).unwrap_or_else(|| panic!("no chapter has {mark}"));
        let (before, rest) = text.split_once(&mark).unwrap();
        let (written, after) = rest.split_once(END).unwrap();
        if writing {
            fs::write(path, format!("{before}{mark}{}{END}{after}", section(lesson))).unwrap();
        } else {
            assert_eq!(written, section(lesson), "{} is out of date; run {REWRITE}", path.display());
        }
    }
}

#[test]
fn the_books_pictures_are_what_the_lessons_draw() {
    let book = Path::new(env!("CARGO_MANIFEST_DIR")).join("book/src");
    let framing = Framing { size: rddlab::scene::theme::PAGE.usual, reduced_motion: true, ..Framing::default() };
    for lesson in LESSONS.iter() {
        let (path, drawn) =
            (book.join(picture(lesson)), export::svg(&lesson.staged.reveal.draw(&lesson.show, &framing)));
        if std::env::var_os("RDDLAB_WRITE_BOOK").is_some() {
            fs::write(path, drawn).unwrap();
        } else {
            let is_current = fs::read_to_string(&path).is_ok_and(|stored| stored == drawn);
            assert!(is_current, "{} is out of date; run {REWRITE}", path.display());
        }
    }
}
