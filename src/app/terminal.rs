//! Results on stdout; progress and warnings on stderr.

use std::fmt::Display;
use std::io::{self, IsTerminal, Write};
use std::thread;
use std::time::{Duration, Instant};

use anyhow::{Context, Result, ensure};
use crossbeam_channel::{Receiver, RecvTimeoutError};
use indicatif::{HumanDuration, ProgressBar, ProgressStyle};
use serde::Serialize;
use swarmfloor_base::progress::Progress;

use super::interrupt;

const TICK: Duration = Duration::from_millis(100);
/// How often progress is written where stderr is a log, not a terminal.
const LOG_INTERVAL: Duration = Duration::from_secs(5);
/// The ticks that interrupted work has to tidy up in.
const PATIENCE: u32 = 20;

pub fn print(text: impl Display) -> Result<()> {
    match writeln!(io::stdout().lock(), "{text}") {
        // The reader has what it wanted, as with `| head`.
        Err(error) if error.kind() == io::ErrorKind::BrokenPipe => Ok(()),
        written => written.context("cannot write to standard output"),
    }
}

pub fn print_json(value: &impl Serialize) -> Result<()> {
    print(serde_json::to_string_pretty(value)?)
}

/// One line on stderr, which has nowhere to report its own failure.
pub fn say(text: impl Display) {
    let _ = writeln!(io::stderr().lock(), "swarmfloor: {text}");
}

/// Runs `work` and shows its progress and warnings as it goes. Ctrl-C cancels it.
pub fn with_progress<T>(work: impl FnOnce(&Progress) -> Result<T>) -> Result<T> {
    let progress = Progress::default();
    let (working, finished) = crossbeam_channel::bounded::<()>(0);
    let result = thread::scope(|scope| {
        scope.spawn(|| watch(&progress, &finished));
        let _working = working;
        interrupt::deferred(|| work(&progress))
    });
    ensure!(!interrupt::has_come(), "interrupted");
    result
}

fn watch(progress: &Progress, finished: &Receiver<()>) {
    let (mut display, mut waited) = (ProgressDisplay::new(), 0);
    while finished.recv_timeout(TICK) == Err(RecvTimeoutError::Timeout) {
        display.update(progress);
        if interrupt::has_come() {
            progress.cancel();
            waited += 1;
        }
        if waited == PATIENCE {
            display.bar.finish_and_clear();
            say("error: interrupted");
            interrupt::pass_on();
        }
    }
    display.bar.finish_and_clear();
    say_warnings(progress);
}

fn say_warnings(progress: &Progress) {
    for warning in progress.take_warnings() {
        say(format_args!("warning: {warning}"));
    }
}

struct ProgressDisplay {
    bar: ProgressBar,
    logged: Instant,
}

impl ProgressDisplay {
    const LENGTH: u64 = 10_000;

    fn new() -> Self {
        let style = ProgressStyle::with_template("{msg} {wide_bar} {percent}% {eta} left");
        let bar = ProgressBar::new(Self::LENGTH).with_style(style.expect("the template is valid"));
        Self {
            bar,
            logged: Instant::now(),
        }
    }

    fn update(&mut self, progress: &Progress) {
        self.bar.suspend(|| say_warnings(progress));
        let status = progress.status();
        if self.bar.message() != status.stage {
            self.bar.reset();
            self.bar.set_message(status.stage.clone());
        }
        self.bar
            .set_position((status.fraction.unwrap_or(0.0) * Self::LENGTH as f32) as u64);
        if !io::stderr().is_terminal() && self.logged.elapsed() >= LOG_INTERVAL {
            self.logged = Instant::now();
            match status.fraction {
                Some(done) => say(format_args!(
                    "{}: {:.0}%, {} left",
                    status.stage,
                    done * 100.0,
                    HumanDuration(self.bar.eta())
                )),
                None => say(&status.stage),
            }
        }
    }
}
