//! No text and no trace makes rddlab panic, hang or give a mistake without a place and a fix.
//!
//! Each case is drawn from its own seed. `RDDLAB_CASES` sets how many a test tries, and `RDDLAB_SEED` the first.

mod quantities;
mod scenarios;
mod traces;

use std::panic::{RefUnwindSafe, catch_unwind};

use rand::{RngExt, SeedableRng, rngs::ChaCha8Rng, seq::IndexedRandom};

type Random = ChaCha8Rng;

/// Runs every case, and then names those that failed. Returns the share for which `case` said that its input was
/// accepted, since a test whose inputs are all refused shows little.
fn fuzz(cases: u64, case: impl Fn(&mut Random) -> bool + RefUnwindSafe) -> f64 {
    let setting = |name, default| std::env::var(name).map_or(default, |text| text.parse().expect(name));
    let (first, cases) = (setting("RDDLAB_SEED", 0), setting("RDDLAB_CASES", cases));
    let (mut accepted, mut failed) = (0, Vec::new());
    for seed in first..first + cases {
        match catch_unwind(|| case(&mut Random::seed_from_u64(seed))) {
            Ok(taken) => accepted += u32::from(taken),
            Err(_) => failed.push(seed),
        }
    }
    assert!(failed.is_empty(), "repeat with RDDLAB_CASES=1 and RDDLAB_SEED one of {failed:?}");
    f64::from(accepted) / cases as f64
}

fn one_of<'a>(random: &mut Random, words: &'a str) -> &'a str {
    Vec::from_iter(words.split('|')).choose(random).unwrap()
}

/// Up to `most` of the words, which have bars between them, mixed with marks and numbers.
fn jumble(random: &mut Random, words: &str, most: usize) -> String {
    const MARKS: &str = " |.|,|:|@|=|%|*|<|>|-|_|/|\"|'|\\|[|]|{|}|\n|\r|\0|é|İ|🦀|\u{a0}|\u{feff}";
    let word = |_| {
        let list = *[words, words, MARKS, NUMBERS].choose(random).unwrap();
        one_of(random, list)
    };

    let mut drawn = Vec::from_iter((0..most).map(word));
    drawn.truncate(random.random_range(0..=most));
    drawn.concat()
}

const NUMBERS: &str =
    "0|1|2|3|7|100|-1|0.5|0.001|1e-9|1e6|1e9|1e18|1e308|1e999|inf|nan|4294967295|4294967296|9223372036854775807";
