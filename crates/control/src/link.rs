//! One socket or port, and the thread that reads it.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::thread::{self, JoinHandle};
use std::time::Duration;

use anyhow::{Context, Result, bail};
use crossbeam_channel::Receiver;

use super::batch::{self, Batch, Outbox};
use super::{Serial, Udp};

/// How long a thread waits for data before it looks whether it should stop.
pub(crate) const READ_TIMEOUT: Duration = Duration::from_millis(50);

/// Where input comes from.
#[derive(Clone, Debug, PartialEq)]
pub enum Endpoint {
    /// A socket to listen on.
    Udp(Udp),
    /// A port to read.
    Serial(Serial),
}

/// The kind of an `Endpoint`; one link of each can be open.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Transport {
    /// Datagrams.
    Udp,
    /// A serial port.
    Serial,
}

/// How a link is doing.
#[derive(Clone, Debug, PartialEq)]
pub enum State {
    /// Its thread has not opened the endpoint yet.
    Opening,
    /// With what was opened, in words.
    Open(String),
    /// With the cause. The thread keeps trying.
    Lost(String),
    /// It never opened; with the cause and the fix.
    Failed(String),
    /// It has been stopped.
    Closed,
}

/// An endpoint, with the thread that reads it.
pub struct Link {
    /// What it reads.
    pub endpoint: Endpoint,
    /// As its thread last reported.
    pub state: State,
    batches: Receiver<Batch>,
    /// What `wait_until_open` took from the channel.
    early: Option<Batch>,
    stop: Arc<AtomicBool>,
    thread: Option<JoinHandle<()>>,
}

/// What a link's thread has.
pub(crate) struct Reader {
    pub(crate) outbox: Outbox,
    stop: Arc<AtomicBool>,
}

impl Reader {
    pub(crate) fn carries_on(&self) -> bool {
        !self.stop.load(Ordering::Relaxed)
    }
}

impl Endpoint {
    /// Its kind.
    pub fn transport(&self) -> Transport {
        match self {
            Self::Udp(_) => Transport::Udp,
            Self::Serial(_) => Transport::Serial,
        }
    }
}

impl Link {
    /// Returns at once. The new thread first waits for `previous` to let go of its port.
    pub(super) fn open(endpoint: Endpoint, previous: Option<Self>) -> Self {
        let (outbox, batches) = batch::channel();
        let stop = Arc::<AtomicBool>::default();
        let reader = Reader {
            outbox,
            stop: stop.clone(),
        };
        let source = endpoint.clone();
        let thread = thread::spawn(move || {
            drop(previous);
            let served = match source {
                Endpoint::Udp(udp) => udp.serve(&reader),
                Endpoint::Serial(serial) => serial.serve(&reader),
            };
            if let Err(error) = served {
                reader.outbox.report(State::Failed(format!("{error:#}")));
            }
        });
        Self {
            endpoint,
            state: State::Opening,
            batches,
            early: None,
            stop,
            thread: Some(thread),
        }
    }

    /// Returns what was opened, in words.
    pub(super) fn wait_until_open(&mut self) -> Result<String> {
        let mut batch = self.batches.recv().context("the input thread stopped")?;
        self.state = batch.state.take().unwrap_or(State::Opening);
        self.early = Some(batch);
        match &self.state {
            State::Open(what) => Ok(what.clone()),
            State::Lost(cause) | State::Failed(cause) => bail!("{cause}"),
            State::Opening | State::Closed => unreachable!("a thread reports before it reads"),
        }
    }

    /// Never waits.
    pub(super) fn collect(&mut self) -> impl Iterator<Item = Batch> + use<> {
        let batches = [self.early.take(), self.batches.try_recv().ok()];
        let is_on = self.is_on();
        batches.into_iter().flatten().filter(move |_| is_on)
    }

    /// Whether it is open, or trying to be.
    pub fn is_on(&self) -> bool {
        !matches!(self.state, State::Failed(_) | State::Closed)
    }

    pub(super) fn close(&mut self) {
        self.stop.store(true, Ordering::Relaxed);
        self.state = State::Closed;
    }
}

impl Drop for Link {
    /// Waits, since a port that is not closed may stay marked as taken.
    fn drop(&mut self) {
        self.close();
        let _ = self.thread.take().map(JoinHandle::join);
    }
}
