//! Gives each RDD a column and a row, so that data flows left to right and no two stages overlap.
//!
//! Places depend on the whole trace and never on the moment, so nothing jumps as the graph grows.

use super::graph::Graph;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(super) struct Place {
    pub column: usize,
    pub row: usize,
    pub region: usize,
}

/// The RDDs that first ran in one stage.
#[derive(Clone, Default)]
struct Region {
    items: Vec<usize>,
    column: usize,
    row: usize,
    columns: usize,
    rows: usize,
}

impl Region {
    fn overlaps(&self, other: &Self) -> bool {
        let meet = |a: usize, long_a: usize, b: usize, long_b: usize| a < b + long_b && b < a + long_a;
        meet(self.column, self.columns, other.column, other.columns) && meet(self.row, self.rows, other.row, other.rows)
    }
}

pub(super) fn places(graph: &Graph, most_rows: usize) -> Vec<Place> {
    let mut places = vec![Place::default(); graph.items.len()];
    let mut regions = regions(graph);
    for (index, region) in regions.iter_mut().enumerate() {
        region.items.iter().for_each(|&item| places[item].region = index);
        arrange(graph, region, &mut places, most_rows);
    }
    let forward = graph.links.iter().filter(|link| !link.returns);
    let feeds: Vec<_> = forward.map(|link| (places[link.from].region, places[link.to].region)).collect();

    for index in 0..regions.len() {
        let (placed, rest) = regions.split_at_mut(index);
        let parents = feeds.iter().filter(|&&(from, to)| to == index && from < index).map(|&(from, _)| &placed[from]);
        let region = &mut rest[0];
        region.column = parents.map(|parent| parent.column + parent.columns).max().unwrap_or(0);
        while let Some(blocker) = placed.iter().find(|other| other.overlaps(region)) {
            region.row = blocker.row + blocker.rows;
            if region.row + region.rows > most_rows {
                let skip = if most_rows == 1 { blocker.column + blocker.columns } else { region.column + 1 };
                (region.column, region.row) = (skip, 0);
            }
        }
    }
    // A short branch moves up to the stage that it feeds.
    for index in (0..regions.len()).rev() {
        let children = feeds.iter().filter(|&&(from, to)| from == index && to > index);
        let Some(limit) = children.map(|&(_, to)| regions[to].column).min() else { continue };
        let moved = Region { column: limit.saturating_sub(regions[index].columns), ..regions[index].clone() };
        if !regions.iter().enumerate().any(|(other, region)| other != index && region.overlaps(&moved)) {
            regions[index] = moved;
        }
    }
    for place in &mut places {
        place.column += regions[place.region].column;
        place.row += regions[place.region].row;
    }
    places
}

fn regions(graph: &Graph) -> Vec<Region> {
    // An RDD that no stage holds comes after all that one does, in a region of its own.
    let key = |&item: &usize| graph.items[item].home.map(|home| (home, graph.items[item].cuts)).ok_or(item);
    let mut order: Vec<_> = (0..graph.items.len()).collect();
    order.sort_by_key(key);
    order.chunk_by(|a, b| key(a) == key(b)).map(|items| Region { items: items.to_vec(), ..Region::default() }).collect()
}

/// Places a region's RDDs within it: each just left of its first child, and level with it if there is room.
fn arrange(graph: &Graph, region: &mut Region, places: &mut [Place], most_rows: usize) {
    let children = |item: usize| {
        let links = graph.links.iter().filter(move |link| link.from == item && !link.returns);
        links.map(|link| link.to).filter(|child| region.items.contains(child))
    };
    for &item in region.items.iter().rev() {
        places[item].column = children(item).map(|child| places[child].column + 1).max().unwrap_or(0);
    }
    let mut order = region.items.clone();
    order.sort_by_key(|&item| places[item].column);
    for (done, &item) in order.iter().enumerate() {
        let level = children(item).map(|child| places[child].row).min().unwrap_or(0);
        let taken =
            |row| order[..done].iter().any(|&o| (places[o].column, places[o].row) == (places[item].column, row));
        places[item].row = (level..).find(|&row| !taken(row)).unwrap_or(level);
    }
    region.columns = region.items.iter().map(|&item| places[item].column + 1).max().unwrap_or(1);
    region.rows = region.items.iter().map(|&item| places[item].row + 1).max().unwrap_or(1);
    let flat = region.rows > most_rows;
    if flat {
        (region.columns, region.rows) = (region.items.len(), 1);
    }
    for (nth, &item) in region.items.iter().enumerate() {
        let place = &mut places[item];
        (place.column, place.row) = if flat { (nth, 0) } else { (region.columns - 1 - place.column, place.row) };
    }
}
