//! Shortest ways back to a set of pixels, at full resolution: a breadth-first wavefront (Lee, 1961).

use crate::swarm::direction::{neighbours, opposite};
use crate::swarm::ground::Ground;

#[derive(Clone, Copy)]
pub(crate) struct Reached {
    pub pixel: u32,
    /// In steps along the axes.
    pub distance: u32,
    /// That of the source that reached it.
    pub label: u32,
    /// Toward the source; diagonal where both axes lead nearer.
    pub way: u8,
}

impl Reached {
    fn source((pixel, label): (u32, u32)) -> Self {
        Self {
            pixel,
            distance: 0,
            label,
            way: 0,
        }
    }
}

pub(crate) struct Wavefront {
    /// The sources, then the pixels around them, nearest first.
    pub reached: Vec<Reached>,
}

impl Wavefront {
    /// Spreads from `sources` over the `open` pixels, up to `depth` steps, against no lane.
    pub(crate) fn new(
        ground: &Ground,
        open: Vec<bool>,
        sources: impl Iterator<Item = (u32, u32)>,
        depth: usize,
    ) -> Self {
        Self::spread(ground.width, open, sources, depth, |pixel| {
            ground.forbidden(pixel)
        })
    }

    /// The same, as if there were no lanes.
    pub(crate) fn across_lanes(
        ground: &Ground,
        open: Vec<bool>,
        sources: &[(u32, u32)],
        depth: usize,
    ) -> Self {
        Self::spread(ground.width, open, sources.iter().copied(), depth, |_| 0)
    }

    /// The same on any raster whose rim is not open.
    pub(crate) fn spread(
        width: usize,
        open: Vec<bool>,
        sources: impl Iterator<Item = (u32, u32)>,
        depth: usize,
        forbidden: impl Fn(usize) -> u8,
    ) -> Self {
        // One byte a pixel keeps the search in the cache. Beside these two values it holds, for
        // the pixels of the front, the way back and the low bits of the label.
        const CLOSED: u8 = 0;
        const OPEN: u8 = 1 << 7;
        const WAY: u8 = 15;
        let tag = |label: u32| (label as u8 & 7) << 4;
        let mut marks: Vec<u8> = open.into_iter().map(|open| u8::from(open) * OPEN).collect();
        let mut reached: Vec<Reached> = sources.map(Reached::source).collect();
        reached
            .iter()
            .for_each(|source| marks[source.pixel as usize] = CLOSED);

        let mut front = 0..reached.len();
        for distance in (1..).take(depth) {
            for index in front.clone() {
                let Reached { pixel, label, .. } = reached[index];
                for (way, next) in neighbours(pixel as usize, width) {
                    let (mark, back) = (marks[next], opposite(way));
                    if mark == CLOSED || forbidden(next) == back {
                        continue;
                    }
                    if mark == OPEN {
                        marks[next] = tag(label) | back;
                        reached.push(Reached {
                            pixel: next as u32,
                            distance,
                            label,
                            way: 0,
                        });
                    } else if mark & !WAY == tag(label) && mark & way == 0 {
                        marks[next] |= back;
                    }
                }
            }
            front = front.end..reached.len();
            if front.is_empty() {
                break;
            }
            for reached in &mut reached[front.clone()] {
                reached.way = std::mem::replace(&mut marks[reached.pixel as usize], CLOSED) & WAY;
            }
        }
        Self { reached }
    }
}
