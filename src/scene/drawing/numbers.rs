//! Numbers as the screen writes them, and round values for axes.

use crate::units::three_digits;
pub(in crate::scene) use crate::units::words::counted;

/// With commas: "1,000".
pub(in crate::scene) fn grouped(count: impl Into<u64>) -> String {
    let digits = count.into().to_string();
    let groups: Vec<_> = digits.as_bytes().rchunks(3).rev().map(String::from_utf8_lossy).collect();
    groups.join(",")
}

/// In at most five characters: "940", "12.4k", "3.1M".
pub(in crate::scene) fn brief(count: u64) -> String {
    let (mut value, mut suffixes) = (count as f64, ["", "k", "M", "G", "T", "P", "E"].as_slice());
    while value >= 999.5 {
        (value, suffixes) = (value / 1e3, &suffixes[1..]);
    }
    format!("{}{}", three_digits(value), suffixes[0])
}

/// The least of 1, 2 and 5 times a power of ten that cuts `span` into at most `most` steps.
pub(in crate::scene) fn round_step(span: f64, most: f64) -> f64 {
    let least = (span / most.max(1.0)).clamp(1e-12, 1e300);
    let power = libm::pow(10.0, libm::log10(least).floor());
    [1.0, 2.0, 5.0].map(|factor| factor * power).into_iter().find(|&step| step >= least).unwrap_or(10.0 * power)
}
