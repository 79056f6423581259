//! Slow work, done off the window's thread where there are threads.

use std::sync::{
    Arc,
    mpsc::{self, Receiver, TryRecvError},
};

use crate::{lab::Runner, ui::host};

/// Asks the window for a frame, from any thread.
#[derive(Clone)]
pub struct Waker(Arc<dyn Fn() + Send + Sync>);

impl Waker {
    pub fn new(wake: impl Fn() + Send + Sync + 'static) -> Self {
        Self(Arc::new(wake))
    }

    pub fn wake(&self) {
        self.0();
    }

    pub fn runner(&self) -> Runner {
        let waker = self.clone();
        Runner::start(move || waker.wake())
    }
}

/// The result of work that is under way. Dropping it lets the work finish unheard.
pub struct BackgroundTask<T>(Receiver<T>);

/// The work panicked, or no thread could be started for it.
#[derive(Debug, thiserror::Error)]
#[error("the work stopped because of a bug in rddlab")]
pub struct Lost;

impl<T: Send + 'static> BackgroundTask<T> {
    pub fn start(waker: &Waker, work: impl FnOnce() -> T + Send + 'static) -> Self {
        struct WakeOnDrop(Waker);
        impl Drop for WakeOnDrop {
            fn drop(&mut self) {
                self.0.wake();
            }
        }
        let (sender, receiver) = mpsc::channel();
        // Dropped in this order, so that even after a panic the window wakes to a closed channel.
        let parts = (sender, WakeOnDrop(waker.clone()));
        host::spawn(move || {
            let parts = parts;
            parts.0.send(work()).ok();
        });
        Self(receiver)
    }

    pub fn poll(&self) -> Option<Result<T, Lost>> {
        match self.0.try_recv() {
            Err(TryRecvError::Empty) => None,
            received => Some(received.map_err(|_| Lost)),
        }
    }

    /// Takes the result out of a slot, once there is one.
    pub fn finished(slot: &mut Option<Self>) -> Option<Result<T, Lost>> {
        slot.as_ref()?.poll().inspect(|_| *slot = None)
    }
}
