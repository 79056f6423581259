//! Sizes and rates. "GB" is 10^9 bytes; "GiB", and Spark's "g", are 2^30.

use std::{fmt, iter::Sum, ops, str::FromStr};

use serde::{Deserialize, Serialize};

use super::{
    SimSpan,
    text::{UnitError, quantity, three_digits},
};

/// A size, 64-bit on every target. Arithmetic saturates.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[serde(transparent)]
pub struct Bytes(pub u64);

/// Bytes a second.
#[derive(Clone, Copy, Debug, PartialEq, PartialOrd, Serialize, Deserialize)]
#[serde(transparent)]
pub struct Rate(pub f64);

impl Bytes {
    pub const ZERO: Self = Self(0);
    pub const MIB: Self = Self(1 << 20);

    pub fn as_f64(self) -> f64 {
        self.0 as f64
    }
}

impl ops::Add for Bytes {
    type Output = Self;
    fn add(self, other: Self) -> Self {
        Self(self.0.saturating_add(other.0))
    }
}

impl ops::Sub for Bytes {
    type Output = Self;
    fn sub(self, other: Self) -> Self {
        Self(self.0.saturating_sub(other.0))
    }
}

impl ops::AddAssign for Bytes {
    fn add_assign(&mut self, other: Self) {
        *self = *self + other;
    }
}

impl ops::SubAssign for Bytes {
    fn sub_assign(&mut self, other: Self) {
        *self = *self - other;
    }
}

impl ops::Mul<f64> for Bytes {
    type Output = Self;
    fn mul(self, factor: f64) -> Self {
        Self((self.as_f64() * factor).round() as u64)
    }
}

impl ops::Div<Rate> for Bytes {
    type Output = SimSpan;
    fn div(self, rate: Rate) -> SimSpan {
        SimSpan::from_seconds(self.as_f64() / rate.0)
    }
}

impl Sum for Bytes {
    fn sum<I: Iterator<Item = Self>>(sizes: I) -> Self {
        sizes.fold(Self::ZERO, |total, size| total + size)
    }
}

impl FromStr for Bytes {
    type Err = UnitError;
    fn from_str(text: &str) -> Result<Self, UnitError> {
        const UNITS: &[(&str, f64)] = &[
            ("b byte bytes", 1.0),
            ("kb", 1e3),
            ("mb", 1e6),
            ("gb", 1e9),
            ("tb", 1e12),
            ("pb", 1e15),
            ("kib k", 1024.0),
            ("mib m", (1u64 << 20) as f64),
            ("gib g", (1u64 << 30) as f64),
            ("tib t", (1u64 << 40) as f64),
        ];
        quantity(text, UNITS, "8 GB").map(|bytes| Self(bytes.round() as u64))
    }
}

impl FromStr for Rate {
    type Err = UnitError;
    fn from_str(text: &str) -> Result<Self, UnitError> {
        const UNITS: &[(&str, f64)] = &[
            ("b/s", 1.0),
            ("kb/s", 1e3),
            ("mb/s", 1e6),
            ("gb/s", 1e9),
            ("mib/s", (1u64 << 20) as f64),
            ("gib/s", (1u64 << 30) as f64),
            ("mbit/s mbps", 1e6 / 8.0),
            ("gbit/s gbps", 1e9 / 8.0),
        ];
        let example = "100 MB/s";
        match quantity(text, UNITS, example)? {
            rate if rate >= 1.0 => Ok(Self(rate)),
            _ => Err(UnitError { text: text.to_owned(), problem: "is under 1 B/s".into(), example }),
        }
    }
}

fn scaled(mut value: f64) -> String {
    let mut units = ["B", "kB", "MB", "GB", "TB", "PB"].as_slice();
    while value >= 999.5 && units.len() > 1 {
        value /= 1e3;
        units = &units[1..];
    }
    format!("{} {}", three_digits(value), units[0])
}

impl fmt::Display for Bytes {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(&scaled(self.as_f64()))
    }
}

impl fmt::Display for Rate {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(&format!("{}/s", scaled(self.0)))
    }
}
