//! Runs a blackboard DAG through the Rust API, on key-value records whose values are only a size.

use std::fmt;

use super::{Action, Blackboard, Call, DEFAULT_PARTITIONS, Operator, Step};
use crate::{
    api::{Context, Order, Partitioner, Partitioning, Rdd, Record, Result},
    trace::CallSite,
    units::Bytes,
};

const DEFAULT_SIZE: Bytes = Bytes(1_000_000_000);
/// Every source has the same keys, each in this many records, two to a partition so that a combiner has work.
const RECORDS_A_KEY: u32 = 4;
const KEY_BYTES: f64 = 4.0;
const SOURCE_VALUE_BYTES: u32 = 996;

#[derive(Clone, Copy)]
struct Value {
    id: u32,
    bytes: u32,
}

type Pairs = Rdd<(u32, Value)>;

impl fmt::Debug for Value {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "v{}", self.id)
    }
}

impl Record for Value {
    fn encode(&self, out: &mut impl FnMut(&[u8])) {
        static PADDING: [u8; Value::MOST_BYTES as usize] = [0; Value::MOST_BYTES as usize];
        out(&self.id.to_le_bytes());
        out(&PADDING[size_of::<u32>()..self.bytes as usize]);
    }
}

impl Value {
    const MOST_BYTES: u32 = 1 << 18;

    fn sized(self, bytes: f64) -> Self {
        Self { bytes: (bytes.round() as u32).clamp(size_of::<u32>() as u32, Self::MOST_BYTES), ..self }
    }

    /// So that its record, key included, is `factor` times as large.
    fn scaled(self, factor: f64) -> Self {
        self.sized((f64::from(self.bytes) + KEY_BYTES) * factor - KEY_BYTES)
    }

    /// One value for many. It does not depend on their order.
    fn merged(values: impl IntoIterator<Item = Self>) -> Self {
        let merge = |a: Self, b: Self| Self { id: a.id.min(b.id), ..a.sized(f64::from(a.bytes + b.bytes)) };
        values.into_iter().reduce(merge).unwrap_or(Self { id: 0, bytes: 0 }.sized(0.0))
    }

    fn least(self, other: Self) -> Self {
        if (self.id, self.bytes) <= (other.id, other.bytes) { self } else { other }
    }

    /// From 0 to 1, spread evenly over consecutive ids, and in another way for each `salt`.
    fn lot(self, salt: usize) -> f64 {
        (f64::from(self.id) * (2.0 + salt as f64 * 4.0).sqrt()).fract()
    }
}

/// A count of partitions, or else the one that Spark would choose.
struct Asked(Option<u32>);

impl Partitioning<u32> for Asked {
    fn partitioner(self) -> Option<Partitioner<u32>> {
        self.0.map(Partitioner::hash)
    }
}

/// An RDD, and roughly what it holds.
#[derive(Clone)]
struct Drawn {
    rdd: Pairs,
    bytes: f64,
    records_a_key: f64,
}

impl Blackboard {
    pub fn run(&self, sc: &Context) -> Result<()> {
        let widest = self.rdds.iter().filter_map(|step| step.partitions).max().unwrap_or(DEFAULT_PARTITIONS);
        let keys = (widest * 6).max(120);
        let file = std::sync::Arc::<str>::from(self.source.name.as_str());
        let site = |line| CallSite { file: file.clone(), line, iteration: None };
        let mut drawn = Vec::new();
        let mut calls = self.actions.iter().peekable();
        for step in &self.rdds {
            // An action runs where it stands in the text, or as soon after as its RDD exists.
            while let Some(call) = calls.next_if(|call| call.line < step.line && call.rdd < drawn.len()) {
                sc.at(site(call.line), || call.perform(&drawn))?;
            }
            let made =
                sc.at(site(step.line), || sc.operator(step.operator.0, || step.draw(sc, &file, &drawn, keys)))?;
            made.rdd.named(&step.name);
            step.level.map(|level| made.rdd.persist(level));
            step.checkpoint.then(|| made.rdd.checkpoint());
            drawn.push(made);
        }
        calls.try_for_each(|call| sc.at(site(call.line), || call.perform(&drawn)))
    }
}

impl Step {
    fn draw(&self, sc: &Context, file: &str, earlier: &[Drawn], keys: u32) -> Result<Drawn> {
        let parents: Vec<_> = self.parents.iter().map(|&parent| &earlier[parent]).collect();
        let Some(first) = parents.first() else { return Ok(self.source(sc, keys)) };
        let parent = &first.rdd;
        let last = &parents[parents.len() - 1].rdd;
        let bytes: f64 = parents.iter().map(|parent| parent.bytes).sum();
        let factor = self.size.map(|size| size.as_f64() / bytes);
        let scale = factor.unwrap_or(1.0);
        let count = self.partitions.unwrap_or(parent.num_partitions());
        let asked = Asked(self.partitions);
        let salt = earlier.len();
        let same = |rdd| Drawn { rdd, bytes, records_a_key: first.records_a_key };
        let scaled = |rdd| Ok(Drawn { bytes: bytes * scale, ..same(rdd) });
        let grouped = |rdd| Drawn { records_a_key: 1.0, ..same(rdd) };

        let natural = match self.operator.1 {
            Operator::File | Operator::Parallelize => unreachable!("a source has no parents"),
            Operator::Map => return scaled(parent.map(move |(key, value)| ((key + 1) % keys, value.scaled(scale)))),
            Operator::MapValues => return scaled(parent.map_values(move |value| value.scaled(scale))),
            Operator::FlatMap => {
                // A chain of them must not double the real records for ever.
                let pieces = if first.records_a_key < 32.0 { 2 } else { 1 };
                let rdd = parent.flat_map(move |(key, value): (u32, Value)| {
                    let piece = value.scaled(scale / f64::from(pieces));
                    (0..pieces)
                        .map(move |n| (key, Value { id: value.id.wrapping_mul(pieces).wrapping_add(n), ..piece }))
                });
                return Ok(Drawn { rdd, bytes: bytes * scale, records_a_key: first.records_a_key * f64::from(pieces) });
            }
            // The parent's size is itself rough.
            Operator::Filter if scale > 1.01 => {
                let (line, name, held) = (self.line, &self.name, Bytes(bytes as u64));
                let cause =
                    format!("{file}:{line}: `{name}` only drops records, so it cannot exceed its parent's {held}");
                return Err(format!("{cause}\nhelp: lower its size, or use flatMap").into());
            }
            Operator::Filter => {
                let share = factor.unwrap_or(0.5).min(1.0);
                let rdd = parent.filter(move |(_, value)| value.lot(salt) < share);
                return Ok(Drawn { rdd, bytes: bytes * share, records_a_key: (first.records_a_key * share).max(1.0) });
            }
            Operator::Union => {
                let rdds: Vec<_> = parents.iter().map(|parent| parent.rdd.clone()).collect();
                Drawn { rdd: sc.union(&rdds), bytes, records_a_key: parents.iter().map(|it| it.records_a_key).sum() }
            }
            Operator::Coalesce => same(parent.coalesce(count)),
            Operator::Repartition => same(parent.repartition(count)),
            Operator::PartitionBy => same(parent.partition_by(count)),
            Operator::SortByKey => same(parent.sort_by_key(Order::Ascending, count)?),
            Operator::GroupByKey => grouped(parent.group_by_key(asked).map_values(Value::merged)),
            Operator::ReduceByKey => {
                Drawn { bytes: bytes / first.records_a_key, ..grouped(parent.reduce_by_key(Value::least, asked)) }
            }
            Operator::Cogroup => {
                grouped(parent.cogroup(last, asked).map_values(|(left, right)| Value::merged([left, right].concat())))
            }
            // Each value on the left takes its share of the right's, so that a chain of joins does not multiply.
            Operator::Join => same(parent.cogroup(last, asked).flat_map_values(|(left, right)| {
                let extra = f64::from(Value::merged(right.iter().copied()).bytes) / left.len().max(1) as f64;
                let matched = left.into_iter().filter(move |_| !right.is_empty());
                matched.map(move |value| value.sized(f64::from(value.bytes) + extra))
            })),
        };
        let Some(size) = self.size else { return Ok(natural) };
        let scale = size.as_f64() / natural.bytes;
        Ok(Drawn { rdd: natural.rdd.map_values(move |value| value.scaled(scale)), bytes: size.as_f64(), ..natural })
    }

    fn source(&self, sc: &Context, keys: u32) -> Drawn {
        let (size, partitions) = (self.size.unwrap_or(DEFAULT_SIZE), self.partitions.unwrap_or(DEFAULT_PARTITIONS));
        let records = keys * RECORDS_A_KEY;
        let record = move |id: u32| (id / 2 % keys, Value { id, bytes: SOURCE_VALUE_BYTES });
        let start = |partition: u32| (u64::from(partition) * u64::from(records) / u64::from(partitions)) as u32;
        let rdd = match self.operator.1 {
            Operator::Parallelize => sc.standing_for(size).parallelize((0..records).map(record), partitions),
            _ => sc.standing_for(size).generate(partitions, |part, _| (start(part)..start(part + 1)).map(record)),
        };
        Drawn { rdd, bytes: size.as_f64(), records_a_key: RECORDS_A_KEY.into() }
    }
}

impl Call {
    fn perform(&self, drawn: &[Drawn]) -> Result<()> {
        let rdd = &drawn[self.rdd].rdd;
        let once = || match self.action {
            Action::Count => rdd.count().map(drop),
            Action::Collect => rdd.collect().map(drop),
            Action::First => rdd.context().operator("first", || rdd.take(1)).map(drop),
            Action::Reduce => rdd.fold((0, Value::merged([])), |a, b| (a.0.max(b.0), a.1.least(b.1))).map(drop),
            Action::Unpersist => {
                rdd.unpersist();
                Ok(())
            }
        };
        if self.times == 1 { once() } else { rdd.context().iterations(self.times).try_for_each(|_| once()) }
    }
}
