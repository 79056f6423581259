use crate::support::{PAGERANK, Workdir};

#[test]
fn render_writes_the_kind_of_picture_that_the_name_asks_for() {
    let dir = Workdir::with("s.toml", PAGERANK);
    for (name, start) in [("p.png", &b"\x89PNG"[..]), ("p.svg", b"<svg"), ("p.gif", b"GIF89a")] {
        let until = if name == "p.gif" { "--until start" } else { "" };
        dir.succeeds(&format!("render s.toml --out {name} --size 320x180 --at start {until}"));
        assert!(std::fs::read(dir.path(name)).unwrap().starts_with(start), "{name}");
    }
}

#[test]
fn a_trace_gives_the_picture_that_its_scenario_gives() {
    let dir = Workdir::with("s.toml", PAGERANK);
    dir.succeeds("run s.toml --fault crash:1@50% --trace t.rddtrace");
    dir.succeeds("render s.toml --fault crash:1@50% --view timeline --at recovery --out a.svg");
    dir.succeeds("render t.rddtrace --view timeline --at recovery --out b.svg");
    dir.succeeds("render t.rddtrace --view timeline --at start --out c.svg");
    assert!(dir.read("a.svg") == dir.read("b.svg") && dir.read("b.svg") != dir.read("c.svg"));
}

#[test]
fn a_moment_or_a_selection_that_is_not_there_exits_2_and_writes_nothing() {
    let dir = Workdir::with("s.toml", PAGERANK);
    dir.run("render s.toml --out p.png --at 'iteration 9'").exits(2).says("never comes");
    dir.run("render s.toml --out p.png --select rdd:lynx").exits(2).says("links");
    dir.run("render s.toml --out p.png --run 3").exits(2);
    assert_eq!(dir.files(), ["s.toml"]);
}
