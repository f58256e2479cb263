//! What a scene tells the window about itself, and what the window tells it of the pointer.
//!
//! Positions have x to the right and y up. On a floor they are floor metres.

use std::sync::Arc;

use swarmfloor_map::Floor;

/// What a scene's agents move in, and how they look.
#[derive(Clone, Debug)]
pub struct Stage {
    /// Its extent.
    pub space: Space,
    /// The plan under them.
    pub floor: Option<Arc<Floor>>,
    /// The unit of length, for the scale bar; empty where lengths are pure numbers.
    pub unit: &'static str,
    /// Their shape.
    pub glyph: Glyph,
    /// In the scene's units.
    pub agent_radius: f32,
    /// Holding the pointer attracts or repels agents.
    pub pointable: bool,
}

/// The extent of a scene.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Space {
    /// A rectangle from the origin, seen from above.
    Plane {
        /// Along x.
        width: f32,
        /// Along y.
        height: f32,
    },
    /// Three dimensions, with most of the agents within `radius` of the origin.
    Volume {
        /// In the scene's units.
        radius: f32,
    },
}

/// How an agent is drawn where it is large enough to have a shape.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Glyph {
    /// An arrowhead.
    Dart,
    /// A disc with a mark at its front.
    Disc,
    /// Rectangles with that mark: half of each one's length and width, in radii.
    Boxes([[f32; 2]; 8]),
    /// A glow that adds to those behind it.
    Star,
}

impl Glyph {
    /// Those of boxes; zeros for any other.
    pub fn outlines(self) -> [[f32; 2]; 8] {
        match self {
            Self::Boxes(outlines) => outlines,
            Self::Dart | Self::Disc | Self::Star => Default::default(),
        }
    }
}

/// One meaning of `Instance::shade`.
#[derive(Clone, Debug, PartialEq)]
pub struct Colouring {
    /// As the window lists it.
    pub name: &'static str,
    /// What its shades stand for.
    pub scale: Scale,
}

/// How shades map to values.
#[derive(Clone, Debug, PartialEq)]
pub enum Scale {
    /// Shades 0 and 1 stand for these values.
    Range {
        /// At shade 0.
        low: f32,
        /// At shade 1.
        high: f32,
        /// Empty for a pure number.
        unit: &'static str,
    },
    /// Shades 0 to 1 go once round the compass, anticlockwise from +x.
    Compass,
    /// A shade is an index into these labels.
    Categories(&'static [&'static str]),
}

/// An overlay that a scene offers.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct OverlayKind {
    /// As the window lists it.
    pub name: &'static str,
    /// Its tooltip.
    pub help: &'static str,
}

/// A picture laid over a scene. A scene returns the same `Arc` until the picture changes.
#[derive(Clone, Debug, PartialEq)]
pub enum Overlay {
    /// A vector field.
    Arrows(Vec<Arrow>),
    /// A heat map.
    Heat(Heat),
    /// Outlines in a volume, each by its lowest and its highest corner.
    Boxes(Vec<[[f32; 3]; 2]>),
}

/// One vector of a field.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Arrow {
    /// In the scene's units.
    pub centre: [f32; 2],
    /// From its tail to its tip.
    pub span: [f32; 2],
    /// Coloured as a category.
    pub category: u32,
}

/// A scalar field on a grid.
#[derive(Clone, Debug, PartialEq)]
pub struct Heat {
    /// The size of the rectangle that it covers, from the origin.
    pub extent: [f32; 2],
    /// Values in a row.
    pub columns: u32,
    /// From the bottom row up. Zero is drawn clear.
    pub values: Vec<f32>,
    /// The value at the top of the colour scale.
    pub high: f32,
    /// Of the values.
    pub unit: &'static str,
}

/// A figure to show beside the scene.
#[derive(Clone, Debug, PartialEq)]
pub enum Readout {
    /// With `plot`, the window keeps its recent history and draws it.
    Number {
        /// What it measures.
        label: &'static str,
        /// The latest.
        value: f64,
        /// Empty for a pure number.
        unit: &'static str,
        /// Whether its history is drawn.
        plot: bool,
    },
    /// A state in words.
    Text {
        /// What it describes.
        label: &'static str,
        /// The words.
        text: String,
    },
    /// Something that needs the user's attention, and where it is.
    Alert {
        /// What is wrong.
        text: String,
        /// In the scene's units.
        place: Option<[f32; 2]>,
    },
}

/// The pointer, held on a scene.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Pointer {
    /// In the scene's units.
    pub position: [f32; 2],
    /// How far its force is felt, which the window ties to the zoom.
    pub reach: f32,
    /// False if it attracts.
    pub repels: bool,
}
