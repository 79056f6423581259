//! The grid of a sweep, from a scenario's `[sweep]` table or from `--vary`.

use toml::Value;

use super::{
    Diagnostic, Place,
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
    pub(super) fn read(table: &Node, first_seed: u64) -> Result<Self, Diagnostic> {
        table.only("[sweep] key", keys::SWEEP)?;
        let mut lists: Vec<_> = table.read("vary", Node::leaves)?.unwrap_or_default();
        let seeds = table.read("seeds", |seeds| match seeds.item {
            Item::List(_) => Ok(seeds.clone()),
            _ => Ok(Node::new(
                &seeds.place,
                Item::List(counting(&seeds.place, first_seed as i64, seeds.whole(1..=MAX_SWEEP_RUNS)?)),
            )),
        })?;
        for (key, values) in [("strategy", table.get("strategies")), ("seed", seeds.as_ref())] {
            match values {
                Some(values) if lists.iter().all(|(varied, _)| varied != key) => lists.push((key.to_owned(), values)),
                Some(typed) if typed.place.file.is_none() => {
                    return Err(typed.place.error(format!("`{key}` is varied twice")).help("give its values once"));
                }
                _ => {}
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

/// A TOML list, or `a,b,c`, any of which may be a range such as `1..10` with both its ends.
pub(super) fn typed_values(place: &Place) -> Result<Node, Diagnostic> {
    if let list @ Node { item: Item::List(_), .. } = Node::loose(place) {
        return Ok(list);
    }
    let mut values = Vec::new();
    for piece in place.split_list() {
        let is_number =
            |text: &str| text.trim().trim_start_matches('-').starts_with(|first: char| first.is_ascii_digit());
        match piece.text().split_once("..").filter(|(first, last)| is_number(first) && is_number(last)) {
            Some((first, last)) => {
                let (Ok(first), Ok(last)) = (first.trim().parse::<i32>(), last.trim().parse::<i32>()) else {
                    return Err(piece.error("a range is of whole numbers, as in 1..20").help("list the values: a,b,c"));
                };
                let count = usize::try_from(i64::from(last) - i64::from(first) + 1).ok();
                let count = count.filter(|count| *count > 0 && values.len() + count <= MAX_SWEEP_RUNS);
                values.extend(counting(&piece, first.into(), count.ok_or_else(|| wrong_size(&piece))?));
            }
            None if piece.span.is_empty() => {
                return Err(piece.error("a value is missing here").help("write a,b,c without spaces, or in quotes"));
            }
            None => values.push(Node::loose(&piece)),
        }
    }
    Ok(Node::new(place, Item::List(values)))
}

/// As text, which any key takes: a number would be read back from `place`.
fn counting(place: &Place, first: i64, count: usize) -> Vec<Node> {
    let number = |step| Item::Scalar(first.saturating_add(step).to_string().into());
    (0..count as i64).map(|step| Node::new(place, number(step))).collect()
}

fn wrong_size(place: &Place) -> Diagnostic {
    place.error(format!("a sweep has from 1 to {MAX_SWEEP_RUNS} runs")).help("change how many values this gives")
}
