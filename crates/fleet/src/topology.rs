//! A grid's connectivity: its strongly connected components, and its bridges.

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

/// For each cell at the inner end of a bridge (an edge on no cycle), the direction out across it,
/// plus one; else zero. The inner side of a bridge is the one away from the largest open area.
pub(crate) fn exits(grid: &Grid) -> Vec<u8> {
    let joined = |cell, way| grid.drive(cell, way).or_else(|| grid.come_from(cell, way));
    let bridges = bridges(grid, joined);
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
