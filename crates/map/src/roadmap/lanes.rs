//! Choosing parallel lanes that cover the most floor, as a weighted interval schedule.
//!
//! Each pass picks whole rows or columns, a pitch or more apart. Later passes fill what is left
//! where one part of a building is out of line with another.

use rayon::prelude::*;

use super::clearance::{Clearance, Dock, Point};

/// The shortest lane of each pass, in pitches.
const SHORTEST: [i32; 4] = [2, 1, 0, 0];
/// What a point of a lane is worth, and the most that it gains by keeping clear of walls.
const POINT_WORTH: u64 = 64;
const CLEARANCE_WORTH: u64 = 4;
/// From this many pitches, a lane counts double.
const LONG_LANE: u64 = 8;

/// A straight stretch on which a robot fits.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) struct Lane {
    /// 0 along a row, and 1 along a column.
    pub(super) axis: usize,
    /// That row or column.
    pub(super) line: i32,
    /// Its first and last point along it.
    pub(super) ends: [i32; 2],
    /// The pass that laid it, from 1; 0 if it mends a missed opening.
    pub(super) pass: usize,
}

/// A point that a lane should pass through.
#[derive(Clone, Copy)]
pub(super) struct Aim {
    pub(super) axis: usize,
    pub(super) at: Point,
    /// How many points to either side still count for something.
    pub(super) leeway: i32,
}

pub(super) fn point_on(axis: usize, line: i32, along: i32) -> Point {
    if axis == 0 {
        [along, line]
    } else {
        [line, along]
    }
}

impl Lane {
    pub(super) fn point(&self, along: i32) -> Point {
        point_on(self.axis, self.line, along)
    }

    pub(super) fn spans(&self, along: i32) -> bool {
        (self.ends[0]..=self.ends[1]).contains(&along)
    }
}

/// The ends of each stretch of `0..length` that is open.
pub(super) fn stretches(
    length: i32,
    is_open: impl Fn(i32) -> bool,
) -> impl Iterator<Item = [i32; 2]> {
    let mut end = 0;
    std::iter::from_fn(move || {
        let start = (end..length).find(|&along| is_open(along))?;
        end = (start..length)
            .find(|&along| !is_open(along))
            .unwrap_or(length);
        Some([start, end - 1])
    })
}

/// Lanes lead through the centres of small stations.
pub(super) fn aims_of(clearance: &Clearance, docks: &[Dock]) -> Vec<Aim> {
    let of_dock = |&dock: &Dock| {
        let axes = (0..2).filter(move |&axis| dock.is_narrow[1 - axis]);
        axes.map(move |axis| Aim {
            axis,
            at: dock.at,
            leeway: clearance.pitch / 2,
        })
    };
    docks.iter().flat_map(of_dock).collect()
}

/// Pass by pass.
pub(super) fn lay(clearance: &Clearance, aims: &[Aim]) -> Vec<Lane> {
    let (rows, columns) = rayon::join(
        || lay_along(clearance, 0, aims),
        || lay_along(clearance, 1, aims),
    );
    let mut lanes = [rows, columns].concat();
    lanes.sort_by_key(|lane| lane.pass);
    lanes
}

fn lay_along(clearance: &Clearance, axis: usize, aims: &[Aim]) -> Vec<Lane> {
    let (length, lines, pitch) = (
        clearance.size[axis],
        clearance.size[1 - axis],
        clearance.pitch,
    );
    let mut worths = point_worths(clearance, axis);
    let mut lanes = Vec::new();
    for (pass, shortest) in (1..).zip(SHORTEST) {
        let candidates = |line: i32| {
            let row = &worths[line as usize];
            let worth = move |[from, to]: [i32; 2]| {
                let own = row[from as usize..=to as usize].iter().flatten();
                let long = LONG_LANE * pitch as u64;
                let useful = own.clone().filter(|&&worth| worth > 0).count() as i32;
                let worth = own.map(|&worth| u64::from(worth)).sum::<u64>()
                    * (long + long.min((to - from) as u64));
                (2 * useful > to - from && to - from >= shortest * pitch).then_some((
                    Lane {
                        axis,
                        line,
                        ends: [from, to],
                        pass,
                    },
                    worth,
                ))
            };
            stretches(length, move |along| row[along as usize].is_some()).filter_map(worth)
        };
        let mut scores: Vec<u64> = (0..lines)
            .into_par_iter()
            .map(|line| candidates(line).map(|(_, worth)| worth).sum())
            .collect();

        // An aim is worth a little more than the best lane that it might cost.
        let prize = scores.iter().max().unwrap_or(&0) * 5 / 4;
        for aim in aims.iter().filter(|aim| aim.axis == axis) {
            let (middle, along) = (aim.at[1 - axis], aim.at[axis]);
            for line in (middle - aim.leeway).max(0)..=(middle + aim.leeway).min(lines - 1) {
                let is_through =
                    worths[line as usize][along as usize].is_some() && scores[line as usize] > 0;
                let nearness = (aim.leeway + 1 - (line - middle).abs()) as u64;
                scores[line as usize] +=
                    u64::from(is_through) * prize * nearness / (aim.leeway as u64 + 1);
            }
        }
        let chosen = schedule(&scores, pitch as usize).into_iter();
        let laid: Vec<_> = chosen.flat_map(candidates).map(|(lane, _)| lane).collect();
        for lane in &laid {
            for line in (lane.line - pitch + 1).max(0)..(lane.line + pitch).min(lines) {
                worths[line as usize][lane.ends[0] as usize..=lane.ends[1] as usize].fill(None);
            }
        }
        lanes.extend(laid);
    }
    lanes
}

/// Line by line; None where a robot does not fit. A lane that hugs a wall too closely to turn off
/// it is worth nothing, unless the passage has no room for a better one.
fn point_worths(clearance: &Clearance, axis: usize) -> Vec<Vec<Option<u8>>> {
    let (length, lines, pitch) = (
        clearance.size[axis],
        clearance.size[1 - axis],
        clearance.pitch,
    );
    let worth = |line: i32, along: i32| {
        let at = |line: i32| point_on(axis, line, along);
        let leads_to_room = |step: i32| {
            let across = (1..pitch).map(|count| at(line + step * count));
            across
                .take_while(|&point| clearance.can_drive(axis, point))
                .any(|point| clearance.can_turn(point))
        };
        if !clearance.can_turn(at(line)) && (leads_to_room(-1) || leads_to_room(1)) {
            return 0;
        }
        let full = (pitch * pitch) as u64;
        let clear = full.min(clearance.squared_distance(at(line)).into());
        let turning = u64::from(clearance.can_turn(at(line))) * POINT_WORTH / 4;
        (POINT_WORTH + turning + CLEARANCE_WORTH * clear / full) as u8
    };
    let row = |line: i32| {
        let of = |along: i32| {
            clearance
                .can_drive(axis, point_on(axis, line, along))
                .then(|| worth(line, along))
        };
        (0..length).map(of).collect()
    };
    (0..lines).into_par_iter().map(row).collect()
}

/// The lines with the highest sum of scores that are `apart` or more from each other, ascending.
fn schedule(scores: &[u64], apart: usize) -> Vec<i32> {
    // `best[n]` is the most that the first n lines give.
    let mut best = vec![0; scores.len() + 1];
    for (line, score) in scores.iter().enumerate() {
        best[line + 1] = best[line].max(score + best[(line + 1).saturating_sub(apart)]);
    }
    let (mut chosen, mut count) = (Vec::new(), scores.len());
    while count > 0 {
        let is_taken = best[count] > best[count - 1];
        chosen.extend(is_taken.then_some(count as i32 - 1));
        count = count.saturating_sub(if is_taken { apart } else { 1 });
    }
    chosen.reverse();
    chosen
}
