//! The editor as a place to work: output, errors, arguments, files, notebooks and labs.

use std::{fs, path::Path};

use egui::Key;
use egui_kittest::kittest::Queryable;
use rddlab::{
    scenario::{Draft, templates},
    ui::{Launch, Opened},
};
use serde_json::json;
use tempfile::TempDir;

use super::Window;

const OPENING: &str = "import logging, sys\nfrom pyspark import SparkContext\nsc = SparkContext()\n";

/// Opens the first file as its user would, with the editor showing.
fn opened(files: &[(&str, &str)]) -> (Window, TempDir) {
    let folder = tempfile::tempdir().unwrap();
    files.iter().for_each(|(name, text)| fs::write(folder.path().join(name), text).unwrap());
    let mut window = Window::launch(Launch::new(Opened::Scenario(Draft::open("start").unwrap())));
    window.open_by_name(&folder.path().join(files[0].0));
    (window, folder)
}

impl Window {
    fn open_by_name(&mut self, path: &Path) {
        self.click("Open");
        self.fill("File name", &path.to_string_lossy());
        self.click("Open the file");
    }

    /// The whole text of a view of output.
    #[track_caller]
    fn text_of(&self, name: &str) -> String {
        let name = format!("{name}: ");
        let node = self.0.get_by_label_contains(&name);
        egui_kittest::kittest::NodeT::accesskit_node(&node).label().unwrap()[name.len()..].to_owned()
    }
}

#[test]
fn all_output_is_there_in_order_and_can_be_copied() {
    let body = "for n in range(95): print('line', n)
logging.warning('careful')
sc.parallelize([7], 1).foreach(lambda n: print('in a task', n) or print('odd', file=sys.stderr))
print(list(range(300)))";
    let (mut window, _folder) = opened(&[("job.py", &format!("{OPENING}{body}"))]);
    let (printed, list) = (window.text_of("Printed"), format!("{:?}\n", Vec::from_iter(0..300)));
    let lines = String::from_iter((0..95).map(|n| format!("line {n}\n")));
    assert!(printed.starts_with(&format!("{lines}WARNING:root:careful\nodd\n[Node ")), "{printed}");
    assert!(printed.ends_with(&format!("] in a task 7\n{list}")), "{printed}");
    let last_row = window.0.query_all_by_label_contains("299]").map(|node| node.rect()).find(|it| it.height() < 30.0);
    assert!(last_row.is_some_and(|row| row.right() < 496.0 && row.bottom() < 660.0), "its end is in sight, wrapped");

    window.0.get_by_label("Copy the output").click();
    let copied = (0..4).find_map(|_| {
        window.0.step();
        window.0.output().platform_output.commands.first().cloned()
    });
    assert_eq!(copied, Some(egui::OutputCommand::CopyText(printed)));
}

#[test]
fn what_was_printed_before_an_error_or_a_stop_stays() {
    let (mut window, _folder) = opened(&[("job.py", "print('so far')\n1 / 0\n")]);
    let printed = window.text_of("Printed");
    assert!(printed.starts_with("so far\nLine 2 of job.py") && printed.contains("ZeroDivisionError"), "{printed}");

    window.fill("Program text", "print('spinning')\nwhile True: pass\n");
    window.0.get_all_by_label("Run").next().unwrap().click();
    window.until(|window| window.says("Printed: spinning"));
    window.click("Stop");
    assert_eq!(window.text_of("Printed"), "spinning\n");
}

#[test]
fn a_syntax_error_is_about_the_text_in_the_editor_which_scrolls_to_it() {
    let (mut window, _folder) = opened(&[("job.py", &format!("{OPENING}{}", "old = 1\n".repeat(90)))]);
    window.fill("Program text", &format!("new = (1,\n{}", "2,\n".repeat(90)));
    let top = |window: &Window| window.0.get_by_label("Program text").rect().top();
    assert!(top(&window) < 0.0);
    window.chord(egui::Modifiers::COMMAND, Key::Enter);
    let printed = window.text_of("Printed");
    assert!(printed.starts_with("Line 1 of job.py") && printed.contains("never closed"), "{printed}");
    assert!(top(&window) > 52.0);
}

#[test]
fn arguments_are_typed_in_a_box() {
    let (mut window, _folder) = opened(&[("job.py", &format!("{OPENING}print(sys.argv[1:], sc.range(1).count())"))]);
    window.fill("Arguments", r#"C:\in.txt "two words" 007"#);
    window.press(Key::Enter);
    assert_eq!(window.text_of("Printed"), "['C:\\\\in.txt', 'two words', '007'] 1\n");
}

#[test]
fn files_that_were_read_and_saved_can_be_opened_and_kept() {
    let body = "sc.textFile('words.txt', 1).map(str.upper).saveAsTextFile('out')
with open('sum.csv', 'w') as file: file.write(open('head.txt').read() + '2')";
    let program = format!("{OPENING}{body}");
    let (mut window, folder) = opened(&[("job.py", &program), ("words.txt", "to be\n"), ("head.txt", "words,")]);
    window.click("Files (3 saved)");
    for (name, text) in [("words.txt", "to be\n"), ("head.txt", "words,"), ("sum.csv", "words,2")] {
        window.0.get_all_by_label(name).next().unwrap().click_accesskit();
        window.settle();
        assert_eq!(window.text_of("The file"), text);
    }
    assert!(window.says("part-00000"));
    assert_eq!(fs::read_dir(folder.path()).unwrap().count(), 3, "a run leaves nothing");

    window.click("Save a copy…");
    window.fill("File name", &folder.path().join("head.txt").to_string_lossy());
    window.click("Save");
    window.click("Replace it");
    assert!(window.says("The runs come from this file"));
    window.fill("File name", &folder.path().join("sum.csv").to_string_lossy());
    window.click("Save");
    assert_eq!(fs::read_to_string(folder.path().join("sum.csv")).unwrap(), "words,2");
}

#[test]
fn a_notebook_shows_each_cells_output_and_excuses_only_the_error_that_it_was_saved_with() {
    let failed = json!([{ "output_type": "error", "ename": "KeyError" }]);
    let cell = |source, outputs| json!({ "cell_type": "code", "source": source, "outputs": outputs });
    let cells = [cell("sc.range(4).sum()", json!([])), cell("{}['k']", failed), cell("print('last')", json!([]))];
    let (mut window, _folder) = opened(&[("lab.ipynb", &json!({ "cells": cells }).to_string())]);
    assert_eq!(window.text_of("Printed by cell 1"), "6\n");
    assert!(window.text_of("Printed by cell 2").contains("KeyError"));
    assert_eq!(window.text_of("Printed by cell 3"), "last\n");

    window.fill("Cell 2", "1 / 0");
    window.chord(egui::Modifiers::COMMAND, Key::Enter);
    assert!(window.text_of("Printed by cell 2").contains("ZeroDivisionError") && !window.says("Printed by cell 3"));
}

#[test]
fn a_lab_is_read_done_and_checked() {
    let lab = templates().into_iter().find(|lab| lab.name == "labs/word-count").unwrap();
    let mut files =
        Vec::from_iter(lab.files.iter().map(|(path, bytes)| (path.to_str().unwrap(), str::from_utf8(bytes).unwrap())));
    let solution = include_str!("../../../scenarios/labs/word-count/staff/solution.py");
    files.sort_by_key(|(path, _)| *path != "lab.toml");
    let folder = tempfile::tempdir().unwrap();
    files.iter().for_each(|(name, text)| fs::write(folder.path().join(name), text).unwrap());
    let mut window = Window::launch(Launch::new(Opened::Scenario(Draft::open("start").unwrap())));
    window.open_by_name(&folder.path().join("lab.toml"));
    assert!(window.says("print its ten commonest words"));
    window.click("Check");
    assert!(window.says("0 of 6 points") && window.says("Hint: groupByKey"));

    window.click("job.py");
    window.fill("Program text", solution);
    assert!(window.says("before your last edit"));
    window.click("Check");
    assert!(window.says("6 of 6 points"));

    fs::create_dir(folder.path().join("staff")).unwrap();
    fs::write(folder.path().join("staff/checks.toml"), "").unwrap();
    let caveats = window.app().link().unwrap().1.pop().unwrap();
    assert!(caveats.contains("story.txt") && !caveats.contains("staff") && !caveats.contains("more"), "{caveats}");
}

#[test]
fn a_dropped_folder_opens_its_program_which_finds_its_data() {
    let folder = tempfile::tempdir().unwrap();
    let program = format!("{OPENING}print(sc.textFile('events.json').count())");
    let files = [
        ("pyproject.toml", "[project]\nname = 'mine'"),
        ("events.json", "{\"Event\": \"click\"}\n"),
        ("another.py", OPENING),
        ("main.py", &program),
    ];
    files.iter().for_each(|(name, text)| fs::write(folder.path().join(name), text).unwrap());
    let mut window = Window::launch(Launch::new(Opened::Scenario(Draft::open("start").unwrap())));
    window.drop_file(folder.path());
    assert_eq!(window.text_of("Printed"), "1\n");
}

#[test]
fn space_ticks_a_box_that_has_the_focus() {
    let mut window = Window::at(Draft::open("start").unwrap(), "start");
    window.click("Compare");
    window.0.get_by_label("Hadoop").focus();
    window.settle();
    window.press(Key::Space);
    assert_eq!(window.show().runs.len(), 2);
}

#[test]
fn an_open_file_follows_the_runs_and_a_picture_is_drawn() {
    let program = "import sys\nif sys.argv[1:] != ['none']: open('n.txt', 'w').write(repr(sys.argv[1:]))\n";
    let (mut window, folder) = opened(&[("job.py", program)]);
    window.click("Files (1 saved)");
    window.click("n.txt");
    let run = |window: &mut Window, arguments| {
        window.click("job.py");
        window.fill("Arguments", arguments);
        window.press(Key::Enter);
    };
    run(&mut window, "85");
    window.0.get_all_by_label("n.txt").min_by_key(|tab| tab.rect().top() as u32).unwrap().click_accesskit();
    window.settle();
    assert_eq!(window.text_of("The file"), "['85']");
    run(&mut window, "none");
    assert!(!window.says("n.txt"));

    image::RgbImage::new(3000, 300).save(folder.path().join("wide.png")).unwrap();
    window.fill("Program text", "open('chart.png', 'wb').write(open('wide.png', 'rb').read())");
    window.click("Run");
    window.click("chart.png");
    let place = window.0.get_by_label("The picture chart.png").rect();
    assert!((place.aspect_ratio() - 10.0).abs() < 0.3 && (300.0..500.0).contains(&place.width()), "{place}");
}

#[test]
fn the_line_that_failed_has_the_error_under_it_and_not_only_the_help() {
    let program = format!("{OPENING}sc.textFile('word.txt').first()");
    let (window, _folder) = opened(&[("job.py", &program), ("words.txt", "to be\n")]);
    let line = window.find("sc.textFile");
    let is_under = |words: &super::drawn::Words| (0.0..12.0).contains(&(words.place.top() - line.bottom()));
    assert!(window.painted().iter().any(|words| is_under(words) && words.text.contains("does not exist")));
}

#[test]
fn a_notebook_keeps_its_width_and_runs_on_shift_and_enter() {
    let cells = [json!({ "cell_type": "code", "source": "1 + 1", "outputs": [] })];
    let (mut window, _folder) = opened(&[("sum.ipynb", &json!({ "cells": cells }).to_string())]);
    let before = window.find("Options");
    window.fill("Cell 1", "2 + 3");
    window.chord(egui::Modifiers::SHIFT, Key::Enter);
    assert_eq!((&*window.text_of("Printed by cell 1"), window.find("Options")), ("5\n", before));
}

#[test]
fn a_lab_is_started_from_the_window_and_found_again_with_its_work() {
    let (mut window, folder) = opened(&[("job.py", "print(1)")]);
    let (lab, template) = (folder.path().join("mine"), templates().into_iter().find(|it| it.name == "labs/word-count"));
    let title = template.unwrap().title().unwrap();
    let start = |window: &mut Window, folder: &Path| {
        window.choose("Open", "Labs");
        window.click(&title);
        window.fill("File name", &folder.to_string_lossy());
        window.click("Open the lab");
    };
    start(&mut window, folder.path());
    assert!(window.says("holds no lab"));
    window.click("Cancel");
    start(&mut window, &lab);
    assert!(window.says("Check") && window.says("Task"));

    let own = Path::new(folder.path().file_name().unwrap()).join("job.py");
    window.choose("Open", &own.to_string_lossy());
    assert!(window.is_titled("job.py") && !window.says("Task"));
    fs::write(lab.join("job.py"), "print('my work')").unwrap();
    start(&mut window, &lab);
    assert_eq!(window.text_of("Printed"), "my work\n");
}
