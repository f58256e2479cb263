//! One frame: commands, steps, panels, the scene, and the swap.

use std::sync::Arc;

use anyhow::Result;
use crossbeam_channel::{Receiver, Sender};
use glium::{Frame, Rect, Surface as _};
use image::RgbImage;

use super::clock::Clock;
use super::control;
use super::meter::Meter;
use super::panel_layer::PanelLayer;
use super::screenshot;
use super::session::Session;
use super::surface::Surface;
use super::travel::Travel;
use crate::app::record::Film;
use crate::app::terminal;
use crate::compute::TraceRange;
use crate::input::Remote;
use crate::nsight::capture::{self, Capture};
use crate::render::{Interop, Picture, Renderer};
use crate::scenario::Change;
use crate::scene::view::{Colouring, Overlay, Readout, Scale, Stage};
use crate::ui::{self, Command, Interface, Severity, View};

/// The window once it has a scene.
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
    pub commands: Sender<Command>,
    received: Receiver<Command>,
    /// With `--frames`: each frame takes exactly one step, and an error ends the run.
    measuring: bool,
    wants_screenshot: bool,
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
        View {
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
        let stopped = self.clock.paused
            || self.session.simulation.scene.is_finished()
            || self.interface.holds_steps(&view!(self));
        !stopped
            || self.capture.is_recording()
            || self.remote.is_listening()
            || self.travel.goal().is_some()
            || self.measuring
            || self.session.busy().is_some()
            || !self.received.is_empty()
    }

    /// Returns the picture of the last frame, if it is to `keep_last`.
    pub fn frame(
        &mut self,
        surface: &Surface,
        panels: &mut PanelLayer,
        last_frame: Option<u64>,
        keep_last: bool,
    ) -> Result<Option<RgbImage>> {
        let captured = self.follow_capture();
        self.survive(captured)?;
        let _range = TraceRange::new("frame");
        let seconds = self.meter.begin_frame();
        self.obey();
        self.quitting |= last_frame == Some(self.meter.frames + 1);
        self.clock.handled = panels
            .context()
            .input(|input| input.pointer.any_down() || input.time_since_last_scroll() < 0.3);
        let stepped = self.step(seconds);
        self.survive(stepped)?;
        self.retitle(surface);

        let mut canvas = None;
        let view = view!(self);
        panels.lay_out(surface, |context| {
            canvas = self.interface.show(context, &view)
        });
        let (device, panes) = (self.session.simulation.device(), self.interface.panes());
        let painted = self.renderer.paint_panes(device, &panes, panels.painter());
        self.survive(painted)?;
        let keep = keep_last && self.quitting;
        let mut target = surface.display.draw();
        target.clear_color_srgb(0.0, 0.0, 0.0, 1.0);
        let drawn = canvas.map_or(Ok(()), |canvas| {
            self.draw(&mut target, canvas, panels.context().pixels_per_point())
        });
        panels.paint(surface, &mut target);
        let step = self.session.simulation.steps();
        let filmed = canvas.filter(|_| self.film.as_ref().is_some_and(|film| film.is_due(step)));
        let image =
            (keep || self.wants_screenshot || filmed.is_some()).then(|| surface.capture(&target));
        {
            let _range = TraceRange::new("swap");
            target.finish()?;
        }
        self.survive(drawn)?;
        self.meter.end_frame(!self.is_moving());

        let image = image.transpose()?;
        if std::mem::take(&mut self.wants_screenshot)
            && let Some(image) = &image
        {
            screenshot::save_numbered(image.clone(), self.commands.clone());
        }
        if let (Some(canvas), Some(image), Some(film)) = (filmed, &image, &mut self.film) {
            let added = film.add(
                step,
                screenshot::cropped(image, canvas * panels.context().pixels_per_point()),
            );
            self.film.take_if(|_| added.is_err());
            self.survive(added)?;
        }
        Ok(image.filter(|_| keep))
    }

    /// Starts or stops a profiler's recording, between two frames.
    fn follow_capture(&mut self) -> Result<()> {
        let was_recording = self.capture.is_recording();
        self.capture
            .reach(self.session.simulation.device(), self.meter.frames)?;
        if was_recording && !self.capture.is_recording() && capture::missing_profiler().is_none() {
            self.send(Command::notify(
                Severity::Done,
                "The profiler has its frames",
            ));
        }
        Ok(())
    }

    /// A scene that fails is paused and not closed, since the user may have work to save.
    fn survive(&mut self, result: Result<()>) -> Result<()> {
        match result {
            Err(error) if !self.measuring => {
                if !std::mem::replace(&mut self.clock.paused, true) {
                    self.send(Command::error(&error));
                }
                Ok(())
            }
            result => result,
        }
    }

    fn obey(&mut self) {
        // What these commands send in turn waits for the next frame.
        for _ in 0..self.received.len() {
            let command = self.received.try_recv().ok();
            let command =
                command.and_then(|command| self.interface.intercept(command, &view!(self)));
            if let Some(Err(error)) = command.map(|command| self.carry_out(command)) {
                self.send(Command::error(&error));
            }
        }
        if let Some(paused) = control::steer(&mut self.remote, &mut self.session) {
            self.clock.paused = paused;
        }
        for note in self.remote.take_notes() {
            self.send(control::notice(note));
        }
        if let Err(error) = self.session.poll() {
            self.send(Command::error(&error));
        }
        for warning in self.session.take_warnings() {
            self.send(Command::notify(Severity::Warning, warning));
        }
    }

    fn carry_out(&mut self, command: Command) -> Result<()> {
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
                if let Some(film) = self.film.take() {
                    self.send(Command::notify(Severity::Done, film.finish()?));
                }
                self.film = path.map(|path| Film::start(&path, 1, None)).transpose()?;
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
            Command::Browse | Command::Compare(_) | Command::Fit | Command::LookAt(_) => {}
        }
        Ok(())
    }

    fn step(&mut self, seconds: f64) -> Result<()> {
        let held = self.interface.holds_steps(&view!(self));
        let simulation = &mut self.session.simulation;
        self.shown.stage = simulation.scene.stage();
        self.shown.colourings = simulation.scene.colourings();
        simulation.collect()?;
        let steps = if self.measuring && !self.clock.paused {
            1
        } else if held {
            0
        } else {
            let recent = simulation.step_ms().values();
            let step_ms = recent
                .skip(simulation.step_ms().values().len().saturating_sub(4))
                .reduce(f32::max);
            self.clock
                .steps(seconds, simulation.scene.step_seconds(), step_ms)
        };
        let steps = self
            .travel
            .steps(simulation, self.session.run, steps, seconds)?;
        let before = simulation.steps();
        if steps > 0 {
            if self.meter.sample_is_due() {
                simulation.sample_next_step();
            }
        } else if self.clock.paused {
            self.remote.rest();
        }
        self.clock.paused |= self.remote.advance(simulation, steps)?;
        self.meter.count_steps(simulation.steps() - before);

        self.shown.readouts = simulation.readouts()?;
        let overlay = self
            .interface
            .look
            .overlay
            .filter(|&index| index < simulation.overlays().len());
        self.shown.overlay = overlay.map_or(Ok(None), |index| simulation.overlay(index))?;
        Ok(())
    }

    fn blend(&self) -> f32 {
        let simulation = &self.session.simulation;
        if simulation.steps() == 0 || simulation.scene.is_finished() {
            1.0
        } else {
            self.clock.blend()
        }
    }

    fn draw(
        &mut self,
        target: &mut Frame,
        canvas: egui::Rect,
        pixels_per_point: f32,
    ) -> Result<()> {
        let (width, height) = target.get_dimensions();
        let [left, right] = [canvas.left(), canvas.right()]
            .map(|x| ((x * pixels_per_point).round() as u32).min(width));
        let [top, bottom] = [canvas.top(), canvas.bottom()]
            .map(|y| ((y * pixels_per_point).round() as u32).min(height));
        if left >= right || top >= bottom {
            return Ok(());
        }
        let (simulation, look) = (&self.session.simulation, &self.interface.look);
        let picture = Picture {
            simulation,
            stage: &self.shown.stage,
            look,
            scale: self
                .shown
                .colourings
                .get(look.colouring)
                .map_or(&Scale::Compass, |colouring| &colouring.scale),
            overlay: self.shown.overlay.as_ref(),
            blend: self.blend(),
            viewport: Rect {
                left,
                bottom: height - bottom,
                width: right - left,
                height: bottom - top,
            },
            pixels_per_point,
            complete: self.measuring,
        };
        self.renderer.draw(target, &picture)
    }

    fn retitle(&mut self, surface: &Surface) {
        let setup = self.session.simulation.setup();
        let title = if setup.kind.uses_floor {
            format!(
                "{} · {} · swarmfloor",
                ui::source_name(&setup.source),
                setup.kind.title
            )
        } else {
            format!("{} · swarmfloor", setup.kind.title)
        };
        if title != self.title {
            surface.window.set_title(&title);
            self.title = title;
        }
    }
}
