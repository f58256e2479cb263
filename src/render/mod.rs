//! Drawing any scene with OpenGL, from what its `Stage` says and its `draw` kernel writes.

mod agents;
mod backdrop;
mod feed;
mod gl;
mod overlay;
mod panes;
mod stars;

use std::sync::Arc;

use anyhow::Result;
use glam::DVec2;
use glium::{Frame, Rect};
use swarmfloor_base::cache::kept;
use swarmfloor_draw::{OrbitCamera, PlaneCamera, Projection, Viewport};

pub use feed::Interop;
pub use gl::Display;
pub use panes::pane_texture;

use swarmfloor_compute::{Device, Timings, TraceRange};
use swarmfloor_lab::preview::Pane;
use swarmfloor_sim::Simulation;
use swarmfloor_sim::view::{Overlay, Scale, Space, Stage};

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
pub struct FrameContents<'a> {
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

impl FrameContents<'_> {
    fn projection(&self) -> Projection {
        let size = [self.viewport.width, self.viewport.height];
        let scale = self.look.plane.scale * f64::from(self.pixels_per_point);
        let middle = DVec2::from(size.map(f64::from)) / 2.0;
        Projection {
            viewport: Viewport {
                left: self.viewport.left,
                bottom: self.viewport.bottom,
                width: size[0],
                height: size[1],
            },
            origin: middle - self.look.plane.centre * scale,
            scale,
            pixels_per_point: self.pixels_per_point,
        }
    }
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
        let panes = kept(
            &mut self.panes,
            |_| true,
            || panes::Panes::new(&self.display, device),
        )?;
        panes.paint(shown, self.agents.drawn.interop.clone(), painter)
    }

    pub fn draw(&mut self, target: &mut Frame, picture: &FrameContents) -> Result<()> {
        let _range = TraceRange::new("draw");
        // First, since mapping a buffer waits for the GL commands before it.
        self.agents.pack(&self.display, picture)?;
        if let Space::Plane { width, height } = picture.stage.space {
            let view = picture.projection();
            self.backdrop
                .set_floor(picture.stage.floor.as_ref(), picture.complete);
            self.backdrop
                .draw(&self.display, target, &view, [width, height])?;
            if let Some(overlay) = picture.overlay {
                self.overlays.draw(&self.display, target, &view, overlay)?;
            }
        }
        self.agents.draw(&self.display, target, picture)?;
        match (picture.stage.space, picture.overlay) {
            (Space::Volume { radius }, Some(overlay)) => {
                self.overlays
                    .draw_in_volume(&self.display, target, picture, radius, overlay)
            }
            _ => Ok(()),
        }
    }
}
