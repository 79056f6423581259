//! The first ten minutes: from the first screen to a program of one's own, broken and compared, by clicks alone.

use egui_kittest::kittest::Queryable;
use rddlab::{
    scenario::{Draft, FIRST},
    scene::View,
    trace::Strategy,
    ui::{Launch, Opened},
};

use super::{
    Window,
    files::{PROGRAM, saved},
};

const MINE: &str = "from pyspark import SparkContext
sc = SparkContext()
sales = sc.parallelize([('tea', 2), ('jam', 5), ('tea', 4)], 3)
totals = sales.reduceByKey(lambda a, b: a + b)
print(sorted(totals.collect()))
";

fn first_screen() -> Window {
    Window::launch(Launch::new(Opened::Scenario(Draft::open(FIRST).unwrap())))
}

impl Window {
    fn go_to_the_end(&mut self) {
        let steps = &self.show().track.steps;
        self.click(&format!("Step {}: {}", steps.len(), steps[steps.len() - 1].name));
    }

    fn program_name(&self) -> &str {
        &self.show().runs[0].run().unwrap().sources[0].name
    }
}

#[test]
fn the_first_screen_becomes_ones_own_program_which_is_broken_and_compared_with_no_toml() {
    let mut window = first_screen();
    window.click("Code");
    window.find("pairs.reduceByKey(lambda a, b: a + b)");
    assert_eq!(window.program_name(), "src/workloads/three_lines.rs", "to look at the code needs no Python");

    window.fill("Program text", &MINE.replace("a + b", "a + c"));
    window.click("Run");
    let (line, error) = (window.find("totals = sales"), window.painted());
    let under = |words: &&super::drawn::Words| words.text.starts_with("NameError") && words.place.left() == line.left();
    assert!((0.0..12.0).contains(&(error.iter().find(under).unwrap().place.top() - line.bottom())));

    window.fill("Program text", MINE);
    window.click("Run");
    window.find("[('jam', 5), ('tea', 6)]");
    assert_eq!(window.labels(), ["lineage"], "a version that failed is not kept to compare with");

    window.click("Kill a node");
    window.go_to_the_end();
    window.click("Same under Hadoop");
    window.go_to_the_end();
    window.click("Compare the runs");
    assert!(window.show().runs.iter().all(|run| run.counts.at(run.latest()).recomputed > 0));
    assert!(window.paints("Lost to faults") && window.paints("Hadoop is slower"));
    assert!(!window.says("Scenario") && !window.paints("[cluster]"));

    window.choose("Faults", "Remove all faults");
    assert!(window.show().runs.iter().all(|run| run.faults.is_empty()));
}

#[test]
fn the_python_on_the_first_screen_gives_its_answer_and_undo_returns_to_it() {
    let mut window = first_screen();
    window.click("Code");
    let counts = ["bear 2", "car 3", "deer 2", "river 2"];
    assert!(counts.iter().all(|line| window.paints(line)));
    window.click("Run");
    assert!(window.program_name() == "untitled.py" && counts.iter().all(|line| window.paints(line)));
    window.fill("Program text", MINE);
    window.click("Undo");
    window.click("Undo");
    assert!(window.paints("deer bear river") && !window.paints("tea"));
    assert!(window.program_name() == "src/workloads/three_lines.rs" && !window.app().has_unsaved_work());
}

#[test]
fn an_edit_shows_the_new_run_alone_and_keeps_the_old_one_for_compare() {
    let (_folder, path) = saved("job.py", PROGRAM);
    let mut window = Window::launch(Launch::new(Opened::Scenario(Draft::open(&path).unwrap())));
    window.fill("Program text", &PROGRAM[3..].replace("8), 2", "8), 3"));
    window.click("Run");
    assert!(!window.paints("before the edit") && window.says("Kill a node"));
    window.click("Compare");
    window.find("before the edit");
}

#[test]
fn a_kill_is_no_unsaved_work_but_typing_is() {
    let mut window = first_screen();
    window.click("Kill a node");
    window.choose("Open", "New blackboard DAG");
    assert!(window.is_titled("My DAG"));
    window.fill("Scenario text", "workload = 'three-lines'");
    window.choose("Open", "Word count");
    assert!(window.says("has changes that are not saved"));
}

#[test]
fn a_crash_at_one_second_is_aimed_afresh_when_hadoop_is_ticked() {
    let mut window = first_screen();
    window.click("Kill a node");
    window.click("Compare");
    window.tick(Strategy::Hadoop);
    assert_eq!(window.app().framing().view, View::Compare);
    assert!(window.show().runs.iter().all(|run| run.counts.at(run.latest()).recomputed > 0));
    window.find("HDFS");
}

#[test]
fn dropped_data_is_named_as_the_program_must_name_it() {
    let (folder, path) = saved("job.py", PROGRAM);
    std::fs::write(folder.path().join("sales.csv"), "tea,2\n").unwrap();
    let mut window = first_screen();
    window.drop_file(&path);
    window.drop_file(&folder.path().join("sales.csv"));
    assert!(window.says("sc.textFile(\"sales.csv\")"));
}

#[test]
fn a_program_that_wants_arguments_points_to_their_box() {
    let (_folder, path) = saved("job.py", "import sys\nprint(sys.argv[1])\n");
    let mut window = Window::launch(Launch::new(Opened::Scenario(Draft::open(&path).unwrap())));
    assert!(window.find("Type its arguments").bottom() < window.find("for sys.argv").top());
    window.fill("Arguments", "hello");
    window.click("Run");
    assert!(window.paints("made no RDD") && !window.paints("--records"));
}

#[test]
fn compare_leads_to_the_end_where_the_costs_are() {
    let mut window = first_screen();
    window.click("Compare");
    window.click("Go to the end");
    window.find("Written to disk");
}

#[test]
fn the_output_is_hidden_only_when_asked_and_comes_back_as_high() {
    let mut window = first_screen();
    window.click("Code");
    let place = window.find("bear 2");
    window.click("Output");
    assert_eq!(window.find("bear 2"), place);
    window.click("Hide the results");
    assert!(!window.paints("bear 2"));
    window.click("Output");
    assert_eq!(window.find("bear 2"), place);
}

#[test]
fn one_more_node_is_one_click_and_a_checkpoint_that_never_came_says_so() {
    let mut window = first_screen();
    window.go_to_the_end();
    window.click("Kill a node");
    window.choose("More", "Set up the cluster");
    for nodes in 4..=7 {
        window.click("Nodes: more");
        let run = &window.show().runs[0];
        assert!(run.nodes.len() == nodes && run.counts.at(run.latest()).recomputed > 0, "the crash still costs");
    }
    window.click("Compare");
    window.tick(Strategy::Checkpoint);
    assert!(window.paints("No checkpoint"));
    let rail = window.0.get_by_role_and_label(egui::accesskit::Role::Slider, "Checkpoint every").rect();
    window.0.drag_at(rail.left_center());
    window.0.step();
    window.0.drop_at(rail.left_center());
    window.settle();
    assert!(window.show().runs[1].totals.checkpointed_blocks > 0 && !window.paints("No checkpoint"));
}

#[test]
fn a_program_that_fails_opens_on_its_error() {
    let (_folder, path) = saved("job.py", &MINE.replace("a + b", "a + c"));
    let window = Window::launch(Launch::new(Opened::Scenario(Draft::open(&path).unwrap())));
    assert!(window.draws("NameError") && window.cue().step + 1 == window.cue().count);
}

#[test]
fn the_lessons_are_one_click_from_the_first_screen() {
    let mut window = first_screen();
    window.click("Lessons");
    window.find("Clusters and MapReduce");
}

#[test]
fn the_same_under_hadoop_gives_both_times_at_once() {
    let under_hadoop = |tab| {
        let mut window = first_screen();
        window.click(tab);
        window.click("Kill a node");
        window.go_to_the_end();
        window.click("Same under Hadoop");
        window
    };
    let mut window = under_hadoop("Data");
    let [spark, hadoop] = [0, 1].map(|run| window.show().runs[run].end());
    assert!(window.says(&format!("Hadoop takes {hadoop}, and Spark (lineage) {spark}.")));
    for tab in ["Compare", "Data"] {
        window.click(tab);
        assert!(window.cue().step == 0 && window.cue().time.seconds() == 0.0, "{tab} stays at the first step");
    }
    let window = under_hadoop("Timeline");
    assert!(window.draws(&format!("done in {spark}")) && window.draws(&format!("done in {hadoop}")));
}

#[test]
fn a_program_with_an_error_is_not_crashed_as_well() {
    for mistake in ["a + c", "a + (b"] {
        let mut window = first_screen();
        window.click("Code");
        window.fill("Program text", &MINE.replace("a + b", mistake));
        window.click("Run");
        window.click("Kill a node");
        assert!(window.says("Mend its error first"));
        window.fill("Program text", MINE);
        window.click("Run");
        assert!(window.show().runs[0].faults.is_empty());
        window.click("Undo");
        assert!(window.says("The last change to the code is undone"));
    }
}

#[test]
fn a_crash_that_moves_to_another_node_says_why() {
    let mut window = first_screen();
    window.go_to_the_end();
    window.click("Kill a node");
    window.choose("More", "Set up the cluster");
    let struck = |window: &Window| window.show().runs[0].damage[0].node.unwrap();
    let moves = (0..5).filter(|_| {
        let before = struck(&window);
        window.click("Nodes: more");
        let has_moved = struck(&window) != before;
        assert_eq!(window.says(&format!("which is now Node {}", struck(&window))), has_moved);
        has_moved
    });
    assert!(moves.count() > 0);
}
