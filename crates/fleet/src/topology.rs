//! A grid's connectivity: its strongly connected components, its bridges, and the one-lane
//! passages that those make.

use std::collections::{BTreeMap, VecDeque};

use super::grid::Grid;

pub(crate) const NONE: u32 = u32::MAX;

/// Numbers the sets of cells that can all reach each other, for those sets that hold a seed.
pub(crate) fn strong_components(grid: &Grid, seeds: impl IntoIterator<Item = u32>) -> Vec<u32> {
    let mut labels = vec![NONE; grid.cells() as usize];
    let mut reached_by = labels.clone();
    let mut label = 0;
    for seed in seeds {
        if labels[seed as usize] != NONE {
            continue;
        }
        flood(seed, &mut reached_by, label, |cell, way| {
            grid.drive(cell, way)
                .filter(|&next| labels[next as usize] == NONE)
        });
        flood(seed, &mut labels, label, |cell, way| {
            grid.come_from(cell, way)
                .filter(|&from| reached_by[from as usize] == label)
        });
        label += 1;
    }
    labels
}

/// Labels what `next` leads to from `seed`, and returns those cells.
pub(crate) fn flood(
    seed: u32,
    labels: &mut [u32],
    label: u32,
    next: impl Fn(u32, u8) -> Option<u32>,
) -> Vec<u32> {
    labels[seed as usize] = label;
    let (mut cells, mut done) = (vec![seed], 0);
    while let Some(&cell) = cells.get(done) {
        let around = (0..4).filter_map(|direction| next(cell, direction));
        cells.extend(
            around.filter(|&other| std::mem::replace(&mut labels[other as usize], label) != label),
        );
        done += 1;
    }
    cells
}

/// If free cells join one of `starts` to a target, the cell at which the shortest such way first
/// leaves its strong component. Only a painted lane can be the cause of that.
pub(crate) fn lane_between(
    grid: &Grid,
    components: &[u32],
    starts: impl IntoIterator<Item = u32>,
    is_target: impl Fn(u32) -> bool,
) -> Option<u32> {
    let mut starts = Vec::from_iter(starts);
    starts.sort_unstable();
    let mut queue: VecDeque<_> = starts.into_iter().map(|cell| (cell, None)).collect();
    let mut seen = vec![false; components.len()];
    while let Some((cell, lane)) = queue.pop_front() {
        if is_target(cell) && lane.is_some() {
            return lane;
        }
        for next in (0..4).filter_map(|way| grid.joined(cell, way)) {
            if grid.free[next as usize] && !std::mem::replace(&mut seen[next as usize], true) {
                let leaves = components[next as usize] != components[cell as usize];
                queue.push_back((next, lane.or(leaves.then_some(next))));
            }
        }
    }
    None
}

/// What the planner must know of a grid's shape.
pub(crate) struct Topology {
    /// For each cell, its strongly connected component, or `NONE` where no robot starts.
    pub(crate) regions: Vec<u32>,
    /// For each cell, a bit for each direction whose edge is a bridge: one on no cycle.
    pub(crate) bridges: Vec<u8>,
    /// For each cell at the inner end of a bridge, the direction out across it, plus one; else
    /// zero. The inner side of a bridge is the one away from the largest room.
    pub(crate) exits: Vec<u8>,
    /// For each region with bridges, the passage that needs the most holes.
    pub(crate) tightest: BTreeMap<u32, Passage>,
}

/// A chain of bridges with no side branch.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Passage {
    /// The cells that must be without a robot for any robot to be able to get through: one for
    /// each edge, and one for each end that is a junction on no cycle (Auletta et al. 1999).
    pub(crate) holes_needed: u32,
    /// Halfway along.
    pub(crate) cell: u32,
}

impl Topology {
    pub(crate) fn new(grid: &Grid, regions: Vec<u32>) -> Self {
        let joined = |cell: u32, way| {
            let next = grid
                .drive(cell, way)
                .or_else(|| grid.come_from(cell, way))?;
            let region = regions[cell as usize];
            (region != NONE && regions[next as usize] == region).then_some(next)
        };
        let bridges = bridges(grid, joined);
        let has_bridges = bridges.iter().any(|&ways| ways != 0);
        Self {
            exits: match has_bridges {
                true => exits(grid, &bridges, joined),
                false => vec![0; bridges.len()],
            },
            tightest: tightest_passages(grid, &bridges, &regions),
            bridges,
            regions,
        }
    }

    pub(crate) fn is_bridge(&self, cell: u32, way: u8) -> bool {
        self.bridges[cell as usize] >> way & 1 == 1
    }

    pub(crate) fn max_holes_needed(&self) -> u32 {
        let needs = self.tightest.values().map(|passage| passage.holes_needed);
        needs.max().unwrap_or(0)
    }
}

fn tightest_passages(grid: &Grid, bridges: &[u8], regions: &[u32]) -> BTreeMap<u32, Passage> {
    // Zero for a cell that is on a cycle.
    let branches = |cell: u32| match bridges[cell as usize] {
        ways if ways == grid.ways[cell as usize] => ways.count_ones(),
        _ => 0,
    };
    let mut tightest = BTreeMap::new();
    let ends = (0..grid.cells()).filter(|&cell| bridges[cell as usize] != 0 && branches(cell) != 2);
    for end in ends {
        for mut way in (0..4).filter(|way| bridges[end as usize] >> way & 1 == 1) {
            let mut cells = vec![end];
            while let Some(next) = grid.drive(cells[cells.len() - 1], way) {
                cells.push(next);
                if branches(next) != 2 {
                    break;
                }
                way = (bridges[next as usize] & !(1 << (way ^ 2))).trailing_zeros() as u8;
            }
            let edges = cells.len() - 1;
            let junctions = [end, cells[edges]].map(|cell| u32::from(branches(cell) > 2));
            let passage = Passage {
                holes_needed: edges as u32 + junctions[0] + junctions[1],
                cell: cells[edges / 2],
            };
            let known = tightest.entry(regions[end as usize]).or_insert(passage);
            if passage.holes_needed > known.holes_needed {
                *known = passage;
            }
        }
    }
    tightest
}

fn exits(grid: &Grid, bridges: &[u8], joined: impl Fn(u32, u8) -> Option<u32>) -> Vec<u8> {
    let is_bridge = |cell: u32, way: u8| bridges[cell as usize] >> way & 1 == 1;

    let mut labels = vec![NONE; bridges.len()];
    let mut areas = Vec::new();
    for cell in (0..grid.cells()).filter(|&cell| grid.free[cell as usize]) {
        if labels[cell as usize] == NONE {
            let area = flood(cell, &mut labels, 0, |cell, way| {
                joined(cell, way).filter(|_| !is_bridge(cell, way))
            });
            areas.push((std::cmp::Reverse(area.len()), cell));
        }
    }
    areas.sort_unstable();

    let (mut exits, mut seen) = (vec![0; bridges.len()], vec![false; bridges.len()]);
    for (_, root) in areas {
        let mut stack =
            Vec::from_iter((!std::mem::replace(&mut seen[root as usize], true)).then_some(root));
        while let Some(cell) = stack.pop() {
            for way in 0..4 {
                let Some(next) = joined(cell, way).filter(|&next| !seen[next as usize]) else {
                    continue;
                };
                seen[next as usize] = true;
                exits[next as usize] = if is_bridge(cell, way) {
                    (way ^ 2) + 1
                } else {
                    0
                };
                stack.push(next);
            }
        }
    }
    exits
}

/// For each cell, a bit for each direction whose edge is a bridge. This is Tarjan's search (1974).
fn bridges(grid: &Grid, joined: impl Fn(u32, u8) -> Option<u32>) -> Vec<u8> {
    struct Visit {
        cell: u32,
        lowest: u32,
        back: u8,
        next_way: u8,
    }
    let mut bridges = vec![0; grid.cells() as usize];
    let mut order = vec![0u32; bridges.len()];
    let (mut stack, mut visited) = (Vec::new(), 0);
    for root in (0..grid.cells()).filter(|&cell| grid.free[cell as usize]) {
        let mut entering = (order[root as usize] == 0).then_some((root, u8::MAX));
        loop {
            if let Some((cell, back)) = entering.take() {
                visited += 1;
                order[cell as usize] = visited;
                stack.push(Visit {
                    cell,
                    lowest: visited,
                    back,
                    next_way: 0,
                });
            }
            let Some(visit) = stack.last_mut() else { break };
            let way = visit.next_way;
            visit.next_way += 1;
            if way == 4 {
                let Visit {
                    cell, lowest, back, ..
                } = *visit;
                stack.pop();
                if let Some(parent) = stack.last_mut() {
                    parent.lowest = parent.lowest.min(lowest);
                    if lowest == order[cell as usize] {
                        bridges[cell as usize] |= 1 << back;
                        bridges[parent.cell as usize] |= 1 << (back ^ 2);
                    }
                }
            } else if let Some(next) = joined(visit.cell, way).filter(|_| way != visit.back) {
                match order[next as usize] {
                    0 => entering = Some((next, way ^ 2)),
                    earlier => visit.lowest = visit.lowest.min(earlier),
                }
            }
        }
    }
    bridges
}
