//! Points in standard units, so that a workload's result does not depend on the units of a file's columns.

/// Each coordinate's mean and standard deviation.
#[derive(Clone, Debug)]
pub struct Ruler(Vec<(f64, f64)>);

impl Ruler {
    /// From a sample of at least one point.
    pub fn of<'a>(points: impl Iterator<Item = &'a [f64]>) -> Self {
        let points = Vec::from_iter(points);
        let scale = |axis: usize| {
            let values = || points.iter().map(|point| point[axis]);
            let mean = values().sum::<f64>() / points.len() as f64;
            let variance = values().map(|value| (value - mean) * (value - mean)).sum::<f64>() / points.len() as f64;
            // Rounding gives a constant column a trace of spread.
            let varies = values().any(|value| value != points[0][axis]) && variance > 0.0;
            (mean, if varies { variance.sqrt() } else { 1.0 })
        };
        Self((0..points[0].len()).map(scale).collect())
    }

    pub fn standard(&self, point: &[f64]) -> Vec<f64> {
        point.iter().zip(&self.0).map(|(value, (mean, deviation))| (value - mean) / deviation).collect()
    }

    /// A linear model of standard points, as the same model of the points as they were written.
    pub fn as_written(&self, intercept: f64, weights: &[f64]) -> (f64, Vec<f64>) {
        let weights = Vec::from_iter(weights.iter().zip(&self.0).map(|(weight, (_, deviation))| weight / deviation));
        let offset: f64 = weights.iter().zip(&self.0).map(|(weight, (mean, _))| weight * mean).sum();
        (intercept - offset, weights)
    }
}
