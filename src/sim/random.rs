//! Random draws named by stable ids, so that one extra event does not reshuffle the rest.

use std::hash::Hasher;

use rand::{SeedableRng, rngs::ChaCha8Rng};
use siphasher::sip::SipHasher13;

/// The name of a draw. The same name gives the same numbers on every machine.
#[derive(Clone, Copy, Debug)]
pub struct Key(SipHasher13);

impl Key {
    pub fn new(seed: u64, purpose: &str) -> Self {
        let mut hasher = SipHasher13::new_with_keys(seed, 0);
        hasher.write(purpose.as_bytes());
        Self(hasher)
    }

    #[must_use]
    pub fn with(mut self, id: impl Into<u64>) -> Self {
        self.0.write(&id.into().to_le_bytes());
        self
    }

    pub fn number(self) -> u64 {
        self.0.finish()
    }

    /// Above 0 and below 1.
    pub fn fraction(self) -> f64 {
        ((self.number() >> 12) as f64 + 0.5) / (1u64 << 52) as f64
    }

    pub fn generator(self) -> ChaCha8Rng {
        ChaCha8Rng::seed_from_u64(self.number())
    }
}
