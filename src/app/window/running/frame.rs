//! One frame: commands, steps, panels, the scene, and the swap.

use anyhow::Result;
use glium::{Frame, Rect, Surface as _};
use image::RgbImage;
use swarmfloor_compute::TraceRange;
use swarmfloor_sim::view::Scale;

use super::{Running, view};
use crate::app::window::panel_layer::PanelLayer;
use crate::app::window::screenshot;
use crate::app::window::surface::Surface;
use crate::nsight::capture;
use crate::render::FrameContents;
use crate::ui::{self, Command, Severity};

impl Running {
    /// Returns the picture of the last frame, if it is to `keep_last`.
    pub fn frame(
        &mut self,
        surface: &Surface,
        panels: &mut PanelLayer,
        last_frame: Option<u64>,
        keep_last: bool,
    ) -> Result<Option<RgbImage>> {
        self.attempt(Self::follow_capture)?;
        let _range = TraceRange::new("frame");
        let seconds = self.meter.begin_frame();
        self.handle_commands();
        self.quitting |= last_frame == Some(self.meter.frames + 1);
        self.clock.handled = panels
            .context()
            .input(|input| input.pointer.any_down() || input.time_since_last_scroll() < 0.3);
        self.attempt(|running| running.step(seconds))?;
        self.retitle(surface);

        let mut canvas = None;
        let view = view!(self);
        panels.lay_out(surface, |context| {
            canvas = self.interface.show(context, &view)
        });
        if let Some(test_probe) = &mut self.test_probe {
            test_probe.observe(panels.context(), panels.shapes(), canvas, &view)?;
        }
        self.attempt(|running| {
            let (device, panes) = (
                running.session.simulation.device(),
                running.interface.panes(),
            );
            running
                .renderer
                .paint_panes(device, &panes, panels.painter())
        })?;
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
        self.pause_on_error(drawn)?;
        self.meter.end_frame(!self.is_moving());

        let image = image.transpose()?;
        if std::mem::take(&mut self.wants_screenshot)
            && let Some(image) = &image
        {
            let image = image.clone();
            self.screenshots
                .start(move |_| screenshot::save_numbered(&image));
        }
        if let (Some(canvas), Some(image), Some(film)) = (filmed, &image, &mut self.film) {
            let added = film.add(
                step,
                screenshot::cropped(image, canvas * panels.context().pixels_per_point()),
            );
            self.film.take_if(|_| added.is_err());
            self.pause_on_error(added)?;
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
        let picture = FrameContents {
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
