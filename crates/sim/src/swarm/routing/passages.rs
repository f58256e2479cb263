//! Finding the passages where two agents cannot pass each other, and their mouths.
//!
//! A throat is a point of the medial axis (Blum, 1967) with near walls on opposite sides. A passage
//! is the standing room round connected throats, with any pocket among them, such as a junction,
//! that is too small to wait in.

use std::f32::consts::PI;

use glam::Vec2;
use rayon::prelude::*;
use swarmfloor_kernels::abi::swarm::{
    GROUND_IN_PASSAGE, GROUND_NEAR_PASSAGE, MAX_PASSAGES, MOUTH_BITS, PASSAGE_LOOK_AHEAD, Passage,
};
use swarmfloor_map::raster::{Regions, regions};

use super::wavefront::Wavefront;
use crate::swarm::ground::{Ground, PASSING_WIDTH};
use crate::swarm::params::STRIDE;

/// The directions in which a pixel is tested for walls on both sides.
const THROAT_DIRECTIONS: u8 = 8;
/// How steeply the clearance falls to both sides of a throat. In a room's corner it is 0.71.
const THROAT_SLOPE: f32 = 0.81;
/// The least half length of a passage, in radii, so that no look ahead strides over a thin door.
const MIN_HALF_LENGTH: f32 = 0.75;
/// Standing room of less than this, in square diameters, is no place to wait.
const MIN_WAITING_ROOM: f32 = 9.0;
/// How long a mouth stays open while others wait: this many steps, and the time that it takes to
/// walk to the passage's innermost point this many times. Longer turns lose less to clearing it.
const MIN_GREEN_STEPS: f32 = 100.0;
const GREEN_WALKS: f32 = 4.0;
/// The length that an agent takes up in a file, in diameters.
const HEADWAY: f32 = 1.4;

#[derive(Default)]
pub(crate) struct Passages {
    pub list: Vec<Passage>,
    /// For each pixel, the number of the nearest mouth of its passage, or 0. Empty if `list` is.
    pub mouths: Vec<u32>,
}

impl Passages {
    /// Those that have a pixel that `is_on_a_route`. They are marked in the ground's `words`.
    pub(crate) fn find(
        ground: &Ground,
        words: &mut [u32],
        is_on_a_route: impl Fn(u32) -> bool + Sync,
    ) -> Self {
        let throats = Throats::new(ground);
        let pixels = words.par_iter().enumerate().with_min_len(1 << 14);
        if !pixels.any(|(pixel, &word)| is_on_a_route(word) && throats.contains(pixel)) {
            return Self::default();
        }
        let mut narrow = throats.standing_room();
        absorb_pockets(ground, &mut narrow);
        let all = regions_of(ground, &narrow);
        let mut is_used = vec![false; all.sizes.len()];
        for (&label, &word) in all.labels.iter().zip(&*words) {
            if label != Regions::NONE {
                is_used[label as usize] |= is_on_a_route(word);
            }
        }
        let used = is_used.iter_mut().filter(|is_used| **is_used);
        used.skip(MAX_PASSAGES as usize)
            .for_each(|is_used| *is_used = false);
        for (narrow, &label) in narrow.iter_mut().zip(&all.labels) {
            *narrow = *narrow && is_used[label as usize];
        }
        Self::of(ground, narrow, words)
    }

    pub(crate) fn contains(&self, pixel: usize) -> bool {
        self.mouths.get(pixel).is_some_and(|&mouth| mouth != 0)
    }

    fn of(ground: &Ground, narrow: Vec<bool>, words: &mut [u32]) -> Self {
        let passages = regions_of(ground, &narrow);
        let rims = numbered_rims(ground, &narrow, &passages);
        let radius = ground.radius_in_pixels();

        // A passage that is the whole floor has no rim.
        let first_mouth = |&label: &u32| match label {
            Regions::NONE => 0,
            label => label << MOUTH_BITS | 1,
        };
        let mut mouths: Vec<u32> = passages.labels.par_iter().map(first_mouth).collect();
        let mut depths = vec![0; narrow.len()];
        let mut deepest = vec![0; passages.sizes.len()];
        for reached in Wavefront::across_lanes(ground, narrow, &rims, usize::MAX).reached {
            mouths[reached.pixel as usize] = reached.label;
            depths[reached.pixel as usize] = reached.distance;
            deepest[(reached.label >> MOUTH_BITS) as usize] = reached.distance;
        }

        let passage = |&depth: &u32| Passage {
            capacity: u32::MAX,
            green_time: (MIN_GREEN_STEPS + GREEN_WALKS * depth as f32 / (STRIDE * radius)) as u32,
            ..Passage::default()
        };
        let mut list: Vec<Passage> = deepest.iter().map(passage).collect();
        // A convoy into a dead end is no longer than the station that it stands in.
        for arrivals in &ground.arrivals {
            let inside = || (arrivals.iter().map(|&at| at as usize)).filter(|&at| mouths[at] != 0);
            if let Some(outermost) = inside().min_by_key(|&at| depths[at])
                && 2 * inside().count() > arrivals.len()
            {
                let length = inside().map(|at| depths[at] - depths[outermost]).max();
                let fit = 1 + (length.unwrap_or(0) as f32 / (HEADWAY * 2.0 * radius)) as u32;
                let capacity = &mut list[(mouths[outermost] >> MOUTH_BITS) as usize].capacity;
                *capacity = fit.min(*capacity);
            }
        }

        // In steps along the axes, a diagonal is longer.
        let reach = (PASSAGE_LOOK_AHEAD as f32 * radius * std::f32::consts::SQRT_2) as usize;
        for reached in Wavefront::across_lanes(ground, ground.home.clone(), &rims, reach).reached {
            words[reached.pixel as usize] |= GROUND_NEAR_PASSAGE;
        }
        let inside = words.par_iter_mut().zip(&mouths);
        inside
            .filter(|(_, mouth)| **mouth != 0)
            .for_each(|(word, _)| *word |= GROUND_IN_PASSAGE | GROUND_NEAR_PASSAGE);
        Self { list, mouths }
    }
}

struct Throats<'a> {
    ground: &'a Ground,
    /// The clearance at which two agents can pass.
    wide: u32,
    /// For each direction, the offset to a pixel about a radius away, and its length.
    probes: Vec<(isize, f32)>,
}

impl<'a> Throats<'a> {
    fn new(ground: &'a Ground) -> Self {
        let radius = ground.radius_in_pixels();
        let probe = |direction: u8| {
            let angle = f32::from(direction) * PI / f32::from(THROAT_DIRECTIONS);
            let to = (Vec2::from_angle(angle) * radius.round().max(1.0)).round();
            let offset = to.y as isize * ground.width as isize + to.x as isize;
            (offset, to.length())
        };
        Self {
            ground,
            wide: (PASSING_WIDTH * radius).powi(2) as u32,
            probes: (0..THROAT_DIRECTIONS).map(probe).collect(),
        }
    }

    #[inline]
    fn contains(&self, pixel: usize) -> bool {
        let Ground {
            clearance, home, ..
        } = self.ground;
        let at = |offset: isize| (clearance[pixel.wrapping_add_signed(offset)] as f32).sqrt();
        let is_ridge = |&(offset, length): &(isize, f32)| {
            at(0) - (at(offset) + at(-offset)) / 2.0 >= THROAT_SLOPE * length
        };
        clearance[pixel] < self.wide && home[pixel] && self.probes.iter().any(is_ridge)
    }

    /// Where an agent can stand beside a throat.
    fn standing_room(&self) -> Vec<bool> {
        let (ground, radius) = (self.ground, self.ground.radius_in_pixels());
        let pixels = (0..ground.home.len()).into_par_iter().with_min_len(1 << 14);
        let throats: Vec<usize> = pixels.filter(|&pixel| self.contains(pixel)).collect();
        let mut room = vec![false; ground.home.len()];
        for throat in throats {
            // No more than the clearance and a pixel, so it stays on the raster.
            let clearance = (ground.clearance[throat] as f32).sqrt();
            let reach = (clearance - radius + 1.5).clamp(0.0, clearance + 0.5);
            let reach = reach.max(MIN_HALF_LENGTH * radius);
            for up in -(reach as isize)..=reach as isize {
                let half = (reach * reach - (up * up) as f32).sqrt() as usize;
                let middle = throat.wrapping_add_signed(up * ground.width as isize);
                let chord = middle - half..=middle + half;
                room[chord.clone()].copy_from_slice(&ground.home[chord]);
            }
        }
        room
    }
}

fn regions_of(ground: &Ground, mask: &[bool]) -> Regions {
    regions(mask, ground.width as u32, ground.height as u32)
}

fn absorb_pockets(ground: &Ground, narrow: &mut [bool]) {
    let pixels = ground.home.par_iter().zip(&*narrow);
    let wide: Vec<bool> = pixels.map(|(&home, &narrow)| home && !narrow).collect();
    let rooms = regions_of(ground, &wide);
    let least = (MIN_WAITING_ROOM * (2.0 * ground.radius_in_pixels()).powi(2)) as u32;
    let pixels = narrow.par_iter_mut().zip(&rooms.labels);
    pixels.for_each(|(narrow, &room)| {
        *narrow |= room != Regions::NONE && rooms.sizes[room as usize] < least;
    });
}

/// The pixels of passages that touch other standing room, each with the number of its mouth.
fn numbered_rims(ground: &Ground, narrow: &[bool], passages: &Regions) -> Vec<(u32, u32)> {
    let is_wide = |pixel: usize| ground.home[pixel] && !narrow[pixel];
    let is_rim = |pixel: usize| {
        let rows = || [pixel - ground.width, pixel, pixel + ground.width].into_iter();
        narrow[pixel] && rows().any(|middle| (middle - 1..=middle + 1).any(is_wide))
    };
    let rim: Vec<bool> = (0..narrow.len()).into_par_iter().map(is_rim).collect();
    let mouths = regions_of(ground, &rim);
    let mut numbers = vec![None; mouths.sizes.len()];
    let mut counts = vec![0; passages.sizes.len()];
    let numbered = (0..rim.len()).filter(|&pixel| rim[pixel]).map(|pixel| {
        let passage = passages.labels[pixel];
        let number = numbers[mouths.labels[pixel] as usize].get_or_insert_with(|| {
            // Mouths past the last number share it, and part as after any stall if they meet.
            let count = &mut counts[passage as usize];
            *count = (*count + 1).min((1 << MOUTH_BITS) - 1);
            passage << MOUTH_BITS | *count
        });
        (pixel as u32, *number)
    });
    numbered.collect()
}
