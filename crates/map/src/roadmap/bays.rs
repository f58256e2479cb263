//! The nodes from which each station is served.

use std::collections::HashMap;

use rayon::prelude::*;

use super::Node;
use crate::{Floor, Station};

/// In pitches. A station with no node of its own is served from one as near as this.
const REACH: f64 = 1.5;

/// For each station, those of the largest part that reaches it, and how many of them are snug.
pub(super) fn of_stations(
    floor: &Floor,
    pitch: f64,
    nodes: &[Node],
    parts: &[u32],
) -> (Vec<Vec<u32>>, Vec<usize>) {
    let square = |at: [f64; 2]| at.map(|metres| (metres / (4.0 * pitch)).floor() as i64);
    let (mut squares, mut sizes) = (HashMap::<_, Vec<u32>>::new(), vec![0u32; nodes.len()]);
    for (index, node) in (0..).zip(nodes) {
        squares
            .entry(square(node.ports[0]))
            .or_default()
            .push(index);
        sizes[parts[index as usize] as usize] += 1;
    }
    let at = |node: u32| nodes[node as usize].ports[0];
    // In whole micrometres, so that ties fall the same way wherever the plan lies.
    let distance =
        |a: [f64; 2], b: [f64; 2]| (glam::DVec2::from(a).distance(b.into()) * 1e6).round() as u64;
    let bays = |station: &Station| {
        let ([low, high], reach) = (floor.station_bounds(station), REACH * pitch);
        let (first, last) = (
            square(low.map(|at| at - reach)),
            square(high.map(|at| at + reach)),
        );
        let around = (first[1]..=last[1]).flat_map(|y| (first[0]..=last[0]).map(move |x| [x, y]));
        let gap_to = |node: u32| {
            if floor.is_on(station, at(node)) {
                return Some(0);
            }
            let is_near = (0..2)
                .all(|axis| (low[axis] - reach..=high[axis] + reach).contains(&at(node)[axis]));
            let pixels = station
                .pixels
                .iter()
                .take_while(|_| is_near)
                .map(|&pixel| floor.pixel_centre(pixel));
            let nearest = pixels.min_by_key(|&pixel| distance(pixel, at(node)))?;
            let gap = distance(nearest, at(node));
            (gap as f64 <= reach * 1e6 && floor.is_in_sight(at(node), nearest))
                .then_some(gap.max(1))
        };
        let listed = around.filter_map(|square| squares.get(&square)).flatten();
        let mut near: Vec<_> = listed
            .filter_map(|&node| Some((gap_to(node)?, node)))
            .collect();
        let part_of = |&(_, node): &(u64, u32)| parts[node as usize];
        let largest = near
            .iter()
            .map(part_of)
            .max_by_key(|&part| (sizes[part as usize], part));
        near.retain(|bay| Some(part_of(bay)) == largest);
        let centre = floor.station_centre(station);
        near.sort_by_key(|&(gap, node)| (gap, distance(at(node), centre), node));
        let snug = near
            .iter()
            .filter(|&&(gap, _)| (gap as f64) < pitch * 0.5e6)
            .count();
        (near.into_iter().map(|(_, node)| node).collect(), snug)
    };
    floor.stations.par_iter().map(bays).unzip()
}
