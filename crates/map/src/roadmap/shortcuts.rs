//! Finding the openings that a roadmap misses: doors, and the ways in to stations.

use std::collections::HashMap;

use rayon::prelude::*;

use super::clearance::{Clearance, Dock};
use super::lanes::{Aim, Lane, point_on, stretches};
use super::network::Network;
use super::{NO_NODE, Roadmap};

/// An opening counts as missed if the way round is this many edges longer.
const DETOUR: i32 = 8;

/// A lane through an opening, from a lane that crosses it to another, or to a dock.
pub(super) struct Shortcut {
    pub(super) lane: Lane,
    pub(super) aim: Aim,
    /// There is no way round it between two stations.
    pub(super) is_vital: bool,
}

/// Where a lane crosses a line, and that lane's nearest node.
type Crossing = (i32, u32);

/// Each reaches `depth` lanes past the first on either side of its opening.
pub(super) fn find(
    clearance: &Clearance,
    network: &Network,
    roadmap: &Roadmap,
    docks: &[Dock],
    depth: usize,
) -> Vec<Shortcut> {
    let served: Vec<_> = (0..roadmap.bays.len())
        .filter_map(|station| roadmap.part_of(station))
        .collect();
    let is_missed = |dock: &&Dock| {
        let (at, pitch) = (clearance.metres(dock.at), clearance.pitch_metres());
        let is_at = |port: [f64; 2]| (0..2).all(|axis| (port[axis] - at[axis]).abs() < pitch);
        let joined = roadmap.bays[dock.station]
            .iter()
            .take(roadmap.snug_bays[dock.station].max(1))
            .map(|&bay| &roadmap.nodes[bay as usize]);
        !joined
            .filter(|node| node.links != [NO_NODE; 4])
            .any(|node| is_at(node.ports[0]) || dock.is_narrow != [true; 2])
    };
    let mut found = Vec::new();
    for axis in 0..2 {
        let crossings = crossings(clearance, network, roadmap, axis);
        // The ends of each missed stretch, its line, and whether it is vital.
        let on_line = |line: i32| {
            let all = &crossings[line as usize];
            let is_open = |along: i32| clearance.can_drive(axis, point_on(axis, line, along));
            let mut missed = Vec::new();
            for [from, to] in stretches(clearance.size[axis], is_open) {
                let own = &all
                    [all.partition_point(|at| at.0 < from)..all.partition_point(|at| at.0 <= to)];
                for (index, &first) in own.iter().enumerate() {
                    let Some(next) =
                        (index..own.len()).find(|&next| own[next].0 - first.0 >= clearance.pitch)
                    else {
                        break;
                    };
                    let pair = [first, own[next]];
                    let ([near, far], length) = ([pair[0].1, pair[1].1], pair[1].0 - pair[0].0);
                    let parts = [near, far].map(|node| roadmap.parts[node as usize]);
                    let is_apart = parts[0] != parts[1];
                    if is_apart || !is_within(roadmap, near, far, length / clearance.pitch + DETOUR)
                    {
                        let is_vital = is_apart && parts.iter().all(|part| served.contains(part));
                        let ends = [
                            index.saturating_sub(depth),
                            (next + depth).min(own.len() - 1),
                        ];
                        missed.push((ends.map(|end| own[end].0), line, is_vital));
                    }
                }
            }
            missed
        };
        let mut missed: Vec<_> = (0..clearance.size[1 - axis])
            .into_par_iter()
            .flat_map_iter(on_line)
            .collect();
        missed.sort_unstable();
        for opening in missed.chunk_by(|a, b| a.0 == b.0 && a.1 + 1 == b.1) {
            let (ends, line, is_vital) = opening[opening.len() / 2];
            found.push(Shortcut {
                lane: Lane {
                    axis,
                    line,
                    ends,
                    pass: 0,
                },
                aim: Aim {
                    axis,
                    at: point_on(axis, line, ends[0].midpoint(ends[1])),
                    leeway: opening.len() as i32 / 2,
                },
                is_vital,
            });
        }
        for dock in docks.iter().filter(is_missed) {
            found.extend(spur(clearance, &crossings, axis, dock));
        }
    }
    found.sort_by_key(|shortcut| {
        (
            !shortcut.is_vital,
            shortcut.lane.ends[1] - shortcut.lane.ends[0],
        )
    });
    let mut kept: Vec<Shortcut> = Vec::new();
    for shortcut in found {
        let lane = shortcut.lane;
        let is_alongside = |Shortcut { lane: other, .. }: &Shortcut| {
            other.axis == lane.axis
                && (other.line - lane.line).abs() < clearance.pitch
                && other.ends[0] < lane.ends[1]
                && lane.ends[0] < other.ends[1]
        };
        if !kept.iter().any(is_alongside) {
            kept.push(shortcut);
        }
    }
    kept
}

/// Lengthens shortcuts that end near each other, as at two doors in a corner, until they meet.
pub(super) fn join_up(clearance: &Clearance, lanes: &mut [Lane]) {
    let reaching = |lane: Lane, along: i32| {
        let ends = [lane.ends[0].min(along), lane.ends[1].max(along)];
        let is_near = (ends[1] - ends[0]) - (lane.ends[1] - lane.ends[0]) < 2 * clearance.pitch;
        let is_open =
            || (ends[0]..=ends[1]).all(|along| clearance.can_drive(lane.axis, lane.point(along)));
        (is_near && clearance.can_turn(lane.point(along)) && is_open())
            .then_some(Lane { ends, ..lane })
    };
    for index in 0..lanes.len() {
        for earlier in 0..index {
            let (own, other) = (lanes[index], lanes[earlier]);
            if own.axis != other.axis
                && let Some(both) = reaching(own, other.line).zip(reaching(other, own.line))
            {
                (lanes[index], lanes[earlier]) = both;
            }
        }
    }
}

/// For each line along an axis, in order: the lanes across it that a robot could turn onto.
fn crossings(
    clearance: &Clearance,
    network: &Network,
    roadmap: &Roadmap,
    axis: usize,
) -> Vec<Vec<Crossing>> {
    let mut crossings = vec![Vec::new(); clearance.size[1 - axis] as usize];
    let across = network
        .lanes
        .iter()
        .zip(&network.stops)
        .filter(|(lane, _)| lane.axis != axis);
    for (lane, stops) in across {
        for line in
            (lane.ends[0]..=lane.ends[1]).filter(|&line| clearance.can_turn(lane.point(line)))
        {
            let after = stops.partition_point(|stop| stop.0 < line);
            let around = &stops[after.saturating_sub(1)..stops.len().min(after + 1)];
            let joined = around
                .iter()
                .filter(|stop| roadmap.nodes[stop.1 as usize].links != [NO_NODE; 4]);
            let nearest = joined.min_by_key(|stop| stop.0.abs_diff(line));
            crossings[line as usize].extend(nearest.map(|&(_, node)| (lane.line, node)));
        }
    }
    crossings.iter_mut().for_each(|line| line.sort_unstable());
    crossings
}

/// From the nearest lane that crosses a dock's line, a pitch or more away, to the dock.
fn spur(
    clearance: &Clearance,
    crossings: &[Vec<Crossing>],
    axis: usize,
    dock: &Dock,
) -> Option<Shortcut> {
    let (line, along) = (dock.at[1 - axis], dock.at[axis]);
    let is_open = |along: i32| clearance.can_drive(axis, point_on(axis, line, along));
    let [from, to] = stretches(clearance.size[axis], is_open)
        .find(|ends| ends[0] <= along && along <= ends[1])?;
    let usable = crossings[line as usize].iter().map(|crossing| crossing.0);
    let usable =
        usable.filter(|at| (from..=to).contains(at) && (at - along).abs() >= clearance.pitch);
    let start = usable.min_by_key(|at| at.abs_diff(along))?;
    Some(Shortcut {
        lane: Lane {
            axis,
            line,
            ends: [start.min(along), start.max(along)],
            pass: 0,
        },
        aim: Aim {
            axis,
            at: dock.at,
            leeway: 0,
        },
        is_vital: false,
    })
}

/// Whether so many edges lead from one node to another.
fn is_within(roadmap: &Roadmap, from: u32, to: u32, edges: i32) -> bool {
    if from == to || roadmap.nodes[from as usize].links.contains(&to) {
        return true;
    }
    let (mut depths, mut queue, mut done) = (HashMap::from([(from, 0)]), vec![from], 0);
    while let Some(&node) = queue.get(done).filter(|node| depths[node] < edges) {
        for next in roadmap.nodes[node as usize].links {
            if next == to {
                return true;
            }
            if next != NO_NODE && !depths.contains_key(&next) {
                depths.insert(next, depths[&node] + 1);
                queue.push(next);
            }
        }
        done += 1;
    }
    false
}
