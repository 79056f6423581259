//! Logistic regression by gradient descent: each iteration is one `map` and one `reduce` over the same points.

use super::{Args, Param, Workload, input};
use crate::api::{Context, Result, charge};

fn run(sc: &Context, args: &Args) -> Result<()> {
    let input = input::labelled_points(sc, args)?;
    let points = input.rdd.named("points");
    if args.flag("cache") {
        points.cache();
    }
    let ruler = input::Ruler::of(input.head.iter().map(|(_, point)| &point[..]));
    let mut weights = vec![0.0; input.head[0].1.len() + 1];
    for iteration in sc.iterations(args.count("iterations")) {
        let (current, ruler) = (weights.clone(), ruler.clone());
        let gradients = points.map(move |(label, point)| Sums::of(label, &ruler.standard(&point), &current));
        let sums = gradients.named("gradients").reduce(Sums::plus)?;
        for (weight, slope) in weights.iter_mut().zip(&sums.gradient) {
            *weight -= slope / sums.curvature;
        }
        let right = 100.0 * sums.right as f64 / sums.points as f64;
        sc.print(format!("iteration {iteration}: {right:.1}% classified correctly"));
    }
    let (intercept, weights) = ruler.as_written(weights[0], &weights[1..]);
    let shown: Vec<_> = weights.iter().map(|weight| format!("{weight:.4}")).collect();
    sc.print(format!("weights {}", shown.join(" ")));
    sc.print(format!("intercept {intercept:.4}"));
    Ok(())
}

#[derive(Clone, Debug)]
struct Sums {
    gradient: Vec<f64>,
    /// A bound on how fast the gradient can change. A step of its inverse never overshoots, at any scale of data.
    curvature: f64,
    right: u64,
    points: u64,
}
crate::record!(Sums { gradient, curvature, right, points });

impl Sums {
    fn of(label: f64, point: &[f64], weights: &[f64]) -> Self {
        // Three passes over the point, and about 20 steps for `exp` and the division.
        charge(3.0 * weights.len() as f64 + 20.0);
        let x = || [1.0].iter().chain(point);
        let margin = label * x().zip(weights).map(|(x, weight)| x * weight).sum::<f64>();
        let scale = label * (1.0 / (1.0 + libm::exp(-margin)) - 1.0);
        let curvature = x().map(|x| x * x).sum::<f64>() / 4.0;
        Self { gradient: x().map(|x| x * scale).collect(), curvature, right: (margin > 0.0).into(), points: 1 }
    }

    fn plus(mut self, other: Self) -> Self {
        charge(self.gradient.len() as f64);
        self.gradient.iter_mut().zip(other.gradient).for_each(|(sum, slope)| *sum += slope);
        self.curvature += other.curvature;
        Self { right: self.right + other.right, points: self.points + other.points, ..self }
    }
}

pub const WORKLOAD: Workload = Workload {
    name: "logistic-regression",
    summary: "Gradient descent over cached points, with no shuffle",
    input: input::LABELLED_POINTS,
    params: &[
        Param::iterations(10),
        Param::flag("cache", true, "keep the points in memory"),
        Param::partitions(8),
        Param::rows(2_000),
        input::DIMENSIONS,
        Param::flag("binary", false, "generate a binary file, which needs no parsing"),
    ],
    source: &[source!("logistic_regression.rs")],
    run,
};
