//! Random programs over pairs of integers, and how they run on the engine.

use std::collections::VecDeque;

use rand::{RngExt, seq::IndexedRandom};
use rddlab::{
    api::{Auto, Context, Error, Growth, Order, Partitioner, Rdd, StorageLevel, charge},
    units::SimSpan,
};

use crate::{Random, plain};

pub type Pair = (i64, i64);

const MOST_RECORDS: usize = 60;

/// Datasets are numbered in the order that statements make them.
#[derive(Clone, Debug)]
pub enum Statement {
    Source {
        records: Vec<Pair>,
        partitions: u32,
        home: Home,
    },
    /// An operator, its dataset, a second one that it may use, and a partition count that it may use.
    Derive(Operator, usize, usize, u32),
    Act(Action, usize),
    /// Starts a `collect` or a `count` in one of a few pools, and goes on.
    Submit(Action, usize, u8),
    /// Waits for the oldest job that was submitted.
    Wait,
    Persist(usize, StorageLevel, i32),
    Unpersist(usize),
    Checkpoint(usize),
    LocalCheckpoint(usize),
    Sleep(f64),
}

#[derive(Clone, Copy, Debug)]
pub enum Home {
    Driver,
    Binary,
    Text,
    Nowhere,
}

macro_rules! listed {
    ($name:ident: $($variant:ident),*) => {
        #[derive(Clone, Copy, Debug, PartialEq)]
        pub enum $name { $($variant),* }

        impl $name {
            const ALL: &[Self] = &[$(Self::$variant),*];
        }
    };
}

listed!(Operator: Map, SlowMap, MapValues, Filter, FlatMap, Glom, Broadcast, Union, Cartesian, Zip, ZipWithIndex,
    SplitAndUnite, Coalesce, Repartition, PartitionBy, CustomPartitionBy, ReduceByKey, AggregateByKey, GroupByKey,
    Distinct, SortByKey, Cogroup, Join, LeftJoin, RightJoin, FullJoin, SubtractByKey, Subtract, Intersection);
listed!(Action: Collect, Count, Take, Top, Fold, TreeAggregate, Lookup, CountByKey, Accumulate, Save);

pub struct Program {
    pub statements: Vec<Statement>,
    /// How many records each of its sources' real ones stands for.
    pub weight: f64,
    /// The plain evaluation of each dataset, sorted.
    datasets: Vec<Vec<Pair>>,
}

impl Program {
    /// With `overlap`, jobs are also submitted without waiting.
    pub fn draw(random: &mut Random, overlap: bool) -> Self {
        let weight = *[1.0, 1e4, 3e5, 3e6].choose(random).unwrap();
        let mut program = Self { statements: Vec::new(), weight, datasets: Vec::new() };
        program.add(source(random));
        let fondness_for_caching = *[0.0, 0.0, 0.5].choose(random).unwrap();
        for _ in 0..random.random_range(2..14) {
            let newest = program.datasets.len() - 1;
            let any = random.random_range(0..=newest);
            let recent = if random.random_bool(0.75) { newest } else { random.random_range(0..=newest) };
            program.add(match random.random_range(0..100) {
                0..5 => source(random),
                5..55 => {
                    Statement::Derive(*Operator::ALL.choose(random).unwrap(), recent, any, random.random_range(1..5))
                }
                55..71 => Statement::Act(*Action::ALL.choose(random).unwrap(), recent),
                71..89 => {
                    let level = if random.random() { &StorageLevel::ALL[..1] } else { &StorageLevel::ALL[..] };
                    Statement::Persist(recent, *level.choose(random).unwrap(), random.random_range(-1..3) / 2)
                }
                89..91 => Statement::Unpersist(any),
                91..95 => Statement::Checkpoint(recent),
                95..97 => Statement::LocalCheckpoint(recent),
                _ => Statement::Sleep(random.random_range(0.0..20.0)),
            });
            while overlap && random.random_bool(0.4) {
                let (action, pool) =
                    (*[Action::Collect, Action::Count].choose(random).unwrap(), random.random_range(0..3));
                let dataset = if random.random_bool(0.7) { program.datasets.len() - 1 } else { any };
                program.add(match random.random_range(0..6) {
                    0 => Statement::Wait,
                    1 => Statement::Sleep(random.random_range(0.0..2.0)),
                    _ => Statement::Submit(action, dataset, pool),
                });
            }
            if random.random_bool(fondness_for_caching) {
                program.add(Statement::Persist(program.datasets.len() - 1, StorageLevel::MEMORY_ONLY, 0));
            }
        }
        program.add(Statement::Act(*Action::ALL.choose(random).unwrap(), program.datasets.len() - 1));
        program.add(Statement::Act(Action::Collect, program.datasets.len() - 1));
        program
    }

    /// Leaves out a statement whose dataset would be large.
    fn add(&mut self, statement: Statement) {
        let mut made = match &statement {
            Statement::Source { records, .. } => Some(records.clone()),
            &Statement::Derive(operator, a, b, _) => {
                Some(plain::derive(operator, &self.datasets[a], &self.datasets[b]))
            }
            _ => None,
        };
        if made.as_ref().is_none_or(|records| records.len() <= MOST_RECORDS) {
            made.iter_mut().for_each(|records| records.sort_unstable());
            self.datasets.extend(made);
            self.statements.push(statement);
        }
    }

    /// Fails on a wrong answer. After a failed action it goes on, as a program that catches the error would.
    pub fn run(&self, sc: &Context) -> Result<(), String> {
        let mut rdds: Vec<Option<Rdd<Pair>>> = Vec::new();
        let mut iterations = sc.iterations(u32::MAX);
        let mut futures = VecDeque::<(usize, Action, usize, Future)>::new();
        let judge = |line, action, dataset: usize, answer: Result<Vec<Pair>, Error>| match answer {
            Ok(answer) if plain::accepts(action, &self.datasets[dataset], &answer) => Ok(()),
            Ok(answer) => Err(format!("statement {line}, {action:?}, wrongly gives {answer:?}")),
            Err(Error::Job(_)) => Ok(()),
            Err(error) => Err(format!("statement {line} is refused: {error}")),
        };
        for (line, statement) in self.statements.iter().enumerate() {
            // What no later statement uses is let go of, so that freeing too much gives a wrong answer.
            for (dataset, rdd) in rdds.iter_mut().enumerate() {
                rdd.take_if(|_| !self.statements[line..].iter().any(|later| later.uses(dataset)));
            }
            let rdd = |dataset: usize| rdds[dataset].clone().unwrap();
            match *statement {
                Statement::Source { ref records, partitions, home } => {
                    rdds.push(Some(load(sc, records, partitions, home, self.weight)));
                }
                Statement::Derive(operator, a, b, partitions) => match derive(operator, &rdd(a), &rdd(b), partitions) {
                    Ok(rdd) => rdds.push(Some(rdd)),
                    Err(Error::Job(_)) => break,
                    Err(error) => return Err(format!("statement {line} is refused: {error}")),
                },
                Statement::Act(action, a) => {
                    judge(line, action, a, act(action, &rdd(a)))?;
                    iterations.next();
                }
                Statement::Submit(action, a, pool) => {
                    sc.set_pool(&pool.to_string());
                    futures.push_back((line, action, a, submit(action, &rdd(a))));
                }
                Statement::Wait => {
                    futures.pop_front().map_or(Ok(()), |(line, action, a, future)| judge(line, action, a, future()))?
                }
                Statement::Persist(a, level, priority) if rdd(a).storage_level().is_none() => {
                    rdd(a).persist(level).with_priority(priority);
                }
                Statement::Persist(..) => {}
                Statement::Unpersist(a) => drop(rdd(a).unpersist()),
                Statement::Checkpoint(a) => drop(rdd(a).checkpoint()),
                Statement::LocalCheckpoint(a) => drop(rdd(a).local_checkpoint()),
                Statement::Sleep(seconds) => sc.sleep(SimSpan::from_seconds(seconds)),
            }
        }
        futures.into_iter().try_for_each(|(line, action, a, future)| judge(line, action, a, future()))
    }
}

impl Statement {
    fn uses(&self, dataset: usize) -> bool {
        match *self {
            Self::Derive(_, a, b, _) => dataset == a || dataset == b,
            Self::Act(_, a) | Self::Submit(_, a, _) | Self::Persist(a, ..) => dataset == a,
            Self::Unpersist(a) | Self::Checkpoint(a) | Self::LocalCheckpoint(a) => dataset == a,
            Self::Source { .. } | Self::Wait | Self::Sleep(_) => false,
        }
    }
}

type Future = Box<dyn FnOnce() -> Result<Vec<Pair>, Error>>;

fn submit(action: Action, rdd: &Rdd<Pair>) -> Future {
    if action == Action::Collect {
        let future = rdd.collect_async();
        return Box::new(|| future?.get());
    }
    let future = rdd.count_async();
    Box::new(|| Ok(vec![(0, future?.get()? as i64)]))
}

fn source(random: &mut Random) -> Statement {
    let (home, count) = match random.random_range(0..50) {
        0 => (Home::Nowhere, 0),
        home => ([Home::Driver, Home::Binary, Home::Text][home % 3], random.random_range(0..20)),
    };
    let records = (0..count).map(|_| (random.random_range(0..8), random.random_range(0..5))).collect();
    Statement::Source { records, partitions: random.random_range(1..6), home }
}

fn load(sc: &Context, records: &[Pair], partitions: u32, home: Home, weight: f64) -> Rdd<Pair> {
    let slice = |partition: u32| records.iter().copied().skip(partition as usize).step_by(partitions as usize);
    let line = |(key, value)| format!("{key} {value}\n");
    match home {
        Home::Nowhere => sc.empty_rdd(),
        Home::Driver => sc.weighted(weight).parallelize(records.to_vec(), partitions),
        Home::Binary => sc.weighted(weight).generate(partitions, |partition, _| slice(partition)),
        Home::Text => {
            let lines =
                sc.weighted(weight).generate_text(partitions, |partition, _| slice(partition).map(line).collect());
            lines.map(|line| line.split_once(' ').map(|(k, v)| (k.parse().unwrap(), v.parse().unwrap())).unwrap())
        }
    }
}

fn derive(operator: Operator, a: &Rdd<Pair>, b: &Rdd<Pair>, n: u32) -> Result<Rdd<Pair>, Error> {
    use {Operator::*, plain::*};
    let sc = a.context();
    // Half the time the partitioner is Spark's default, which keeps co-partitioned parents narrow.
    macro_rules! either {
        ($method:ident($($argument:expr),*)) => {
            if n % 2 == 0 { a.$method($($argument,)* Auto) } else { a.$method($($argument,)* n) }
        };
    }
    Ok(match operator {
        Map => a.map(rekey),
        SlowMap => a.inspect(|pair| charge(if pair.0 == 1 { 2e3 } else { 50.0 })),
        MapValues => a.map_values(|value| mix(value, 1)),
        Filter => a.filter(is_kept),
        FlatMap => a.flat_map(spread),
        Glom => a.glom().flat_map(|partition| partition),
        Broadcast => {
            let table = sc.broadcast(TABLE.to_vec());
            a.map_values(move |value| table.value()[value as usize % TABLE.len()])
        }
        Union => a.union(b),
        Cartesian => a.cartesian(&sc.parallelize([0, 1], 2)).map(|((key, value), side)| (key, mix(value, side))),
        Zip => a.zip(&a.map(rekey)).map(|(left, right)| (left.0, mix(left.1, right.0))),
        ZipWithIndex => a.zip_with_index()?.map(|(_, index)| (index as i64 % 8, index as i64)),
        SplitAndUnite => sc.union(&a.random_split(&[1.0, 2.0])),
        Coalesce => a.coalesce(n),
        Repartition => a.repartition(n),
        PartitionBy => a.partition_by(n),
        CustomPartitionBy => a.partition_by(Partitioner::custom(n, move |key: &i64| (*key as u32 / 3) % n)),
        ReduceByKey => either!(reduce_by_key(|a, b| a + b)),
        AggregateByKey => either!(aggregate_by_key(0, |count, _| count + 1, |a, b| a + b)).with_growth(Growth::Bounded),
        GroupByKey => either!(group_by_key()).with_growth(Growth::Swells).map_values(|values| values.iter().sum()),
        Distinct => either!(distinct()),
        SortByKey => a.sort_by_key(Order::Ascending, n)?,
        Cogroup => either!(cogroup(b)).map_values(|(left, right)| mix(left.iter().sum(), right.len() as i64)),
        Join => either!(join(b)).map_values(|(left, right)| mix(left, right)),
        LeftJoin => either!(left_outer_join(b)).map_values(|(left, right)| mix_outer(Some(left), right)),
        RightJoin => either!(right_outer_join(b)).map_values(|(left, right)| mix_outer(left, Some(right))),
        FullJoin => either!(full_outer_join(b)).map_values(|(left, right)| mix_outer(left, right)),
        SubtractByKey => either!(subtract_by_key(&b.filter(is_kept))),
        Subtract => either!(subtract(&b.filter(is_kept))),
        Intersection => either!(intersection(b)),
    })
}

fn act(action: Action, rdd: &Rdd<Pair>) -> Result<Vec<Pair>, Error> {
    let add = |a: Pair, b: Pair| (a.0 + b.0, a.1 + b.1);
    Ok(match action {
        Action::Collect => rdd.collect()?,
        Action::Count => vec![(0, rdd.count()? as i64)],
        Action::Take => rdd.take(plain::FEW)?,
        Action::Top => rdd.top(plain::FEW, |pair| *pair)?,
        Action::Fold => vec![rdd.fold((0, 0), add)?],
        Action::TreeAggregate => vec![rdd.tree_aggregate((0, 0), add, add, 2)?],
        Action::Lookup => rdd.lookup(1)?.into_iter().map(|value| (1, value)).collect(),
        Action::CountByKey => rdd.count_by_key()?.into_iter().map(|(key, count)| (key, count as i64)).collect(),
        Action::Accumulate => {
            let calls = rdd.context().counter();
            let tally = calls.clone();
            rdd.for_each(move |_| tally.add(1))?;
            vec![(0, calls.value())]
        }
        Action::Save => rdd.save().map(|()| Vec::new())?,
    })
}
