//! Levelling the one-pixel wobble that the stairs of a slanted wall leave when it is squared.

/// A wobble changes sides at least this often; a step or a slant does so once.
const MIN_CHANGES: usize = 2;

/// Moves no edge by more than a pixel, and joins nothing that was parted.
pub(super) fn straighten<T: Copy>(values: &mut [T], width: usize, blocks: &impl Fn(T) -> bool) {
    let height = values.len() / width;
    for (lines, across, length, along) in [(height, width, width, 1), (width, 1, height, width)] {
        for line in 1..lines.saturating_sub(1) {
            let pixels = || (0..length).map(|step| line * across + step * along);
            level_edges(values, pixels(), across, blocks);
            if line + 2 < lines {
                level_thin_walls(values, pixels(), across, blocks);
            }
        }
    }
}

/// Where a line of pixels has wall on one side and floor on the other, it becomes all one of them.
fn level_edges<T: Copy>(
    values: &mut [T],
    line: impl Iterator<Item = usize>,
    across: usize,
    blocks: &impl Fn(T) -> bool,
) {
    let sides = |pixel: usize| [pixel - across, pixel + across].map(|at| blocks(values[at]));
    let edges = line.map(|pixel| (pixel, Some(sides(pixel)).filter(|[a, b]| a != b)));
    for (run, is_wall) in wobbles(edges, |pixel| blocks(values[pixel])) {
        for pixel in run {
            if blocks(values[pixel]) != is_wall {
                let before = values[pixel - across];
                let is_like = blocks(before) == is_wall;
                values[pixel] = [values[pixel + across], before][usize::from(is_like)];
            }
        }
    }
}

/// A wall of one pixel that wavers between this line and the next keeps to one of them.
fn level_thin_walls<T: Copy>(
    values: &mut [T],
    line: impl Iterator<Item = usize>,
    across: usize,
    blocks: &impl Fn(T) -> bool,
) {
    let is_thin = |pixel: usize| {
        let section = [0, 1, 2, 3].map(|step| blocks(values[pixel - across + step * across]));
        matches!(section, [false, true, _, false] | [false, _, true, false]).then_some(())
    };
    let walls = line.map(|pixel| (pixel, is_thin(pixel)));
    for (run, is_here) in wobbles(walls, |pixel| blocks(values[pixel])) {
        for pixel in run {
            let [wall, floor, past] = match is_here {
                true => [pixel, pixel + across, pixel + 2 * across],
                false => [pixel + across, pixel, pixel - across],
            };
            if !blocks(values[wall]) {
                values[wall] = values[floor];
            }
            values[floor] = values[past];
        }
    }
}

/// The runs of one kind in which `state` wobbles, with its commoner value. Their ends are left out,
/// since they hold on to what comes next.
fn wobbles<K: PartialEq>(
    line: impl Iterator<Item = (usize, Option<K>)>,
    state: impl Fn(usize) -> bool,
) -> Vec<(Vec<usize>, bool)> {
    let line: Vec<_> = line.collect();
    let runs = line.chunk_by(|a, b| a.1 == b.1);
    runs.filter(|run| run[0].1.is_some())
        .filter_map(|run| {
            let states: Vec<bool> = run.iter().map(|&(pixel, _)| state(pixel)).collect();
            let changes = states.windows(2).filter(|pair| pair[0] != pair[1]).count();
            let is_mostly = 2 * states.iter().filter(|&&state| state).count() >= states.len();
            let inner = || run[1..run.len() - 1].iter().map(|&(pixel, _)| pixel);
            (changes >= MIN_CHANGES).then(|| (inner().collect(), is_mostly))
        })
        .collect()
}
