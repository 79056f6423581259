//! Slow work, done off the window's thread where there are threads.

use std::sync::mpsc::{self, Receiver, TryRecvError};

use super::host;

/// The result of work that is under way. Dropping it lets the work finish unheard.
pub struct Errand<T>(Receiver<T>);

/// The work panicked, or no thread could be started for it.
pub struct Lost;

impl<T: Send + 'static> Errand<T> {
    /// The window is woken when the work is done.
    pub fn start(context: &egui::Context, work: impl FnOnce() -> T + Send + 'static) -> Self {
        struct Wake(egui::Context);
        impl Drop for Wake {
            fn drop(&mut self) {
                self.0.request_repaint();
            }
        }
        let (sender, receiver) = mpsc::channel();
        // Dropped in this order, so that even after a panic the window wakes to a closed channel.
        let parts = (sender, Wake(context.clone()));
        let run = move || {
            let parts = parts;
            parts.0.send(work()).ok();
        };
        host::spawn(run);
        Self(receiver)
    }

    /// Takes the result out of a slot, once there is one.
    pub fn finished(slot: &mut Option<Self>) -> Option<Result<T, Lost>> {
        let result = match slot.as_ref()?.0.try_recv() {
            Err(TryRecvError::Empty) => return None,
            received => received.map_err(|_| Lost),
        };
        *slot = None;
        Some(result)
    }
}

impl std::fmt::Display for Lost {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.write_str("the work stopped because of a bug in rddlab")
    }
}
