//! Results on stdout; progress and warnings on stderr.

use std::fmt::Display;
use std::io::{self, IsTerminal, Write};
use std::thread;
use std::time::{Duration, Instant};

use anyhow::{Context, Result};
use crossbeam_channel::RecvTimeoutError;
use indicatif::{HumanDuration, ProgressBar, ProgressStyle};
use serde::Serialize;

use crate::progress::Progress;

const TICK: Duration = Duration::from_millis(100);
/// How often progress is written where stderr is a log, not a terminal.
const LOG_INTERVAL: Duration = Duration::from_secs(5);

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

/// Runs `work` and shows its progress and warnings as it goes.
pub fn with_progress<T>(work: impl FnOnce(&Progress) -> Result<T>) -> Result<T> {
    let progress = Progress::default();
    let (working, finished) = crossbeam_channel::bounded::<()>(0);
    thread::scope(|scope| {
        scope.spawn(|| {
            let mut display = ProgressDisplay::new();
            while finished.recv_timeout(TICK) == Err(RecvTimeoutError::Timeout) {
                display.update(&progress);
            }
            display.bar.finish_and_clear();
            say_warnings(&progress);
        });
        let _working = working;
        work(&progress)
    })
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
