//! How a plane lands on a canvas.

use glam::DVec2;

/// A rectangle of pixels.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Viewport {
    /// From the left edge of the target.
    pub left: u32,
    /// From its bottom edge.
    pub bottom: u32,
    /// Pixels across.
    pub width: u32,
    /// Pixels up.
    pub height: u32,
}

impl Viewport {
    pub(crate) fn whole((width, height): (u32, u32)) -> Self {
        Self {
            left: 0,
            bottom: 0,
            width,
            height,
        }
    }
}

/// A scale and an offset from a scene's units to pixels.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Projection {
    /// The canvas.
    pub viewport: Viewport,
    /// Pixels from the canvas's lower left corner to the plane's.
    pub origin: DVec2,
    /// Pixels for each of the scene's units.
    pub scale: f64,
    /// The screen's scale factor.
    pub pixels_per_point: f32,
}

impl Projection {
    /// `origin` as shaders and kernels take it.
    pub fn origin(&self) -> [f32; 2] {
        self.origin.as_vec2().into()
    }

    /// The canvas's width and height.
    pub fn size(&self) -> DVec2 {
        DVec2::new(self.viewport.width.into(), self.viewport.height.into())
    }
}
