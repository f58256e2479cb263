//! Drawing that needs no display: cameras, palettes, the splat kernels and whole pictures.
#![allow(unsafe_code, reason = "it launches kernels")]

mod camera;
#[cfg(any(test, feature = "testing"))]
pub mod colour_blindness;
pub mod floor_picture;
mod offscreen;
pub mod palette;
mod projection;
mod splat;

pub use camera::{OrbitCamera, PlaneCamera};
pub use offscreen::Offscreen;
pub use projection::{Projection, Viewport};
pub use splat::{Exposure, Splat, rehearse, star_view};
