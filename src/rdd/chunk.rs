//! Records and functions, as the engine sees them: sealed.

use std::{
    any::Any,
    fmt,
    sync::{Arc, LazyLock},
};

use serde::{Deserialize, Serialize};

/// Of the records or the bytes in a chunk that is read from a file.
const MOST_COUNTED: u64 = 1 << 44;

static NOTHING: LazyLock<Arc<dyn Any + Send + Sync>> = LazyLock::new(|| Arc::new(()));

/// Some records in a front end's own form. Cloning shares them. Only their count and size are serialized.
#[derive(Clone, Serialize, Deserialize)]
#[serde(from = "(u64, u64)", into = "(u64, u64)")]
pub struct Chunk {
    payload: Arc<dyn Any + Send + Sync>,
    /// The real count, before any weight.
    pub records: u64,
    /// The real size when serialized, before any weight. It must be the same on every machine.
    pub bytes: u64,
    /// Chunks with the same key hold the same records. It is 0 unless runs share their outputs.
    pub key: u64,
}

impl Chunk {
    pub fn new(payload: impl Any + Send + Sync, records: u64, bytes: u64) -> Self {
        Self::shared(Arc::new(payload), records, bytes)
    }

    pub fn shared(payload: Arc<dyn Any + Send + Sync>, records: u64, bytes: u64) -> Self {
        Self { payload, records, bytes, key: 0 }
    }

    /// For a replay, which needs no records.
    pub fn empty(records: u64, bytes: u64) -> Self {
        Self::shared(NOTHING.clone(), records, bytes)
    }

    pub fn get<T: Any>(&self) -> Option<&T> {
        self.payload.downcast_ref()
    }

    pub fn into_payload(self) -> Arc<dyn Any + Send + Sync> {
        self.payload
    }

    /// The same for all its clones.
    pub fn address(&self) -> usize {
        Arc::as_ptr(&self.payload).addr()
    }

    pub fn is(&self, other: &Self) -> bool {
        Arc::ptr_eq(&self.payload, &other.payload)
    }
}

impl From<(u64, u64)> for Chunk {
    fn from((records, bytes): (u64, u64)) -> Self {
        Self::empty(records.min(MOST_COUNTED), bytes.min(MOST_COUNTED))
    }
}

impl From<Chunk> for (u64, u64) {
    fn from(chunk: Chunk) -> Self {
        (chunk.records, chunk.bytes)
    }
}

impl fmt::Debug for Chunk {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Chunk({} records, {} bytes)", self.records, self.bytes)
    }
}

/// A function in a front end's own form. The engine only hands it back. Only its id is serialized.
#[derive(Clone, Serialize, Deserialize)]
#[serde(from = "u32", into = "u32")]
pub struct Code {
    function: Arc<dyn Any + Send + Sync>,
    /// Of a shuffle's or an action's: its place in the program, by which a recording knows it.
    pub id: u32,
    /// Code with the same key does the same. It is 0 unless runs share their outputs.
    pub key: u64,
}

impl Code {
    pub fn new(code: impl Any + Send + Sync) -> Self {
        Self { function: Arc::new(code), id: 0, key: 0 }
    }

    /// Without its function.
    pub fn emptied(&self) -> Self {
        self.id.into()
    }

    pub fn get<T: Any>(&self) -> Option<&T> {
        self.function.downcast_ref()
    }
}

impl From<u32> for Code {
    fn from(id: u32) -> Self {
        Self { function: NOTHING.clone(), id, key: 0 }
    }
}

impl From<Code> for u32 {
    fn from(code: Code) -> Self {
        code.id
    }
}

impl fmt::Debug for Code {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("Code")
    }
}
