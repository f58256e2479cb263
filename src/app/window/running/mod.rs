//! The window once it has a scene: what it holds, what panels see of that, and how it takes errors.

mod commands;
mod frame;
mod steps;

use std::sync::Arc;

use anyhow::Result;
use crossbeam_channel::{Receiver, Sender};
use swarmfloor_control::Remote;
use swarmfloor_sim::view::{Colouring, Overlay, Readout, Stage};

use super::clock::Clock;
use super::meter::Meter;
use super::session::Session;
use super::surface::Surface;
use super::test_probe::TestProbe;
use super::travel::Travel;
use super::trouble::Trouble;
use crate::app::record::Film;
use crate::nsight::capture::Capture;
use crate::render::{Interop, Renderer};
use crate::ui::{Command, Interface, Saves};

pub struct Running {
    /// First, so that its buffers are unregistered before the scene's stream goes.
    pub renderer: Renderer,
    interface: Interface,
    pub session: Session,
    pub remote: Remote,
    pub film: Option<Film>,
    clock: Clock,
    travel: Travel,
    pub meter: Meter,
    shown: Shown,
    commands: Sender<Command>,
    received: Receiver<Command>,
    /// With `--frames`: each frame takes exactly one step, and an error ends the run.
    measuring: bool,
    wants_screenshot: bool,
    screenshots: Saves,
    pub trouble: Trouble,
    test_probe: Option<TestProbe>,
    pub capture: Capture,
    pub quitting: bool,
    title: String,
}

/// What the scene last said of itself.
struct Shown {
    stage: Stage,
    colourings: Vec<Colouring>,
    readouts: Vec<Readout>,
    overlay: Option<Arc<Overlay>>,
}

/// A macro, so that the interface can be borrowed beside the view.
macro_rules! view {
    ($running:ident) => {
        $crate::ui::View {
            simulation: &$running.session.simulation,
            run: $running.session.run,
            stage: &$running.shown.stage,
            colourings: &$running.shown.colourings,
            readouts: &$running.shown.readouts,
            overlay: $running.shown.overlay.as_deref(),
            paused: $running.clock.paused,
            measuring: $running.measuring,
            capturing: $running.capture.is_recording(),
            speed: $running.clock.speed,
            device_failure: $running.trouble.device_failure.as_deref(),
            history: $running.session.history(),
            remote: &$running.remote,
            blend: $running.blend(),
            past: $running.travel.past(&$running.session.simulation),
            goal: $running.travel.goal(),
            filmed: $running.film.as_ref().map(|film| film.frames),
            busy: $running.session.busy(),
            frame_ms: &$running.meter.frame_ms,
            steps_per_second: $running.meter.steps_per_second,
            drawn: $running.renderer.drawn(),
            commands: &$running.commands,
        }
    };
}
use view;

impl Running {
    pub fn new(
        surface: &Surface,
        session: Session,
        remote: Remote,
        film: Option<Film>,
        interop: Interop,
        measuring: bool,
    ) -> Result<Self> {
        let (commands, received) = crossbeam_channel::unbounded();
        Ok(Self {
            renderer: Renderer::new(&surface.display, interop)?,
            interface: Interface::new(),
            shown: Shown {
                stage: session.simulation.scene.stage(),
                colourings: Vec::new(),
                readouts: Vec::new(),
                overlay: None,
            },
            session,
            remote,
            film,
            clock: Clock::default(),
            travel: Travel::default(),
            meter: Meter::new(),
            commands,
            received,
            measuring,
            wants_screenshot: false,
            screenshots: Saves::default(),
            trouble: Trouble::default(),
            test_probe: TestProbe::from_environment(),
            capture: Capture::default(),
            quitting: false,
            title: String::new(),
        })
    }

    pub fn send(&self, command: Command) {
        // This holds the receiver.
        let _ = self.commands.send(command);
    }

    /// Whether the next frame would differ from the last without any input.
    pub fn is_moving(&self) -> bool {
        if !self.received.is_empty() || self.test_probe.as_ref().is_some_and(TestProbe::is_asked) {
            return true;
        }
        if self.trouble.device_failure.is_some() {
            return false;
        }
        let stopped = self.clock.paused
            || self.session.simulation.scene.is_finished()
            || self.interface.holds_steps(&view!(self));
        !stopped
            || self.capture.is_recording()
            || self.remote.is_listening()
            || self.travel.goal().is_some()
            || self.measuring
            || self.session.busy().is_some()
    }

    /// Does work on the device, unless that has failed for good.
    fn attempt(&mut self, work: impl FnOnce(&mut Self) -> Result<()>) -> Result<()> {
        if self.trouble.device_failure.is_some() {
            return Ok(());
        }
        let result = work(self);
        self.pause_on_error(result)
    }

    /// A scene that fails is paused and not closed, since the user may have work to save.
    fn pause_on_error(&mut self, result: Result<()>) -> Result<()> {
        match result {
            Err(error) if !self.measuring => {
                self.clock.paused = true;
                self.travel.stop();
                if !self.has_lost_device(&error) && self.trouble.is_news() {
                    self.send(Command::error(&error));
                }
                Ok(())
            }
            result => result,
        }
    }

    fn report(&mut self, error: &anyhow::Error) {
        if !self.has_lost_device(error) {
            self.send(Command::error(error));
        }
    }

    fn has_lost_device(&mut self, error: &anyhow::Error) -> bool {
        let is_lost = (self.trouble).blames_device(error, self.session.simulation.device());
        if is_lost {
            self.session.cancel();
        }
        is_lost
    }

    fn blend(&self) -> f32 {
        let simulation = &self.session.simulation;
        if simulation.steps() == 0 || simulation.scene.is_finished() {
            1.0
        } else {
            self.clock.blend()
        }
    }
}
