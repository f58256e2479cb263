//! `swarmfloor [FILE]`: the window.

mod clock;
mod control;
mod editing;
mod meter;
mod panel_layer;
pub mod probe;
mod running;
mod screenshot;
mod session;
mod surface;
mod test_probe;
mod travel;
mod trouble;

use std::time::{Duration, Instant};

use anyhow::{Result, anyhow, ensure};
use glium::Surface as _;
use image::RgbImage;
use serde_json::{Map, Value};
use swarmfloor_base::guard::Content;
use swarmfloor_compute::{Chosen, heap};
use swarmfloor_control::Remote;
use swarmfloor_sim::Simulation;
use winit::application::ApplicationHandler;
use winit::event::{StartCause, WindowEvent};
use winit::event_loop::{ActiveEventLoop, ControlFlow};
use winit::window::WindowId;

use super::outputs::Outputs;
use super::record::Film;
use super::simulation_options::WindowOptions;
use super::{interrupt, terminal};
use crate::job::Job;
use crate::render::Interop;
use crate::ui::{self, Command};
use panel_layer::PanelLayer;
use running::Running;
use session::Session;
use surface::Surface;

/// How often a still window looks for what other threads have done.
const IDLE_INTERVAL: Duration = Duration::from_millis(200);
/// How often it looks whether the first scene is ready, and after how long it shows the progress.
const LOADING_INTERVAL: Duration = Duration::from_millis(4);
const SPLASH_INTERVAL: Duration = Duration::from_millis(100);
/// How long the input gets to prove bad where there is no display.
const INPUT_CHECK: Duration = Duration::from_millis(500);

/// Ctrl-C closes the window without a question. Its files are completed, and unsaved work is kept
/// for the next window to offer.
pub fn run(options: &WindowOptions) -> Result<()> {
    heap::return_large_blocks();
    interrupt::deferred(|| show(options))?;
    ensure!(!interrupt::has_come(), "interrupted");
    Ok(())
}

fn show(options: &WindowOptions) -> Result<()> {
    let launched = Instant::now();
    let setup = options.simulation.setup()?;
    let mut guard = setup.guard().reading(options.compare.clone());
    let outputs = Outputs::open(&options.simulation, &mut guard)?;
    let screenshot = options
        .screenshot
        .as_deref()
        .map(|path| guard.draft(path, Content::Image))
        .transpose()?;
    let remote = options.simulation.control.open()?;
    let film = options.simulation.film.open(&mut guard)?;
    let backend = options.simulation.backend;
    // The device and the scene get ready while the window does.
    let mut first = Job::spawn(move |progress| {
        progress.stage("Opening the device")?;
        let chosen = backend.open()?;
        let simulation = Simulation::start(&chosen.device, setup, progress)?;
        Ok((chosen, simulation))
    });
    let event_loop = match surface::connect() {
        Ok(event_loop) => event_loop,
        Err(cause) => {
            // Bad input comes first, since `run` would refuse it too.
            let refusal = first.wait(INPUT_CHECK).and_then(Result::err);
            first.abandon();
            return Err(refusal.unwrap_or_else(|| without_window(cause)));
        }
    };
    let mut app = App {
        options,
        first,
        remote,
        film,
        open: None,
        splashed: launched,
        finished: None,
        failure: None,
    };
    let ran = event_loop.run_app(&mut app);
    app.first.abandon();
    app.failure.map_or_else(|| Ok(ran?), Err)?;

    let Some(mut finished) = app.finished else {
        return Ok(());
    };
    // One that fails must not cost the others.
    let filmed = finished.film.map(|film| film.finish().map(terminal::say));
    let shot =
        (screenshot.zip(finished.image)).map(|(draft, image)| screenshot::save(&image, draft));
    let first_frame = finished.meter.first_shown.unwrap_or(launched) - launched;
    let figures: [(&str, Value); 4] = [
        (
            "fps",
            ((finished.meter.fps() * 100.0).round() / 100.0).into(),
        ),
        ("interop", finished.interop.into()),
        ("frames", finished.meter.frames.into()),
        ("first_frame_ms", (first_frame.as_millis() as u64).into()),
    ];
    let mut results = Map::from_iter(figures.map(|(key, value)| (key.to_owned(), value)));
    results.extend(finished.remote.results());
    let reported = outputs.finish(&mut finished.simulation, results);
    if finished.device_failed {
        return reported.map_err(|_| anyhow!("the run has no report, since its device failed"));
    }
    filmed.into_iter().chain(shot).fold(reported, Result::and)
}

fn without_window(cause: anyhow::Error) -> anyhow::Error {
    anyhow!(
        "cannot open a window: {cause:#}. To simulate without one, use `swarmfloor run --steps N`"
    )
}

struct App<'a> {
    options: &'a WindowOptions,
    first: Job<(Chosen, Simulation)>,
    /// Until the first scene takes it over.
    remote: Remote,
    film: Option<Film>,
    open: Option<Open>,
    splashed: Instant,
    finished: Option<Finished>,
    failure: Option<anyhow::Error>,
}

/// In the order in which they must go: what uses the GL context, and then the context.
struct Open {
    running: Option<Running>,
    panels: PanelLayer,
    surface: Surface,
}

/// What outlives the window.
struct Finished {
    simulation: Simulation,
    device_failed: bool,
    film: Option<Film>,
    meter: meter::Meter,
    remote: Remote,
    interop: bool,
    image: Option<RgbImage>,
}

impl App<'_> {
    fn open(&mut self, event_loop: &ActiveEventLoop) -> Result<()> {
        let vsync = self.options.frames.is_none();
        let surface = Surface::open(event_loop, surface::attributes(event_loop), vsync)
            .map_err(without_window)?;
        let panels = PanelLayer::new(&surface, event_loop);
        self.splashed = Instant::now();
        self.open = Some(Open {
            running: None,
            panels,
            surface,
        });
        Ok(())
    }

    fn redraw(&mut self, event_loop: &ActiveEventLoop) -> Result<()> {
        self.adopt_first_scene()?;
        let Some(Open {
            running,
            panels,
            surface,
        }) = &mut self.open
        else {
            return Ok(());
        };
        let Some(scene) = running else {
            ensure!(!interrupt::has_come(), "interrupted");
            event_loop.set_control_flow(ControlFlow::wait_duration(LOADING_INTERVAL));
            return self.splash();
        };
        scene.quitting |= interrupt::has_come();
        let image = scene.frame(
            surface,
            panels,
            self.options.frames,
            self.options.screenshot.is_some(),
        )?;
        if scene.is_moving() || panels.context().requested_repaint_last_pass() {
            surface.window.request_redraw();
        }
        event_loop.set_control_flow(ControlFlow::wait_duration(IDLE_INTERVAL));
        if let Some(scene) = running.take_if(|scene| scene.quitting) {
            let interop = scene.renderer.drawn().interop == Interop::On;
            self.finished = Some(Finished {
                device_failed: scene.trouble.device_failure.is_some(),
                film: scene.film,
                simulation: scene.session.close(),
                meter: scene.meter,
                remote: scene.remote,
                interop,
                image,
            });
            event_loop.exit();
        }
        Ok(())
    }

    fn adopt_first_scene(&mut self) -> Result<()> {
        let Some(open) = &mut self.open else {
            return Ok(());
        };
        let Some((chosen, simulation)) = self.first.poll().transpose()? else {
            return Ok(());
        };
        terminal::say(&chosen);
        let interop = if self.options.no_interop {
            Interop::Off("--no-interop was given".to_owned())
        } else if chosen.device.is_gpu() {
            Interop::probe(&open.surface.display, &chosen.device)
        } else {
            Interop::Off("the kernels run on the CPU".to_owned())
        };
        if let Interop::Off(reason) = &interop {
            terminal::say(format_args!("drawing through a copy: {reason}"));
        }
        let session = Session::new(simulation, self.first.progress.take_warnings());
        let running = open.running.insert(Running::new(
            &open.surface,
            session,
            std::mem::take(&mut self.remote),
            self.film.take(),
            interop,
            self.options.frames.is_some(),
        )?);
        running.capture = self.options.simulation.capture.plan();
        if !self.options.compare.is_empty() {
            running.send(Command::Compare(self.options.compare.clone()));
        }
        Ok(())
    }

    fn splash(&mut self) -> Result<()> {
        if let Some(Open {
            panels, surface, ..
        }) = &mut self.open
            && self.splashed.elapsed() >= SPLASH_INTERVAL
        {
            let status = self.first.progress.status();
            panels.lay_out(surface, |context| ui::splash(context, &status));
            let mut target = surface.display.draw();
            target.clear_color_srgb(0.0, 0.0, 0.0, 1.0);
            panels.paint(surface, &mut target);
            target.finish()?;
            self.splashed = Instant::now();
        }
        Ok(())
    }

    fn end_on_error(&mut self, event_loop: &ActiveEventLoop, result: Result<()>) {
        if let Err(error) = result {
            self.failure.get_or_insert(error);
            event_loop.exit();
        }
    }
}

impl ApplicationHandler for App<'_> {
    fn resumed(&mut self, event_loop: &ActiveEventLoop) {
        if self.open.is_none() {
            let opened = self.open(event_loop).and_then(|()| self.redraw(event_loop));
            self.end_on_error(event_loop, opened);
        }
    }

    fn new_events(&mut self, event_loop: &ActiveEventLoop, cause: StartCause) {
        if interrupt::has_come() && self.open.is_some() && !event_loop.exiting() {
            // A hidden window is not asked to redraw on every platform.
            let closed = self.redraw(event_loop);
            self.end_on_error(event_loop, closed);
        } else if let (StartCause::ResumeTimeReached { .. }, Some(open)) = (cause, &self.open) {
            open.surface.window.request_redraw();
        }
    }

    fn window_event(&mut self, event_loop: &ActiveEventLoop, _: WindowId, event: WindowEvent) {
        let Some(Open {
            running,
            panels,
            surface,
        }) = self.open.as_mut().filter(|_| !event_loop.exiting())
        else {
            return;
        };
        match (&event, running) {
            (WindowEvent::RedrawRequested, _) => {
                let drawn = self.redraw(event_loop);
                return self.end_on_error(event_loop, drawn);
            }
            (WindowEvent::CloseRequested, Some(scene)) => scene.send(Command::Quit),
            (WindowEvent::CloseRequested | WindowEvent::Destroyed, _) => event_loop.exit(),
            (WindowEvent::Resized(size), _) if size.width > 0 && size.height > 0 => {
                surface.display.resize((*size).into())
            }
            _ => {}
        }
        if panels.take_in(surface, &event) {
            surface.window.request_redraw();
        }
    }

    /// The context must go while the connection to the display is still there.
    fn exiting(&mut self, _: &ActiveEventLoop) {
        self.open = None;
    }
}
