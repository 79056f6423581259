//! k-means by Lloyd's method: give each point to its nearest centre, and move each centre to its points' mean.

use super::{
    Args, Param, Workload,
    input::{self, Point},
};
use crate::api::{Context, Growth, Result, charge};

fn run(sc: &Context, args: &Args) -> Result<()> {
    let k = args.count("k");
    let input = input::points(sc, args, k)?;
    let points = input.rdd.named("points");
    if args.flag("cache") {
        points.cache();
    }
    let mut centres = far_apart(&input.head, k);
    let mut sizes = Vec::new();
    for _ in sc.iterations(args.count("iterations")) {
        let current = centres.clone();
        let nearest = points.map(move |point| (closest(&point, &current), (point.to_vec(), 1_u64))).named("nearest");
        let sums = nearest.reduce_by_key(add, k.min(points.num_partitions())).with_growth(Growth::Bounded);
        sizes = vec![0; centres.len()];
        for (index, (sum, count)) in sums.named("sums").collect()? {
            centres[index] = sum.iter().map(|total| total / count as f64).collect();
            sizes[index] = count;
        }
    }
    for (centre, size) in centres.iter().zip(sizes) {
        let coordinates: Vec<_> = centre.iter().map(|value| format!("{value:.3}")).collect();
        sc.print(format!("{size} points around {}", coordinates.join(" ")));
    }
    Ok(())
}

fn closest(point: &[f64], centres: &[Point]) -> usize {
    // For each coordinate of each centre: a subtraction, then a multiply and add.
    charge(2.0 * (centres.len() * point.len()) as f64);
    let distances = centres.iter().map(|centre| squared_distance(point, centre)).enumerate();
    distances.min_by(|a, b| a.1.total_cmp(&b.1)).map_or(0, |(index, _)| index)
}

fn add((mut sum, count): (Vec<f64>, u64), (other, more): (Vec<f64>, u64)) -> (Vec<f64>, u64) {
    charge(sum.len() as f64);
    sum.iter_mut().zip(other).for_each(|(total, value)| *total += value);
    (sum, count + more)
}

fn squared_distance(a: &[f64], b: &[f64]) -> f64 {
    a.iter().zip(b).map(|(a, b)| (a - b) * (a - b)).sum()
}

/// The first point, and then each time the one farthest from those chosen, until there are `k` or none differs.
fn far_apart(points: &[Point], k: u32) -> Vec<Point> {
    let (mut centres, mut gaps) = (Vec::new(), vec![f64::INFINITY; points.len()]);
    while centres.len() < k as usize
        && let Some(next) =
            (0..gaps.len()).rev().filter(|&at| gaps[at] > 0.0).max_by(|&a, &b| gaps[a].total_cmp(&gaps[b]))
    {
        centres.push(points[next].clone());
        gaps.iter_mut().zip(points).for_each(|(gap, point)| *gap = gap.min(squared_distance(point, &points[next])));
    }
    centres
}

pub const WORKLOAD: Workload = Workload {
    name: "k-means",
    summary: "Clustering of cached points: much arithmetic and a tiny shuffle",
    input: input::POINTS,
    params: &[
        Param::count("k", 4, [1, 900], "the number of centres"),
        Param::iterations(10),
        Param::flag("cache", true, "keep the points in memory"),
        Param::partitions(8),
        Param::rows(2_000),
        input::DIMENSIONS,
    ],
    source: &[source!("k_means.rs")],
    run,
};
