//! What a scene tells the window about itself, and what the window tells it of the pointer.
//!
//! Positions have x to the right and y up. On a floor they are floor metres.

use std::sync::Arc;

use crate::map::Floor;

#[derive(Clone, Debug)]
pub struct Stage {
    pub space: Space,
    pub floor: Option<Arc<Floor>>,
    /// The unit of length, for the scale bar; empty where lengths are pure numbers.
    pub unit: &'static str,
    pub glyph: Glyph,
    pub agent_radius: f32,
    /// Holding the pointer attracts or repels agents.
    pub pointable: bool,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Space {
    /// A rectangle from the origin, seen from above.
    Plane { width: f32, height: f32 },
    /// Three dimensions, with most of the agents within `radius` of the origin.
    Volume { radius: f32 },
}

/// How an agent is drawn where it is large enough to have a shape.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Glyph {
    /// An arrowhead.
    Dart,
    /// A disc with a mark at its front.
    Disc,
    /// A glow that adds to those behind it.
    Star,
}

/// One meaning of `Instance::shade`.
#[derive(Clone, Debug, PartialEq)]
pub struct Colouring {
    pub name: &'static str,
    pub scale: Scale,
}

#[derive(Clone, Debug, PartialEq)]
pub enum Scale {
    /// Shades 0 and 1 stand for these values.
    Range {
        low: f32,
        high: f32,
        unit: &'static str,
    },
    /// Shades 0 to 1 go once round the compass, anticlockwise from +x.
    Compass,
    /// A shade is an index into these labels.
    Categories(&'static [&'static str]),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct OverlayKind {
    pub name: &'static str,
    pub help: &'static str,
}

/// A picture laid over a plane. A scene returns the same `Arc` until the picture changes.
#[derive(Clone, Debug, PartialEq)]
pub enum Overlay {
    Arrows(Vec<Arrow>),
    Heat(Heat),
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Arrow {
    pub centre: [f32; 2],
    /// From its tail to its tip.
    pub span: [f32; 2],
    /// Coloured as a category.
    pub category: u32,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Heat {
    /// The size of the rectangle that it covers, from the origin.
    pub extent: [f32; 2],
    pub columns: u32,
    /// From the bottom row up. Zero is drawn clear.
    pub values: Vec<f32>,
    /// The value at the top of the colour scale.
    pub high: f32,
    pub unit: &'static str,
}

/// A figure to show beside the scene.
#[derive(Clone, Debug, PartialEq)]
pub enum Readout {
    /// With `plot`, the window keeps its recent history and draws it.
    Number {
        label: &'static str,
        value: f64,
        unit: &'static str,
        plot: bool,
    },
    Text {
        label: &'static str,
        text: String,
    },
    /// Something that needs the user's attention, and where it is.
    Alert {
        text: String,
        place: Option<[f32; 2]>,
    },
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Pointer {
    pub position: [f32; 2],
    /// How far its force is felt, which the window ties to the zoom.
    pub reach: f32,
    pub repels: bool,
}
