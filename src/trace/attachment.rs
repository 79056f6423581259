//! Text that travels inside a trace, and that only a later folder can read.

use std::{fmt, sync::Arc};

use serde::{Deserialize, Deserializer, Serialize, Serializer};

/// Leaves room for the rest of its line in a trace's file.
const MOST_BYTES: usize = 100_000_000;

/// It is written out only when it is needed, and is no part of what makes two traces equal.
#[derive(Clone)]
pub struct Attachment(Arc<dyn Fn() -> String + Send + Sync>);

impl Attachment {
    pub fn new(write: impl Fn() -> String + Send + Sync + 'static) -> Self {
        Self(Arc::new(write))
    }

    pub fn text(&self) -> String {
        (self.0)()
    }
}

impl Serialize for Attachment {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        Some(self.text()).filter(|text| text.len() <= MOST_BYTES).serialize(serializer)
    }
}

impl<'de> Deserialize<'de> for Attachment {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        String::deserialize(deserializer).map(|text| Self::new(move || text.clone()))
    }
}

impl PartialEq for Attachment {
    fn eq(&self, _: &Self) -> bool {
        true
    }
}

impl fmt::Debug for Attachment {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("Attachment")
    }
}
