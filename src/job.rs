//! Slow work on a thread of its own.

use std::thread::{self, JoinHandle};
use std::time::{Duration, Instant};

use anyhow::{Result, anyhow};
use swarmfloor_base::progress::Progress;

/// Dropping it cancels the work, which ends at its next report of progress.
pub struct Job<T> {
    pub progress: Progress,
    thread: Option<JoinHandle<Result<T>>>,
}

impl<T: Send + 'static> Job<T> {
    pub fn spawn(work: impl FnOnce(&Progress) -> Result<T> + Send + 'static) -> Self {
        let progress = Progress::default();
        let shared = progress.clone();
        Self {
            progress,
            thread: Some(thread::spawn(move || {
                swarmfloor_compute::name_thread("job");
                work(&shared)
            })),
        }
    }

    /// Cancels the work and waits for it, so that the process does not end inside a driver call.
    pub fn abandon(self) {
        self.progress.cancel();
        self.finish();
    }

    /// Waits for work that must not be cut short, such as a save. None if `poll` gave the result.
    pub fn finish(mut self) -> Option<Result<T>> {
        self.thread.take().map(joined)
    }

    /// As `poll`, after giving the work this long to end.
    pub fn wait(&mut self, patience: Duration) -> Option<Result<T>> {
        let deadline = Instant::now() + patience;
        while Instant::now() < deadline
            && self
                .thread
                .as_ref()
                .is_some_and(|thread| !thread.is_finished())
        {
            thread::sleep(Duration::from_millis(1));
        }
        self.poll()
    }

    /// The result, once, when the work has ended.
    pub fn poll(&mut self) -> Option<Result<T>> {
        self.thread
            .take_if(|thread| thread.is_finished())
            .map(joined)
    }
}

fn joined<T>(thread: JoinHandle<Result<T>>) -> Result<T> {
    let stopped = |_| Err(anyhow!("the work stopped on a bug"));
    thread.join().unwrap_or_else(stopped)
}

impl<T> Drop for Job<T> {
    fn drop(&mut self) {
        self.progress.cancel();
    }
}
