use std::{
    fs,
    path::{Path, PathBuf},
};

use egui::{Key, Modifiers, ViewportCommand, ViewportEvent, ViewportId};
use rddlab::{
    trace::file,
    ui::{Launch, Opened},
};

use super::Window;
use crate::lessons::*;

const PROGRAM: &str =
    "\u{feff}from pyspark import SparkContext\r\nsc = SparkContext()\r\nprint(sc.parallelize(range(8), 2).count())\r\n";

fn saved(name: &str, text: &str) -> (tempfile::TempDir, PathBuf) {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join(name);
    fs::write(&path, text).unwrap();
    (folder, path)
}

impl Window {
    fn kill_first_node(&mut self) {
        self.press(Key::N);
        self.press(Key::K);
    }

    fn name_file(&mut self, path: &Path, button: &str) {
        self.fill("File name", path.to_str().unwrap());
        self.click(button);
    }

    fn drop_file(&mut self, path: &Path) {
        #[derive(Debug)]
        struct Dropped(PathBuf);
        impl egui::DroppedFile for Dropped {
            fn path(&self) -> &Path {
                &self.0
            }
            fn bytes(&self) -> Result<Vec<u8>, String> {
                fs::read(&self.0).map_err(|error| error.to_string())
            }
        }
        self.0.input_mut().dropped_files.push(std::sync::Arc::new(Dropped(path.to_owned())));
        self.settle();
    }

    fn partitions(&self, run: usize) -> u32 {
        self.show().runs[run].rdds[0].info.partitions
    }
}

#[test]
fn a_run_broken_by_hand_is_saved_and_reopens_as_the_same_run() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("broken.toml");
    let mut window = Window::typed(PAGERANK, "40%");
    window.kill_first_node();
    let broken = window.show().runs[0].clone();
    window.chord(Modifiers::COMMAND, Key::S);
    window.name_file(&path.with_extension(""), "Save");

    window.click("Open");
    window.click("New blackboard DAG");
    assert!(window.draws("My DAG"), "saved work is left without a question");
    window.click("Open");
    window.name_file(&path, "Open the file");
    assert_eq!(window.show().runs[0].trace(), broken.trace());
    assert_eq!(broken.faults.len(), 1);
}

#[test]
fn a_built_in_scenario_opens_from_the_list() {
    let mut window = Window::typed(TOTALS, "start");
    window.chord(Modifiers::COMMAND, Key::O);
    window.click(&rddlab::scenario::built_in()[0].title());
    assert_eq!(window.labels(), ["lineage", "hadoop"]);
}

#[test]
fn a_file_that_cannot_be_opened_leaves_the_open_one_alone() {
    let (folder, path) = saved("totals.toml", TOTALS);
    let mut window = Window::open(&path);
    window.drop_file(&folder.path().join("total.toml"));
    assert!(window.says("did you mean") && window.draws("Totals"));
    window.press(Key::Escape);
    fs::write(folder.path().join("cut.rddtrace"), "{").unwrap();
    window.drop_file(&folder.path().join("cut.rddtrace"));
    assert!(window.says("cut.rddtrace") && window.draws("Totals"));
}

#[test]
fn neither_opening_nor_closing_drops_unsaved_work_without_asking() {
    let (_folder, path) = saved("totals.toml", TOTALS);
    let (_other_folder, other) = saved("other.toml", CROWDED);
    let mut window = Window::open(&path);
    window.kill_first_node();
    window.drop_file(&other);
    assert!(window.says("totals.toml has changes that are not saved."));
    window.click("Cancel");
    assert_eq!(window.show().runs[0].faults.len(), 1);

    window.0.input_mut().viewports.entry(ViewportId::ROOT).or_default().events.push(ViewportEvent::Close);
    window.0.step();
    let commands = |window: &Window| window.0.output().viewport_output[&ViewportId::ROOT].commands.clone();
    assert!(commands(&window).contains(&ViewportCommand::CancelClose));
    window.settle();
    window.press(Key::Escape);

    window.drop_file(&other);
    window.click("Save");
    assert!(fs::read_to_string(&path).unwrap().contains("[[fault]]"));
    assert_eq!(window.show().runs[0].rdds[0].name(), "old");
}

#[test]
fn a_file_saved_elsewhere_reruns_beside_the_previous_run() {
    let (_folder, path) = saved("totals.toml", TOTALS);
    let mut window = Window::open(&path);
    fs::write(&path, TOTALS.replace("partitions = 4", "partitions = 12")).unwrap();
    window.until(|window| window.show().runs.len() == 2);
    assert_eq!(window.labels(), ["after the edit", "before the edit"]);
    assert_eq!((window.partitions(0), window.partitions(1)), (12, 4));
}

#[test]
fn a_file_saved_elsewhere_does_not_replace_unsaved_edits_unasked() {
    let (_folder, path) = saved("totals.toml", TOTALS);
    let mut window = Window::open(&path);
    window.kill_first_node();
    fs::write(&path, TOTALS.replace("partitions = 4", "partitions = 12")).unwrap();
    window.until(|window| window.says("Changed on disk"));
    window.settle();
    assert_eq!((window.partitions(0), window.show().runs[0].faults.len()), (4, 1));
    window.click("Discard them and load the file");
    assert_eq!((window.partitions(0), window.show().runs[0].faults.len()), (12, 0));
}

#[test]
fn python_is_edited_run_and_saved_with_its_line_ends() {
    let (_folder, path) = saved("job.py", PROGRAM);
    let mut window = Window::open(&path);
    window.click("Edit");
    let typed = |text: &str| text.trim_start_matches('\u{feff}').replace('\r', "");
    window.fill("Program text", &typed(&PROGRAM.replace("count())", "count()")));
    assert!(window.says("The program has changed."), "half-written Python does not run by itself");
    window.chord(Modifiers::COMMAND, Key::Enter);
    assert!(window.says("SyntaxError") && window.says("Out of date") && window.partitions(0) == 2);

    let edited = PROGRAM.replace("8), 2", "8), 3");
    window.fill("Program text", &typed(&edited));
    window.chord(Modifiers::COMMAND, Key::Enter);
    assert_eq!((window.partitions(0), window.partitions(1)), (3, 2));
    assert_eq!(fs::read_to_string(&path).unwrap(), PROGRAM);
    window.chord(Modifiers::COMMAND, Key::S);
    assert_eq!(fs::read_to_string(&path).unwrap(), edited);
}

#[test]
fn editing_a_notebook_changes_nothing_but_that_cells_source() {
    let notebook = r##"{
 "metadata": {"z": 1.50, "source": ["a"]},
 "cells": [
  {"cell_type": "markdown", "source": "# Tötals"},
  {
   "cell_type": "code",
   "outputs": [{"output_type": "stream", "text": ["}]\u00e9"]}],
   "source": [
    "rdd = sc.range(8, numSlices=2)\n",
    "rdd.count()"
   ],
   "execution_count": 7
  }
 ]
}"##
    .replace('\n', "\r\n");
    let (_folder, path) = saved("lab.ipynb", &notebook);
    let mut window = Window::open(&path);
    window.click("Edit");
    window.fill("Cell 1", "rdd = sc.range(8, numSlices=3)\nrdd.count()  # \"ü\"");
    window.chord(Modifiers::COMMAND, Key::Enter);
    assert_eq!((window.partitions(0), window.partitions(1)), (3, 2));
    window.chord(Modifiers::COMMAND, Key::S);
    let edited = notebook.replace("numSlices=2", "numSlices=3").replace("count()", r#"count()  # \"ü\""#);
    assert_eq!(fs::read_to_string(&path).unwrap(), edited);
}

#[test]
fn a_new_python_program_runs_before_it_has_a_file() {
    let folder = tempfile::tempdir().unwrap();
    let mut window = Window::typed(TOTALS, "start");
    window.click("File");
    window.click("New Python program");
    assert_eq!(window.show().runs[0].jobs[0].info.action, "collect");
    window.click("Save");
    window.name_file(&folder.path().join("mine.py"), "Save");
    assert!(fs::read_to_string(folder.path().join("mine.py")).unwrap().contains("reduceByKey"));
    window.click("Run");
    assert_eq!(window.show().runs[0].run().unwrap().sources[0].name, "mine.py");
}

#[test]
fn a_trace_opens_without_its_program_and_cannot_be_broken() {
    let trace = show(TOTALS, &["crash:1@50%"]).runs[0].trace().clone();
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("old.rddtrace");
    file::save(&trace, &path).unwrap();
    let mut window = Window::launch(Launch::new(Opened::Traces(vec![show(CROWDED, &[]).runs[0].trace().clone()])));
    window.drop_file(&path);
    assert_eq!(window.show().runs[0].trace(), &trace);
    window.kill_first_node();
    assert!(window.says("A trace is a finished run."));

    window.click("Export");
    window.name_file(&path, "Write the file");
    window.click("Replace it");
    assert!(window.says("The runs come from this file."));
}

#[test]
fn export_writes_the_moment_on_screen_and_asks_before_replacing_a_file() {
    let (_folder, path) = saved("slide.svg", "old");
    let mut window = Window::typed(TOTALS, "beat 2");
    window.click("Export");
    window.name_file(&path, "Write the file");
    assert!(window.says("slide.svg exists already.") && fs::read_to_string(&path).unwrap() == "old");
    window.click("Replace it");
    assert!(fs::read_to_string(&path).unwrap().contains(&window.cue().caption) && window.says("Wrote "));
}

#[test]
fn the_editor_indents_with_spaces_however_fast_one_types() {
    let (_folder, path) = saved("job.py", "");
    let mut window = Window::open(&path);
    window.click("Edit");
    window.fill("Program text", "if True:");
    let key =
        |key| egui::Event::Key { key, physical_key: None, pressed: true, repeat: false, modifiers: Modifiers::NONE };
    let text = |text: &str| egui::Event::Text(text.into());
    let in_one_frame =
        [key(Key::Enter), text("if True:"), key(Key::Enter), text("pass"), key(Key::Enter), key(Key::Tab)];
    window.0.input_mut().events.extend(in_one_frame);
    window.settle();
    window.chord(Modifiers::COMMAND, Key::S);
    assert_eq!(fs::read_to_string(&path).unwrap(), "if True:\n    if True:\n        pass\n            ");
}
