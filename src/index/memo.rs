//! What others work out from an index once, such as a view's layout. It is dropped when the trace grows.

use std::{
    any::{Any, TypeId},
    fmt,
    sync::{Arc, Mutex, PoisonError},
};

type Entry = ((TypeId, u32), Arc<dyn Any + Send + Sync>);

#[derive(Default)]
pub struct Memo(Mutex<Vec<Entry>>);

impl Memo {
    /// The value of this type and variant, which `make` works out the first time.
    pub fn get<T: Any + Send + Sync>(&self, variant: u32, make: impl FnOnce() -> T) -> Arc<T> {
        let (key, entries) = ((TypeId::of::<T>(), variant), || self.0.lock().unwrap_or_else(PoisonError::into_inner));
        let known = entries().iter().find(|entry| entry.0 == key).and_then(|entry| entry.1.clone().downcast().ok());
        known.unwrap_or_else(|| {
            let value = Arc::new(make());
            entries().push((key, value.clone()));
            value
        })
    }
}

/// A copy starts empty.
impl Clone for Memo {
    fn clone(&self) -> Self {
        Self::default()
    }
}

impl fmt::Debug for Memo {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("Memo")
    }
}
