//! Small programs, and a way to run them on any cluster.

use rddlab::{
    api::{Context, Result},
    engine::{Engine, RunConfig},
    trace::{Fault, FaultKind, Moment, SourceFile, Strategy, Trace},
    units::{Bytes, NodeId},
};

pub struct Setup(pub RunConfig);

impl Setup {
    pub fn on(nodes: u32) -> Self {
        let source = SourceFile { name: file!().into(), text: include_str!("programs.rs").into() };
        let mut config = RunConfig { title: "A lesson".into(), sources: vec![source], ..RunConfig::default() };
        (config.settings.cluster.nodes, config.settings.cluster.cores) = (nodes, 2);
        Self(config)
    }

    pub fn strategy(mut self, strategy: Strategy) -> Self {
        self.0.strategy = strategy;
        self
    }

    pub fn fault(mut self, kind: FaultKind, node: u32, at: Moment) -> Self {
        self.0.faults.push(Fault { kind, node: NodeId(node), at });
        self
    }

    pub fn crash(self, node: u32, at: Moment) -> Self {
        self.fault(FaultKind::Crash { lasts: None }, node, at)
    }

    pub fn run(self, program: impl FnOnce(&Context) -> Result<()>) -> Trace {
        let sc = Context::new(Engine::new(self.0));
        let error = program(&sc).err();
        sc.finish(error)
    }
}

/// A loop with a shuffle in each round, over a cached RDD.
pub fn ranks(partitions: u32, rounds: u32) -> impl FnOnce(&Context) -> Result<()> {
    move |sc| {
        let pages = partitions * 4;
        let size = Bytes(50_000_000 * u64::from(partitions));
        let edges = sc.standing_for(size).generate(partitions, move |partition, _| {
            (0..8).map(move |nth| ((partition * 4 + nth) % pages, (partition * 7 + nth * 3) % pages))
        });
        let links = edges.named("edges").group_by_key(partitions).cache().named("links");
        let mut ranks = links.map_values(|_| 1.0).named("ranks");
        for _ in sc.iterations(rounds) {
            let joined = links.join(&ranks, partitions);
            let shares = joined.flat_map(|(_, (to, rank))| to.into_iter().map(move |page| (page, rank / 2.0)));
            ranks = shares.named("shares").reduce_by_key(|a, b| a + b, partitions).named("ranks");
        }
        sc.print(ranks.count()?);
        Ok(())
    }
}

/// A job in each round, over a cached RDD.
pub fn scans(partitions: u32, rounds: u32) -> impl FnOnce(&Context) -> Result<()> {
    move |sc| {
        let size = Bytes(100_000_000 * u64::from(partitions));
        let input = sc.standing_for(size).generate(partitions, |partition, _| [partition, partition + 1]);
        let points = input.named("input").map(|n| n * 2).cache().named("points");
        for round in sc.iterations(rounds) {
            sc.print(points.map(move |n| n + round).count()?);
        }
        Ok(())
    }
}

/// The paper's Figure 5: three stages that meet in a join.
pub fn branches(sc: &Context) -> Result<()> {
    let pairs = |name, partitions| sc.parallelize((0..12u32).map(|n| (n % 6, n)), partitions).named(name);
    let b = pairs("A", 3).group_by_key(3).cache().named("B");
    let d = pairs("C", 2).map(|pair| pair).named("D");
    let f = d.union(&pairs("E", 2)).named("F");
    b.count()?;
    b.join(&f, 3).named("G").collect().map(drop)
}

/// Hundreds of steps in a row, with no loop to fold.
pub fn chain(sc: &Context) -> Result<()> {
    let last = (0..300).fold(sc.parallelize(0..8u32, 2), |rdd, step| rdd.map(|n| n + 1).named(&format!("step{step}")));
    last.count().map(drop)
}

/// Counts these words twice, under a name and with output that repeat the first of them.
pub fn words(words: &'static [&'static str]) -> impl FnOnce(&Context) -> Result<()> {
    move |sc| {
        let pairs = sc.parallelize(words.iter().cycle().take(24).map(|word| (word.to_string(), 1u32)), 3);
        let counts = pairs.named(words[0]).reduce_by_key(|a, b| a + b, 2).named("counts");
        sc.print(words[0]);
        counts.count()?;
        counts.count().map(drop)
    }
}
