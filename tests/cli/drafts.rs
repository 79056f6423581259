use rddlab::{
    scenario::{Draft, FaultSpec, Override, Program, Scenario, Target, When},
    trace::{FaultKind, Moment},
    units::{JobId, NodeId, SimSpan, SimTime, StageId},
};

use crate::support::{PAGERANK, Workdir};

const COMMENTED: &str = r#"# For Tuesday's lecture.
workload = "pagerank"   # the paper's

[cluster]
# Small enough to read.
nodes   = 3  # or 4

[[fault]] # the surprise
node = 1
"#;

#[test]
fn edits_keep_the_authors_comments_and_layout() {
    let mut draft = Draft::typed(COMMENTED);
    draft.set("cluster.nodes", 6).unwrap();
    draft.set("cluster.memory", "2 GB").unwrap();
    draft.set("seed", 7).unwrap();
    let at = When::Exactly(Moment::Time(SimTime::from_seconds(1.5)));
    draft.add_fault(&FaultSpec { kind: FaultKind::DiskLoss, node: Target::Node(NodeId(5)), at }).unwrap();
    let wanted =
        COMMENTED.replace("3  # or 4\n", "6  # or 4\nmemory = \"2 GB\"\n").replace("paper's\n", "paper's\nseed = 7\n");
    assert_eq!(draft.text, wanted + "\n[[fault]]\nkind = \"disk-loss\"\nnode = 5\nat = \"1.5s\"\n");
}

#[test]
fn an_edit_means_what_the_same_flag_means_however_the_text_is_laid_out() {
    let layouts = [
        COMMENTED.to_owned(),
        COMMENTED.replace('\n', "\r\n"),
        COMMENTED.replace("[[fault]]", "[fault]"),
        "workload = 'pagerank'\ncluster.nodes = 3\nfault = [{ node = 1 }]".to_owned(),
        "workload = 'pagerank'\ncluster = { nodes = 3 }\nfault = { node = 1 }".to_owned(),
        "workload = 'pagerank'".to_owned(),
    ];
    let flags =
        ["cluster.cores=3", "fault.at=job 1", "fault=[]", "cluster.node.0.id=1", "params={top=3}", "title=a \"b\""];
    let flags = flags.map(|flag| Override::Set(flag.to_owned()));
    let meaning = |draft: &Draft| {
        let Scenario { title, program, settings, faults, .. } = Scenario::new(draft).unwrap();
        format!("{:?}", (title, program, settings, faults))
    };
    for text in layouts {
        for flag in flags.iter().chain([&Override::Fault("slow:2@1s,factor=2.5".to_owned())]) {
            let mut edited = Draft::typed(&text);
            edited.edit(flag.clone()).unwrap();
            assert_eq!(meaning(&edited), meaning(&Draft::typed(&text).with([flag.clone()])), "{}", edited.text);
        }
    }
}

#[test]
fn every_fault_is_read_back_exactly_as_it_was_added() {
    let odd = [
        FaultKind::ExecutorCrash { lasts: None },
        FaultKind::Slow { factor: 2.5, lasts: Some(SimSpan::from_nanos(1_000_000_001)) },
        FaultKind::DropBlock { rdd: Some("links, \"old\" @=".to_owned()), partition: Some(3) },
    ];
    let moments =
        [Moment::Time(SimTime::from_nanos(86_399_123_456_789)), Moment::Job(JobId(3)), Moment::Stage(StageId(4), 0.35)];
    let mut moments = moments.map(When::Exactly).into_iter().chain([When::Share(0.07)]).cycle();
    let mut draft = Draft::typed(PAGERANK);
    for (index, kind) in FaultKind::defaults().into_iter().chain(odd).enumerate() {
        let node = if kind.targets_a_node() { Target::Node(NodeId(2)) } else { Target::Busiest };
        let fault = FaultSpec { kind, node, at: moments.next().unwrap() };
        draft.add_fault(&fault).unwrap();
        assert_eq!(Scenario::new(&draft).unwrap().faults[index], fault);
    }
}

#[test]
fn an_edit_to_text_that_does_not_parse_changes_nothing() {
    let mut draft = Draft::typed("workload = ");
    assert!(draft.set("seed", 2).is_err());
    assert_eq!(draft, Draft::typed("workload = "));
}

#[test]
fn a_scenario_saved_in_another_folder_still_finds_its_files() {
    let dir = Workdir::with("old/s.toml", "workload = \"word-count\"\ninput.path = \"words.txt\"\n")
        .and("old/words.txt", "be be\n")
        .and("new/other.txt", "");
    let mut draft = Draft::open(dir.path("old/s.toml")).unwrap().with([Override::Strategy("hadoop".to_owned())]);
    draft.save(&dir.path("new/s.toml")).unwrap();
    assert_eq!(dir.succeeds("run new/s.toml").says("under hadoop").out, "be 2\n");
    assert_eq!(draft, Draft::open(dir.path("new/s.toml")).unwrap());
}

#[test]
fn a_saved_program_keeps_its_working_folder_and_is_never_overwritten() {
    let dir = Workdir::with("old/job.py", "pass\n").and("old/s.toml", "program = \"job.py\"\n");
    let mut draft = Draft::open(dir.path("old/s.toml")).unwrap();
    assert!(draft.save(&dir.path("old/job.py")).is_err());
    draft.save(&dir.path("s.toml")).unwrap();
    let Program::Python { file, job } = Scenario::open(dir.path("s.toml")).unwrap().program else { panic!("Python") };
    assert_eq!((file, job.folder), (dir.path("old/job.py"), dir.path("old")));
    assert_eq!(dir.read("old/job.py"), "pass\n");
}

#[test]
fn every_path_moves_with_a_scenario_however_it_is_written() {
    let text = r#"program = "job.py"
        compare = [{ name = "a.txt", set = { "input.path" = "a.txt" } }]
        sweep.vary = { input.path = ["a.txt"], "paths.hdfs:///in" = "a.txt" }
        grading.files = "a.txt"
        check = { name = "a.txt", expect.output.file = "a.txt" }"#;
    let dir = Workdir::with("old/s.toml", text).and("old/job.py", "").and("old/a.txt", "");
    let mut draft = Draft::open(dir.path("old/s.toml")).unwrap();
    draft.save(&dir.path("s.toml")).unwrap();
    let saved = draft.text.replace('\\', "/");
    assert_eq!((saved.matches("old/a.txt").count(), saved.matches("name = \"a.txt").count()), (5, 2), "{saved}");
}

#[test]
fn arguments_keep_their_white_space() {
    let (dir, args) = (Workdir::with("job.py", ""), [" ", "\t", " a ", ""].map(String::from));
    let typed = Override::List { key: "args".into(), values: args.to_vec() };
    let scenario = Scenario::new(&Draft::open(dir.path("job.py")).unwrap().with([typed])).unwrap();
    assert!(matches!(scenario.program, Program::Python { job, .. } if job.args == args));
}
