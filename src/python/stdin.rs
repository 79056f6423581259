//! Standard input that every run of a program reads from its start.

use std::{
    fmt,
    io::{self, Read},
    sync::{Arc, Condvar, Mutex, MutexGuard, PoisonError},
    thread,
    time::Duration,
};

const PIECE_BYTES: usize = 1 << 16;

/// Clones share what has been read. The source is touched only when a program reads, so an idle one blocks nothing.
#[derive(Clone, Default)]
pub struct StandardInput(Arc<(Mutex<Recording>, Condvar)>);

#[derive(Default)]
struct Recording {
    bytes: Vec<u8>,
    /// Absent while a thread reads from it, and once it has ended.
    source: Option<Box<dyn Read + Send>>,
    open: bool,
}

impl StandardInput {
    /// This process's own standard input. Every call shares one recording of it.
    pub fn inherited() -> Self {
        static INHERITED: std::sync::OnceLock<StandardInput> = std::sync::OnceLock::new();
        INHERITED.get_or_init(|| Self::from_reader(io::stdin())).clone()
    }

    pub fn from_reader(source: impl Read + Send + 'static) -> Self {
        let recording = Recording { bytes: Vec::new(), source: Some(Box::new(source)), open: true };
        Self(Arc::new((Mutex::new(recording), Condvar::new())))
    }

    /// Up to `most` bytes from `offset` on, which are none at the end. `None` if nothing came in time.
    pub(super) fn read(&self, offset: usize, most: usize, patience: Duration) -> Option<Vec<u8>> {
        let waiting = |recording: &mut Recording| recording.open && recording.bytes.len() <= offset;
        let mut recording = self.lock();
        if waiting(&mut recording)
            && let Some(source) = recording.source.take()
        {
            let this = self.clone();
            thread::spawn(move || this.record(source));
        }
        // Even a wait that is over at once reads the clock, which a browser lacks.
        if waiting(&mut recording) {
            recording = self.0.1.wait_timeout(recording, patience).unwrap_or_else(PoisonError::into_inner).0;
        }
        let is_ready = !waiting(&mut recording);
        let rest = recording.bytes.get(offset..).unwrap_or_default();
        is_ready.then(|| rest[..rest.len().min(most)].to_vec())
    }

    fn record(&self, mut source: Box<dyn Read + Send>) {
        let mut piece = vec![0; PIECE_BYTES];
        let count = source.read(&mut piece).unwrap_or(0);
        let mut recording = self.lock();
        recording.bytes.extend(&piece[..count]);
        recording.open = count > 0;
        recording.source = recording.open.then_some(source);
        self.0.1.notify_all();
    }

    fn lock(&self) -> MutexGuard<'_, Recording> {
        self.0.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

impl fmt::Debug for StandardInput {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("StandardInput")
    }
}
