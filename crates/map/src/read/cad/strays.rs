//! Shapes that were left far from the plan, or run far past it, and would make a dot of it.

use std::collections::BTreeMap;

use glam::DVec2;

use super::model::{Extent, Shape};

/// An overlong line is this many times the size of the plan.
const OVERLONG: f64 = 3.0;
/// A circle round the plan is no wall once it is this many times its size.
const OVERLONG_RING: f64 = 30.0;
/// The most overlong lines of a like length.
const MAX_OVERLONG: usize = 8;
/// Gaps within this ratio of each other are dealt with together.
const LIKE: f64 = 4.0;
/// Each one takes the strays of one order of magnitude.
const PASSES: usize = 8;
/// In radians: a sharper turn is a corner, and not part of a curve.
const CORNER: f64 = 0.5;

/// A shape, or several that are near each other.
#[derive(Clone, Copy)]
struct Part {
    extent: Extent,
    length: f64,
    /// Lines and curves between corners.
    sides: usize,
}

impl Part {
    fn of(shape: &Shape) -> Self {
        let steps = || shape.segments().map(|[from, to]| to - from);
        let turns = steps().zip(steps().skip(1)).map(|(a, b)| a.angle_to(b));
        Self {
            extent: shape.extent,
            length: steps().map(DVec2::length).sum(),
            sides: 1 + turns.filter(|angle| angle.abs() > CORNER).count(),
        }
    }

    fn with(self, other: Self) -> Self {
        Self {
            extent: Extent {
                low: self.extent.low.min(other.extent.low),
                high: self.extent.high.max(other.extent.high),
            },
            length: self.length + other.length,
            sides: self.sides + other.sides,
        }
    }

    fn size(self) -> f64 {
        self.extent.size().max_element()
    }

    /// Negative where they overlap.
    fn gap_to(self, other: Self) -> f64 {
        let (own, other) = (self.extent, other.extent);
        (other.low - own.high)
            .max(own.low - other.high)
            .max_element()
    }

    /// Neither a long line nor a finely drawn symbol outweighs a building.
    fn weight(self) -> f64 {
        self.size().min(self.length) * (self.sides.saturating_sub(2) as f64).sqrt()
    }
}

/// Returns how many there were.
pub(super) fn remove(shapes: &mut Vec<Shape>) -> usize {
    let before = shapes.len();
    let size = |shape: &Shape| shape.extent.size().max_element();
    shapes.sort_by(|a, b| size(b).total_cmp(&size(a)));
    let mut parts: Vec<_> = shapes.iter().map(Part::of).collect();
    for _ in 0..PASSES {
        let Some(count) = overlong(shapes, &parts) else {
            break;
        };
        shapes.drain(..count);
        parts.drain(..count);
    }
    if let Some(Part { extent, .. }) = plan_among(&parts) {
        shapes.retain(|it| {
            (it.extent.low.cmpge(extent.low) & it.extent.high.cmple(extent.high)).all()
        });
    }
    before - shapes.len()
}

/// How many of the first shapes, which are the largest, are lines that run far past the plan.
fn overlong(shapes: &[Shape], parts: &[Part]) -> Option<usize> {
    let mut plain = (parts.windows(2).take(MAX_OVERLONG)).take_while(|pair| pair[0].sides == 1);
    let count = 1 + plain.position(|pair| pair[0].size() > OVERLONG * pair[1].size())?;
    let (lines, plan) = (&shapes[..count], plan_among(&parts[count..])?);
    let ratio = parts[count - 1].size() / plan.size();
    // Walls are round what is in them, or else round their own middle.
    let all = Extent::round(lines);
    let middle = Extent {
        low: all.low.lerp(all.high, 0.4),
        high: all.low.lerp(all.high, 0.6),
    };
    let are_walls = (surround(lines, plan.extent) || surround(lines, middle))
        && (count > 2 || ratio < OVERLONG_RING);
    (ratio > OVERLONG && plan.sides >= 4 * count && !are_walls).then_some(count)
}

/// Whether they are straight out from an area on three of its sides at least.
fn surround(shapes: &[Shape], area: Extent) -> bool {
    let middle = area.low.midpoint(area.high);
    let sides = [(0, 1), (1, 0)].into_iter().flat_map(|(along, across)| {
        let crossings = || {
            shapes
                .iter()
                .flat_map(Shape::segments)
                .filter_map(move |[from, to]| {
                    let share = (middle[across] - from[across]) / (to[across] - from[across]);
                    (0.0..=1.0)
                        .contains(&share)
                        .then(|| from.lerp(to, share)[along])
                })
        };
        [
            crossings().any(|at| at < area.low[along]),
            crossings().any(|at| at > area.high[along]),
        ]
    });
    sides.filter(|&is_there| is_there).count() >= 3
}

/// All of them that belong to the plan, as one.
fn plan_among(parts: &[Part]) -> Option<Part> {
    let mut parts = parts.to_vec();
    for _ in 0..PASSES {
        let Some(near) = without_the_farthest(&parts) else {
            break;
        };
        parts.retain(|&part| near.gap_to(part) <= 0.0);
    }
    parts.into_iter().reduce(Part::with)
}

/// The weightiest island and all that is within its own size of it, if that leaves out some of less weight.
fn without_the_farthest(parts: &[Part]) -> Option<Part> {
    let mut islands = islands(parts);
    let mut near = *islands
        .iter()
        .max_by(|a, b| a.weight().total_cmp(&b.weight()))?;
    islands.sort_by(|&a, &b| near.gap_to(a).total_cmp(&near.gap_to(b)));
    let (mut lead, mut is_any_far) = (0.0, false);
    for island in islands {
        if near.gap_to(island) <= near.size() {
            near = near.with(island);
            lead += island.weight();
        } else {
            lead -= island.weight();
            is_any_far = true;
        }
    }
    (is_any_far && lead > 0.0).then_some(near)
}

/// What the widest empty bands, across and along, divide them into.
fn islands(parts: &[Part]) -> Vec<Part> {
    let bands = [0, 1].map(|axis| {
        let spans = parts
            .iter()
            .map(|it| [it.extent.low[axis], it.extent.high[axis]]);
        let mut spans: Vec<_> = spans.collect();
        spans.sort_by(|a, b| a[0].total_cmp(&b[0]));
        let mut end = spans.first().map_or(0.0, |span| span[0]);
        let bands = spans.into_iter().map(|[low, high]| {
            let band = [end, low];
            end = end.max(high);
            band
        });
        bands.filter(|[from, to]| from < to).collect::<Vec<_>>()
    });
    let widest = (bands.iter().flatten()).fold(0.0, |widest, [from, to]| (to - from).max(widest));
    let cuts = bands.map(|bands| {
        let wide = bands
            .into_iter()
            .filter(|[from, to]| LIKE * (to - from) >= widest);
        wide.map(|[_, to]| to).collect::<Vec<_>>()
    });
    let mut islands = BTreeMap::<_, Part>::new();
    for &part in parts {
        let place =
            [0, 1].map(|axis| cuts[axis].partition_point(|&cut| cut <= part.extent.low[axis]));
        let island = islands.entry(place);
        island.and_modify(|it| *it = it.with(part)).or_insert(part);
    }
    islands.into_values().collect()
}
