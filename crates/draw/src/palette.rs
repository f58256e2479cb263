//! Colours, chosen to stay apart for the common kinds of colour blindness.

use swarmfloor_map::StationKind;
use swarmfloor_sim::view::{Glyph, Scale};

/// In sRGB, in which everything but starlight is also blended.
pub type Rgb = [u8; 3];

/// Round the floor.
pub const BACKGROUND: Rgb = [0x0a, 0x0c, 0x11];

/// They differ in lightness or along blue to yellow, and never in red against green alone.
pub const CATEGORIES: [Rgb; 8] = [
    [0x5c, 0xc0, 0xf8],
    [0xff, 0xae, 0x2b],
    [0xe8, 0x40, 0x50],
    [0xf2, 0xf4, 0xf8],
    [0x80, 0x62, 0xf4],
    [0xf8, 0xf8, 0xb0],
    [0xe0, 0x20, 0x98],
    [0xb0, 0xb0, 0x98],
];

/// Keep-out zones.
pub const FORBIDDEN: Rgb = [0xf0, 0x5a, 0x6e];
/// Slow zones.
pub const SLOW: Rgb = [0xf5, 0xea, 0x5a];

/// The names by which shaders know colours.
pub const IN_SHADERS: [(&str, Rgb); 12] = [
    ("BACKGROUND", BACKGROUND),
    ("SPACE", [0x03, 0x04, 0x09]),
    ("GROUND", [0x11, 0x15, 0x1d]),
    ("WALL", [0x36, 0x40, 0x52]),
    ("WALL_RIM", [0x66, 0x75, 0x8f]),
    ("FORBIDDEN", FORBIDDEN),
    ("SLOW", SLOW),
    ("PICK_UP_COLOUR", station(StationKind::PickUp)),
    ("DROP_OFF_COLOUR", station(StationKind::DropOff)),
    ("CHARGER_COLOUR", station(StationKind::Charger)),
    ("PARKING_COLOUR", station(StationKind::Parking)),
    ("LIFT_COLOUR", station(StationKind::Lift)),
];

/// Blue against orange one way, and light against dark the other.
const COMPASS: [Rgb; 7] = [
    [0xff, 0x9d, 0x3c],
    [0xfb, 0xe8, 0x9a],
    [0x8f, 0xe8, 0xe0],
    [0x3f, 0xa4, 0xff],
    [0x7d, 0x62, 0xf0],
    [0xdc, 0x4f, 0x8e],
    [0xff, 0x9d, 0x3c],
];

/// From cool stars to hot ones.
const STARLIGHT: [Rgb; 6] = [
    [0xff, 0x66, 0x3a],
    [0xff, 0xa0, 0x4e],
    [0xff, 0xd2, 0x96],
    [0xa4, 0xc8, 0xff],
    [0x62, 0x9c, 0xff],
    [0x6a, 0x78, 0xff],
];

/// The colour of a kind of station.
pub const fn station(kind: StationKind) -> Rgb {
    match kind {
        StationKind::PickUp => CATEGORIES[0],
        StationKind::DropOff => CATEGORIES[1],
        StationKind::Charger => CATEGORIES[5],
        StationKind::Parking => CATEGORIES[4],
        StationKind::Lift => CATEGORIES[3],
    }
}

/// The colour of each shade.
#[derive(Clone, PartialEq)]
pub struct Palette {
    /// In RGBA, by index.
    pub colours: [[u8; 4]; 256],
    /// Turns a shade into an index.
    pub stretch: f32,
}

impl Palette {
    /// For agents shaded on this scale.
    pub fn of(scale: &Scale, glyph: Glyph) -> Self {
        match scale {
            Scale::Categories(_) => Self::categories(),
            Scale::Compass => Self::ramp(|share| between(&COMPASS, share)),
            Scale::Range { .. } if glyph == Glyph::Star => {
                Self::ramp(|share| between(&STARLIGHT, share))
            }
            // Its dark end would be lost on the ground.
            Scale::Range { .. } => Self::ramp(|share| {
                colorous::VIRIDIS
                    .eval_continuous(0.25 + 0.75 * share)
                    .as_array()
            }),
        }
    }

    /// For heat maps.
    pub fn heat() -> Self {
        Self::ramp(|share| {
            colorous::MAGMA
                .eval_continuous(0.15 + 0.8 * share)
                .as_array()
        })
    }

    /// A shade is an index into `CATEGORIES`.
    pub fn categories() -> Self {
        Self::new(1.0, |index| CATEGORIES[index % CATEGORIES.len()])
    }

    fn ramp(colour: impl Fn(f64) -> Rgb) -> Self {
        Self::new(255.0, |index| colour(index as f64 / 255.0))
    }

    fn new(stretch: f32, colour: impl Fn(usize) -> Rgb) -> Self {
        let colours = std::array::from_fn(|index| {
            let [red, green, blue] = colour(index);
            [red, green, blue, 255]
        });
        Self { colours, stretch }
    }

    /// The nearest entry to an `Instance::shade`.
    pub fn colour(&self, shade: f32) -> Rgb {
        let [red, green, blue, _] = self.colours[usize::from((shade * self.stretch).round() as u8)];
        [red, green, blue]
    }
}

/// The colour at `share`, from 0 to 1, along evenly spaced stops.
pub fn between(stops: &[Rgb], share: f64) -> Rgb {
    let along = share * (stops.len() - 1) as f64;
    let first = (along as usize).min(stops.len() - 2);
    std::array::from_fn(|channel| {
        let [from, to] = [first, first + 1].map(|stop| f64::from(stops[stop][channel]));
        (from + (to - from) * (along - first as f64)).round() as u8
    })
}

#[cfg(test)]
mod tests {
    use swarmfloor_map::survey::Class;

    use super::*;
    use crate::colour_blindness::assert_apart;

    #[test]
    fn legends_stay_apart_for_the_colour_blind() {
        assert_apart(&CATEGORIES);
        assert_apart(&Class::LEGEND.map(|(class, _)| class.colour()));
    }
}
