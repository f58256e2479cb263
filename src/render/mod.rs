//! Drawing any scene with OpenGL, from what its `Stage` says and its `draw` kernel writes.

mod agents;
mod backdrop;
mod camera;
#[cfg(test)]
pub mod colour_blindness;
mod feed;
mod floor_picture;
mod gl;
mod offscreen;
mod overlay;
pub mod palette;
mod panes;
mod splat;
mod stars;

use std::sync::Arc;

use anyhow::Result;
use glam::DVec2;
use glium::{Frame, Rect};

pub use camera::{OrbitCamera, PlaneCamera};
pub use feed::Interop;
pub use gl::Display;
pub use offscreen::Offscreen;
pub use panes::pane_texture;
pub use splat::rehearse;

use crate::compute::{Device, Timings, TraceRange};
use crate::lab::preview::Pane;
use crate::scene::Simulation;
use crate::scene::view::{Overlay, Scale, Space, Stage};
use agents::Agents;
use backdrop::Backdrop;
use overlay::Overlays;

/// How the user has chosen to see the scene.
#[derive(Clone, Copy, Debug, Default)]
pub struct Look {
    pub plane: PlaneCamera,
    pub orbit: OrbitCamera,
    /// Indices into the scene's colourings and overlays.
    pub colouring: usize,
    pub overlay: Option<usize>,
}

impl Look {
    pub fn fit(&mut self) {
        self.plane.fit();
        self.orbit = OrbitCamera::default();
    }
}

/// What one frame shows.
pub struct Picture<'a> {
    pub simulation: &'a Simulation,
    pub stage: &'a Stage,
    pub look: &'a Look,
    pub scale: &'a Scale,
    pub overlay: Option<&'a Arc<Overlay>>,
    /// See `Drawing::blend`.
    pub blend: f32,
    /// The canvas in pixels; never empty.
    pub viewport: Rect,
    pub pixels_per_point: f32,
    /// Nothing may be left for a later frame.
    pub complete: bool,
}

/// How the last frame's agents reached the screen.
pub struct Drawn {
    pub interop: Interop,
    pub splatted: bool,
    /// Of the kernels that draw.
    pub timings: Timings,
}

impl Drawn {
    pub fn route(&self) -> String {
        let what = if self.splatted {
            "a splatted image"
        } else {
            "the agents"
        };
        match &self.interop {
            Interop::On => format!("interop: kernels write {what} straight into the GL buffer"),
            Interop::Off(reason) => format!("drawing {what} through a copy: {reason}"),
        }
    }
}

/// How a plane lands on the canvas.
#[derive(Clone, Copy, Debug, PartialEq)]
struct Projection {
    viewport: Rect,
    /// Pixels from the canvas's lower left corner to the plane's.
    origin: DVec2,
    /// Pixels for each of the scene's units.
    scale: f64,
    pixels_per_point: f32,
}

impl Projection {
    fn of(picture: &Picture) -> Self {
        let Picture {
            viewport,
            pixels_per_point,
            look,
            ..
        } = *picture;
        let scale = look.plane.scale * f64::from(pixels_per_point);
        let middle = DVec2::new(viewport.width.into(), viewport.height.into()) / 2.0;
        Self {
            viewport,
            origin: middle - look.plane.centre * scale,
            scale,
            pixels_per_point,
        }
    }

    fn origin(&self) -> [f32; 2] {
        self.origin.as_vec2().into()
    }

    fn size(&self) -> DVec2 {
        DVec2::new(self.viewport.width.into(), self.viewport.height.into())
    }
}

pub struct Renderer {
    agents: Agents,
    backdrop: Backdrop,
    overlays: Overlays,
    panes: Option<panes::Panes>,
    display: Display,
}

impl Renderer {
    pub fn new(display: &Display, interop: Interop) -> Result<Self> {
        Ok(Self {
            agents: Agents::new(display, interop),
            backdrop: Backdrop::new(),
            overlays: Overlays::new(display)?,
            panes: None,
            display: display.clone(),
        })
    }

    pub fn drawn(&self) -> &Drawn {
        &self.agents.drawn
    }

    /// Fills the textures that the panels have laid out.
    pub fn paint_panes(
        &mut self,
        device: &Device,
        shown: &[Pane],
        painter: &mut egui_glium::Painter,
    ) -> Result<()> {
        if shown.is_empty() {
            return Ok(());
        }
        let _range = TraceRange::new("paint previews");
        let panes = gl::kept(
            &mut self.panes,
            |_| true,
            || panes::Panes::new(&self.display, device),
        )?;
        panes.paint(shown, self.agents.drawn.interop.clone(), painter)
    }

    pub fn draw(&mut self, target: &mut Frame, picture: &Picture) -> Result<()> {
        let _range = TraceRange::new("draw");
        // First, since mapping a buffer waits for the GL commands before it.
        self.agents.pack(&self.display, picture)?;
        if let Space::Plane { width, height } = picture.stage.space {
            let view = Projection::of(picture);
            self.backdrop
                .set_floor(picture.stage.floor.as_ref(), picture.complete);
            self.backdrop
                .draw(&self.display, target, &view, [width, height])?;
            if let Some(overlay) = picture.overlay {
                self.overlays.draw(&self.display, target, &view, overlay)?;
            }
        }
        self.agents.draw(&self.display, target, picture)
    }
}
