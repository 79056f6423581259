//! The grid of a sweep, from a scenario's `[sweep]` table or from `--vary`.

use toml::Value;

use super::{
    Mistake, Place,
    change::Change,
    keys,
    tree::{Item, Node},
};

const MAX_SWEEP_RUNS: usize = 100_000;

#[derive(Clone, Debug, Default)]
pub struct Grid {
    /// The first is the plot's horizontal axis. Strategies and seeds come last.
    pub axes: Vec<Axis>,
    /// The field of the report to plot, and where it was asked for. The default is `seconds`.
    pub y: Option<(String, Place)>,
}

#[derive(Clone, Debug)]
pub struct Axis {
    pub key: String,
    /// As they were written.
    pub values: Vec<String>,
    pub(super) changes: Vec<Change>,
}

impl Grid {
    pub(super) fn read(table: &Node, first_seed: u64) -> Result<Self, Mistake> {
        table.only("[sweep] key", keys::SWEEP)?;
        let mut lists: Vec<_> = table.read("vary", Node::leaves)?.unwrap_or_default();
        let seeds = table.read("seeds", |seeds| match seeds.item {
            Item::List(_) => Ok(seeds.clone()),
            _ => Ok(counting(&seeds.place, first_seed as i64, seeds.whole(1..=MAX_SWEEP_RUNS)?)),
        })?;
        for (key, values) in [("strategy", table.get("strategies")), ("seed", seeds.as_ref())] {
            if let Some(values) = values.filter(|_| lists.iter().all(|(varied, _)| varied != key)) {
                lists.push((key.to_owned(), values));
            }
        }
        let (mut axes, mut runs) = (Vec::new(), 1);
        for (key, list) in lists {
            runs *= list.list().len();
            if !(1..=MAX_SWEEP_RUNS).contains(&runs) {
                return Err(wrong_size(&list.place));
            }
            let change = |value: &Node| Change::new(&key, Node { key: list.key.clone(), ..value.clone() });
            let changes = list.list().iter().map(change).collect::<Result<_, _>>()?;
            let written = |value: &Node| match value.value() {
                Value::String(text) => text,
                Value::Integer(number) => number.to_string(),
                _ => value.place.text().to_owned(),
            };
            axes.push(Axis { values: list.list().iter().map(written).collect(), changes, key });
        }
        Ok(Self { axes, y: table.read("y", |y| Ok((y.string()?, y.place.clone())))? })
    }

    pub fn runs(&self) -> usize {
        self.axes.iter().map(|axis| axis.values.len()).product()
    }

    /// The position on each axis of the run numbered `run`. The last axis changes fastest.
    pub fn cell(&self, mut run: usize) -> Vec<usize> {
        let mut cell = vec![0; self.axes.len()];
        for (position, axis) in cell.iter_mut().zip(&self.axes).rev() {
            (*position, run) = (run % axis.values.len(), run / axis.values.len());
        }
        cell
    }
}

/// `a,b,c`, a range such as `1..10` with both its ends, or a TOML list.
pub(super) fn typed_values(place: &Place) -> Result<Node, Mistake> {
    let ends = place.text().split_once("..").map(|(first, last)| (first.parse::<i32>(), last.parse::<i32>()));
    match (ends, Node::loose(place)) {
        (Some((Ok(first), Ok(last))), _) => match usize::try_from(i64::from(last) - i64::from(first) + 1) {
            Ok(count @ ..=MAX_SWEEP_RUNS) => Ok(counting(place, first.into(), count)),
            _ => Err(wrong_size(place)),
        },
        (_, list @ Node { item: Item::List(_), .. }) => Ok(list),
        _ => Ok(Node::new(place, Item::List(place.split_list().iter().map(Node::loose).collect()))),
    }
}

fn counting(place: &Place, first: i64, count: usize) -> Node {
    let numbers = (0..count as i64).map(|step| Node::new(place, Item::Scalar(first.saturating_add(step).into())));
    Node::new(place, Item::List(numbers.collect()))
}

fn wrong_size(place: &Place) -> Mistake {
    place.mistake(format!("a sweep has from 1 to {MAX_SWEEP_RUNS} runs")).help("change how many values this gives")
}
