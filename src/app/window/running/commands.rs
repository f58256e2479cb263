//! Carrying out what panels, keys and remote controls ask.

use anyhow::Result;
use swarmfloor_scenario::Change;

use super::{Running, view};
use crate::app::record::Film;
use crate::app::terminal;
use crate::app::window::control;
use crate::nsight::capture;
use crate::ui::{Command, Severity};

impl Running {
    pub(super) fn handle_commands(&mut self) {
        // What these commands send in turn waits for the next frame.
        for _ in 0..self.received.len() {
            let command = self.received.try_recv().ok();
            let command =
                command.and_then(|command| self.interface.intercept(command, &view!(self)));
            if let Some(Err(error)) = command.map(|command| self.carry_out(command)) {
                self.report(&error);
            }
        }
        if let Some(notice) = self.screenshots.poll() {
            self.send(notice);
        }
        if self.trouble.device_failure.is_some() {
            return;
        }
        if let Some(paused) = control::steer(&mut self.remote, &mut self.session) {
            self.clock.paused = paused;
        }
        for note in self.remote.take_notes() {
            self.send(control::notice(note));
        }
        if let Err(error) = self.session.poll() {
            self.report(&error);
        }
        if let Some(setup) = self.session.to_import.take() {
            self.send(Command::Import(Box::new(setup)));
        }
        for warning in self.session.take_warnings() {
            self.send(Command::Remark(warning));
        }
    }

    fn carry_out(&mut self, command: Command) -> Result<()> {
        if !matches!(command, Command::Notify(_) | Command::Point(_)) {
            self.trouble.forget();
        }
        let session = &mut self.session;
        match command {
            Command::Open(path) => session.open(path)?,
            Command::Start(setup) => session.start(*setup),
            Command::Switch(kind) => session.switch(kind),
            Command::Reset => session.reset(),
            Command::Set(name, value) => session.set(name, value)?,
            Command::Edit(edit) => session.change(Change::Edit(edit)),
            Command::Change(change) => session.change(change),
            Command::Cancel => session.cancel(),
            Command::Pause(paused) => {
                self.travel.stop();
                self.clock.paused = paused;
            }
            Command::GoTo(step) => {
                self.travel.go_to(step, session.run);
                self.clock.rest();
            }
            Command::Film(path) => {
                let mut guard = session.simulation.setup().guard();
                if let Some(film) = self.film.take() {
                    self.send(Command::notify(Severity::Done, film.finish()?));
                }
                self.film = path
                    .map(|path| Film::start(&path, 1, None, &mut guard))
                    .transpose()?;
            }
            Command::Step => self.clock.step_once(),
            Command::Speed(speed) => self.clock.speed = speed,
            Command::Point(pointer) => session.simulation.point(pointer),
            Command::Input(command) => {
                if let Some(notice) = control::carry_out(command, &mut self.remote, session)? {
                    self.send(notice);
                }
            }
            Command::Capture(frames) => match capture::missing_profiler() {
                Some(advice) => self.send(Command::notify(Severity::Warning, advice)),
                None => self.capture.request(self.meter.frames + 1, frames),
            },
            Command::Screenshot => self.wants_screenshot = true,
            Command::Quit => self.quitting = true,
            Command::Notify(notice) => match notice.severity {
                Severity::Done => {}
                Severity::Warning => terminal::say(format_args!("warning: {}", notice.text)),
                Severity::Error => terminal::say(format_args!("error: {}", notice.text)),
            },
            // The interface has seen to these.
            Command::Remark(_)
            | Command::Browse
            | Command::Import(_)
            | Command::Save
            | Command::Compare(_)
            | Command::Fit
            | Command::Frame(_)
            | Command::ListLevels
            | Command::LookAt(_) => {}
        }
        Ok(())
    }
}
