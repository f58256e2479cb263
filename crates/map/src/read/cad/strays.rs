//! Shapes that were left far from the plan, and would make a dot of it.

use glam::DVec2;

use super::model::{Extent, Shape};

/// A stray reaches this many times as far from the plan's middle as all that is nearer.
const GAP: f64 = 3.0;

/// Returns how many there were.
pub(super) fn remove(shapes: &mut Vec<Shape>) -> usize {
    // Neither one very long line nor one finely drawn symbol outweighs a building.
    let weight = |shape: &Shape| {
        let length: f64 = shape.segments().map(|[from, to]| from.distance(to)).sum();
        let steps = || shape.segments().map(|[from, to]| to - from);
        let turns = steps().zip(steps().skip(1)).map(|(a, b)| a.angle_to(b));
        let corners = turns.filter(|angle| angle.abs() > 0.5).take(7).count();
        length.powf(0.1) * (1 + corners) as f64
    };
    let mut weighed: Vec<_> = shapes.iter().map(|it| (it.extent, weight(it))).collect();
    let half = weighed.iter().map(|(_, weight)| weight).sum::<f64>() / 2.0;
    let mut median_by = |key: &dyn Fn(Extent) -> f64| {
        weighed.sort_by(|a, b| key(a.0).total_cmp(&key(b.0)));
        let mut sum = 0.0;
        let median = weighed.iter().find(|(_, weight)| {
            sum += weight;
            sum >= half
        });
        median.map_or(0.0, |&(extent, _)| key(extent))
    };
    let middle = DVec2::from([0, 1].map(|axis| median_by(&|it| it.low.midpoint(it.high)[axis])));
    let reach = |it: Extent| (it.high - middle).max(middle - it.low).max_element();
    let mut radius = median_by(&reach);
    for (index, &(extent, _)) in weighed.iter().enumerate() {
        let next = reach(extent);
        if next > GAP * radius && radius > 0.0 {
            let band = weighed[index..].iter().map(|&(extent, _)| extent);
            if !surround(
                band.take_while(|&it| reach(it) <= GAP * next),
                middle,
                radius,
            ) {
                break;
            }
        }
        radius = radius.max(next);
    }
    let before = shapes.len();
    shapes.retain(|shape| reach(shape.extent) <= radius);
    before - shapes.len()
}

/// Whether they reach past `radius` on three sides at least, as a hall's walls are round its contents.
fn surround(extents: impl Iterator<Item = Extent> + Clone, middle: DVec2, radius: f64) -> bool {
    let sides = [(0, 1), (1, 0)].into_iter().flat_map(|(along, across)| {
        let in_line = extents
            .clone()
            .filter(move |it| it.low[across] < middle[across] && middle[across] < it.high[across]);
        [
            in_line
                .clone()
                .any(|it| it.low[along] < middle[along] - radius),
            in_line
                .clone()
                .any(|it| it.high[along] > middle[along] + radius),
        ]
    });
    sides.filter(|&is_there| is_there).count() >= 3
}
