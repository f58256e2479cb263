//! The frame loop's side: from batches to actions, with the figures that the user sees.

use std::collections::HashSet;
use std::time::{Duration, Instant};

use anyhow::{Context, Error, Result};
use serde_json::{Map, json};
use swarmfloor_base::params::Value;
use swarmfloor_compute::Series;
use swarmfloor_sim::{Setup, Simulation};

use super::batch::Batch;
use super::dials::Dials;
use super::protocol::{Fault, Message};
use super::{Endpoint, Link, State, Transport, replay};

const RATE_INTERVAL: Duration = Duration::from_secs(1);
/// A boot banner is expected, but this many bad lines and no good one are worth a warning.
const NOISE: u64 = 50;

/// All that can be done from outside.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Action {
    /// The parameter is live, and the value is within its range.
    Set(&'static str, Value),
    /// True pauses, and false carries on.
    Pause(bool),
    /// Starts the scene again.
    Reset,
}

/// Something to tell the user.
#[derive(Clone, Debug, PartialEq)]
pub enum Note {
    /// It went as asked.
    Done(String),
    /// It went on, but not as asked.
    Warning(String),
    /// It failed.
    Error(String),
}

/// All live input: the links, the dials and a replay.
#[derive(Default)]
pub struct Remote {
    /// At most one for each transport.
    links: Vec<Link>,
    /// Where each dial stands.
    pub dials: Dials,
    /// Lines that were understood.
    pub accepted: u64,
    /// Lines that were not.
    pub rejected: u64,
    /// Values that were brought into range.
    pub clamped: u64,
    /// The latest line that was refused, with the reason.
    pub last_rejected: Option<String>,
    /// Lines a second, good and bad.
    pub rate: f64,
    /// From the receipt of a value to the start of the first step that used it.
    pub latency_ms: Series,
    /// When the rate was last worked out, and the count then.
    counted: Option<(Instant, u64)>,
    /// The receipt of the oldest value that waits for a step.
    unused: Option<Instant>,
    replay_matches: Option<bool>,
    notes: Vec<Note>,
    complaints: HashSet<String>,
    warned: Option<Endpoint>,
}

impl Remote {
    /// Returns at once; the link's state and a note say how it went.
    pub fn listen(&mut self, endpoint: Endpoint) {
        let same = |link: &Link| link.endpoint.transport() == endpoint.transport();
        let previous = self.links.iter().position(same);
        let previous = previous.map(|index| self.links.remove(index));
        self.links.push(Link::open(endpoint, previous));
    }

    /// As `listen`, but waits for the port to open.
    pub fn listen_now(&mut self, endpoint: Endpoint) -> Result<()> {
        self.listen(endpoint.clone());
        let link = self.links.last_mut().expect("one was just added");
        let what = link.wait_until_open()?;
        self.opened(endpoint, &what);
        Ok(())
    }

    /// Closes the link of this kind.
    pub fn stop(&mut self, transport: Transport) {
        let links = self.links.iter_mut();
        let chosen = links.filter(|link| link.endpoint.transport() == transport);
        chosen.for_each(Link::close);
    }

    /// Open or not.
    pub fn links(&self) -> &[Link] {
        &self.links
    }

    /// Whether input can arrive.
    pub fn is_listening(&self) -> bool {
        self.links.iter().any(Link::is_on)
    }

    /// Those made since the last call.
    pub fn take_notes(&mut self) -> Vec<Note> {
        std::mem::take(&mut self.notes)
    }

    /// What has been asked of `setup`'s scene since the last call. It never waits. While
    /// `replaying`, parameters are left to the recording.
    pub fn poll(&mut self, setup: &Setup, replaying: bool) -> Vec<Action> {
        if self.links.is_empty() {
            return Vec::new();
        }
        let mut messages = Vec::new();
        for index in 0..self.links.len() {
            for mut batch in self.links[index].collect() {
                messages.append(&mut batch.messages);
                self.count(index, batch);
            }
        }
        messages.sort_by_key(|&(_, received)| received);
        self.act(messages, setup, replaying)
    }

    /// What these bytes from a serial port would ask for.
    pub fn hear(&mut self, bytes: &[u8], setup: &Setup) -> Vec<Action> {
        let (mut lines, mut batch) = (super::serial::Lines::default(), Batch::default());
        lines.feed(bytes, &mut batch);
        lines.end(&mut batch);
        self.accepted += batch.accepted;
        self.act(batch.messages, setup, false)
    }

    fn act(
        &mut self,
        messages: Vec<(Message, Instant)>,
        setup: &Setup,
        replaying: bool,
    ) -> Vec<Action> {
        let (mut actions, mut oldest) = (Vec::new(), None);
        for (message, received) in messages {
            let is_value = match message {
                Message::Dial(channel, position) => {
                    self.turn(channel, position, setup, &mut actions)
                }
                Message::Set(name, value) => self.set(name, value, setup, &mut actions),
                Message::Pause(paused) => {
                    actions.push(Action::Pause(paused));
                    false
                }
                Message::Reset => {
                    actions.push(Action::Reset);
                    false
                }
            };
            oldest = oldest.or(is_value.then_some(received));
        }
        self.unused = oldest.or(self.unused).filter(|_| !replaying);
        let now = Instant::now();
        self.dials.glide(now, setup, &mut actions);
        self.measure_rate(now);
        actions.retain(|action| !(replaying && matches!(action, Action::Set(..))));
        actions
    }

    /// Counts a value that the scene would not take.
    pub fn refuse(&mut self, name: &str, error: &Error) {
        self.rejected += 1;
        let text = format!("{error:#}");
        self.complain(name, format!("ignored a value of {name}: {text}"));
        self.last_rejected = Some(text);
    }

    /// Takes the place of `Simulation::advance`. Returns whether a replay has just ended.
    pub fn advance(&mut self, simulation: &mut Simulation, steps: u64) -> Result<bool> {
        // What came before the first step waited for the scene to load.
        if let Some(received) = self.unused.take_if(|_| steps > 0)
            && simulation.steps() > 0
        {
            self.latency_ms.push(received.elapsed().as_secs_f32() * 1e3);
        }
        let Some(verdict) = replay::advance(simulation, steps)? else {
            return Ok(false);
        };
        self.replay_matches = verdict.matches;
        self.notes.push(match verdict.matches {
            Some(false) => Note::Warning(verdict.text),
            _ => Note::Done(verdict.text),
        });
        Ok(true)
    }

    /// Time spent paused is not latency.
    pub fn rest(&mut self) {
        self.unused = None;
    }

    /// Its keys of the JSON report.
    pub fn results(&self) -> Map<String, serde_json::Value> {
        let mut results = Map::new();
        if !self.links.is_empty() {
            let timed = self.latency_ms.values().len() > 0;
            let latency = |share| {
                timed.then(|| (f64::from(self.latency_ms.percentile(share)) * 1e3).round() / 1e3)
            };
            let figures = json!({
                "accepted": self.accepted,
                "rejected": self.rejected,
                "clamped": self.clamped,
                "median_latency_ms": latency(0.5),
                "p95_latency_ms": latency(0.95),
            });
            results.insert("input".to_owned(), figures);
        }
        if let Some(matches) = self.replay_matches {
            results.insert("replay_matches".to_owned(), matches.into());
        }
        results
    }

    fn turn(&mut self, channel: usize, to: f64, setup: &Setup, actions: &mut Vec<Action>) -> bool {
        let is_bound = self.dials.turn(channel, to, setup, actions);
        if !is_bound {
            let text = format!(
                "channel {channel} turns nothing in {}; bind it in the Input panel or the scenario",
                setup.kind.name
            );
            self.complain(&text, text.clone());
        }
        is_bound
    }

    fn set(&mut self, name: &str, sent: Value, setup: &Setup, actions: &mut Vec<Action>) -> bool {
        let fitted = || -> Result<_> {
            let mut params = setup.kind.params.iter();
            let param = params.find(|param| param.name == name);
            let param = param.with_context(|| format!("{} has no {name}", setup.kind.name))?;
            param.check_remote()?;
            let value = sent.as_number().map_or(sent, |x| param.closest(x));
            param.check(value)?;
            Ok((param.name, value))
        };
        match fitted() {
            Ok((name, value)) => {
                self.clamped += u64::from(value.as_number() != sent.as_number());
                actions.push(Action::Set(name, value));
                true
            }
            Err(error) => {
                self.accepted -= 1;
                self.refuse(name, &error);
                false
            }
        }
    }

    fn count(&mut self, link: usize, batch: Batch) {
        self.accepted += batch.accepted;
        self.rejected += batch.rejected;
        self.clamped += batch.clamped;
        let is_serial = self.links[link].endpoint.transport() == Transport::Serial;
        for (fault, line) in batch.faults {
            let text = format!("\"{line}\": {fault}");
            let is_noise = matches!(
                fault,
                Fault::NotText | Fault::TooLong | Fault::CutOff | Fault::Unknown
            );
            // Banners have equals signs too.
            if !is_serial || !(is_noise || fault == Fault::NoSuchParameter) {
                self.complain(&fault.to_string(), format!("ignored {text}"));
            } else if self.accepted == 0 && self.rejected >= NOISE {
                let advice = "nothing from the serial port makes sense; check the baud rate (9600 \
                              for an Arduino dial, 115200 for an ESP32)";
                self.complain(advice, advice.to_owned());
            }
            self.last_rejected = Some(text);
        }
        if let Some(state) = batch.state {
            self.enter(link, state);
        }
    }

    fn enter(&mut self, link: usize, state: State) {
        let before = std::mem::replace(&mut self.links[link].state, state.clone());
        match (before, state) {
            (State::Opening, State::Open(what)) => {
                self.opened(self.links[link].endpoint.clone(), &what)
            }
            (State::Lost(_), State::Open(what)) => self
                .notes
                .push(Note::Done(format!("reconnected on {what}"))),
            (_, State::Lost(cause)) => {
                let text = format!("{cause}; its last value holds until it is back");
                self.notes.push(Note::Warning(text));
            }
            (_, State::Failed(cause)) => self.notes.push(Note::Error(cause)),
            _ => {}
        }
    }

    fn opened(&mut self, endpoint: Endpoint, what: &str) {
        self.notes.push(Note::Done(format!("listening on {what}")));
        if let Endpoint::Udp(udp) = &endpoint
            && let Some(warning) = udp.warning()
            && self.warned.as_ref() != Some(&endpoint)
        {
            self.notes.push(Note::Warning(warning));
            self.warned = Some(endpoint);
        }
    }

    /// Warns once about each `subject`, of which there are few: none is text from outside.
    fn complain(&mut self, subject: &str, text: String) {
        if self.complaints.insert(subject.to_owned()) {
            self.notes.push(Note::Warning(text));
        }
    }

    fn measure_rate(&mut self, now: Instant) {
        let lines = self.accepted + self.rejected;
        let (since, before) = *self.counted.get_or_insert((now, lines));
        if now - since >= RATE_INTERVAL {
            self.rate = (lines - before) as f64 / (now - since).as_secs_f64();
            self.counted = Some((now, lines));
        }
    }
}
