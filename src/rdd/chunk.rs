//! Records and functions, as the engine sees them: sealed.

use std::{any::Any, fmt, sync::Arc};

/// Some records in a front end's own form. Cloning shares them.
#[derive(Clone)]
pub struct Chunk {
    payload: Arc<dyn Any + Send + Sync>,
    /// The real count, before any weight.
    pub records: u64,
    /// The real size when serialized, before any weight. It must be the same on every machine.
    pub bytes: u64,
}

impl Chunk {
    pub fn new(payload: impl Any + Send + Sync, records: u64, bytes: u64) -> Self {
        Self::shared(Arc::new(payload), records, bytes)
    }

    pub fn shared(payload: Arc<dyn Any + Send + Sync>, records: u64, bytes: u64) -> Self {
        Self { payload, records, bytes }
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

impl fmt::Debug for Chunk {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Chunk({} records, {} bytes)", self.records, self.bytes)
    }
}

/// A function in a front end's own form. The engine only hands it back.
#[derive(Clone)]
pub struct Code(Arc<dyn Any + Send + Sync>);

impl Code {
    pub fn new(code: impl Any + Send + Sync) -> Self {
        Self(Arc::new(code))
    }

    pub fn get<T: Any>(&self) -> Option<&T> {
        self.0.downcast_ref()
    }
}

impl fmt::Debug for Code {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("Code")
    }
}
