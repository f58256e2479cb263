//! What has arrived since the last frame, and the channel that carries it there.

use std::time::Instant;

use crossbeam_channel::{Receiver, Sender};

use super::link::State;
use super::protocol::{self, Fault, Message};

/// How much of a rejected line is kept to show.
const EXCERPT: usize = 48;

/// It holds one message for each dial, parameter and command, however many arrive.
#[derive(Default)]
pub(crate) struct Batch {
    /// With the times of their receipt, oldest first.
    pub messages: Vec<(Message, Instant)>,
    pub accepted: u64,
    pub clamped: u64,
    pub rejected: u64,
    /// The latest line with each fault, oldest first.
    pub(crate) faults: Vec<(Fault, String)>,
    pub state: Option<State>,
}

impl Batch {
    /// Returns whether the line was a dial's reading.
    pub(crate) fn read(&mut self, line: &[u8], received: Instant) -> bool {
        match protocol::parse(line) {
            Some(Ok((message, clamped))) => {
                self.messages
                    .retain(|(old, _)| !old.is_replaced_by(&message));
                self.messages.push((message, received));
                self.accepted += 1;
                self.clamped += u64::from(clamped);
                return matches!(message, Message::Dial(..));
            }
            Some(Err(fault)) => self.reject(fault, line),
            None => {}
        }
        false
    }

    pub(crate) fn reject(&mut self, fault: Fault, line: &[u8]) {
        // Escaped, since it will reach a terminal.
        let excerpt = line[..line.len().min(EXCERPT)].escape_ascii().to_string();
        self.faults.retain(|(known, _)| *known != fault);
        self.faults.push((fault, excerpt));
        self.rejected += 1;
    }
}

/// The I/O thread's end of a channel with room for one batch.
pub(crate) struct Outbox(Sender<Batch>, Receiver<Batch>);

pub(crate) fn channel() -> (Outbox, Receiver<Batch>) {
    let (sender, receiver) = crossbeam_channel::bounded(1);
    (Outbox(sender, receiver.clone()), receiver)
}

impl Outbox {
    /// Takes back the batch that no frame has collected yet, adds to it and sends it again.
    pub(crate) fn post<T>(&self, add: impl FnOnce(&mut Batch) -> T) -> T {
        let mut batch = self.1.try_recv().unwrap_or_default();
        let result = add(&mut batch);
        self.0.send(batch).expect("the outbox holds a receiver");
        result
    }

    pub(crate) fn report(&self, state: State) {
        self.post(|batch| batch.state = Some(state));
    }
}
