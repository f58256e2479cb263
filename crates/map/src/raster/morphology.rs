//! Binary morphology: openings that remove small things from a mask, and closings that join them.

use std::collections::BinaryHeap;

use rayon::prelude::*;

use super::squared_distances;

/// Clears each 8-connected mark that fits in a square of `size` pixels.
pub(crate) fn remove_specks(marks: &mut [bool], width: u32, size: u32) {
    let (width, size) = (width as usize, size as usize);
    let height = marks.len() / width;
    let mut unseen = marks.to_vec();
    let mut mark = Vec::new();
    for start in 0..marks.len() {
        if !std::mem::take(&mut unseen[start]) {
            continue;
        }
        let (mut low, mut high) = ([usize::MAX; 2], [0; 2]);
        mark.clear();
        mark.push(start as u32);
        let mut next = 0;
        while let Some(&pixel) = mark.get(next) {
            next += 1;
            let (x, y) = (pixel as usize % width, pixel as usize / width);
            low = [low[0].min(x), low[1].min(y)];
            high = [high[0].max(x), high[1].max(y)];
            for row in y.saturating_sub(1)..(y + 2).min(height) {
                for column in x.saturating_sub(1)..(x + 2).min(width) {
                    if std::mem::take(&mut unseen[row * width + column]) {
                        mark.push((row * width + column) as u32);
                    }
                }
            }
        }
        if high[0] - low[0] < size && high[1] - low[1] < size {
            for &pixel in &mark {
                marks[pixel as usize] = false;
            }
        }
    }
}

/// Keeps only what some square of `thickness + 1` pixels, wholly inside the marks, covers.
pub(crate) fn drop_lines(marks: &mut [bool], width: u32, thickness: u32) {
    let (width, thickness) = (width as usize, thickness as usize);
    // Mark where a square can start in its row, keep where enough rows agree, and grow it back.
    marks.par_chunks_mut(width).for_each(|row| {
        for run in row.split_mut(|&mark| !mark) {
            let starts = run.len().saturating_sub(thickness);
            run[starts..].fill(false);
        }
    });
    for_each_column(marks, width, |column| {
        let runs = column.split_mut(|&mark| !mark);
        runs.filter(|run| run.len() <= thickness)
            .for_each(|run| run.fill(false));
    });
    marks.par_chunks_mut(width).for_each(|row| {
        let mut left = 0usize;
        for mark in row {
            left = if *mark {
                thickness + 1
            } else {
                left.saturating_sub(1)
            };
            *mark = left > 0;
        }
    });
}

/// Fills each stretch of a row, and then of a column, of up to `gap` pixels between two marks.
/// The four legs of a rack become a solid rectangle.
pub(crate) fn fill_gaps(marks: &mut [bool], width: u32, gap: u32) {
    let fill = |line: &mut [bool]| {
        let first = line.iter().position(|&mark| mark).unwrap_or(0);
        let last = line.iter().rposition(|&mark| mark).unwrap_or(0);
        let runs = line[first..last].split_mut(|&mark| mark);
        runs.filter(|run| run.len() <= gap as usize)
            .for_each(|run| run.fill(true));
    };
    marks.par_chunks_mut(width as usize).for_each(fill);
    for_each_column(marks, width as usize, fill);
}

/// Draws a thin line across every opening of up to `gap` pixels, at whatever angle.
///
/// The marks are grown until such openings shut, and shrunk back in every way that does not
/// open one again.
pub(crate) fn bridge_gaps(marks: &mut [bool], width: u32, gap: u32) {
    let height = marks.len() as u32 / width;
    let distances = squared_distances(marks, width, height);
    let reach = gap.div_ceil(2).pow(2) + u32::from(gap > 1);
    let mut open: Vec<bool> = distances.iter().map(|&squared| squared > reach).collect();
    // Clockwise from the pixel above, so the even ones share a side.
    let around = |pixel: u32| {
        const RING: [[i32; 2]; 8] = [
            [0, -1],
            [1, -1],
            [1, 0],
            [1, 1],
            [0, 1],
            [-1, 1],
            [-1, 0],
            [-1, -1],
        ];
        RING.map(|[dx, dy]| {
            let x = (pixel % width).wrapping_add_signed(dx);
            let y = (pixel / width).wrapping_add_signed(dy);
            (x < width && y < height).then(|| (y * width + x) as usize)
        })
    };
    let mut queue: BinaryHeap<(u32, u32)> = (distances.iter().copied().zip(0..))
        .filter(|&(squared, _)| (1..=reach).contains(&squared))
        .collect();
    let mut queued = vec![true; marks.len()];
    while let Some((_, pixel)) = queue.pop() {
        queued[pixel as usize] = false;
        let ring = around(pixel);
        let is_open = ring.map(|at| at.is_some_and(|at| open[at]));
        let ends_a_stretch =
            |&side: &usize| is_open[side] && !(is_open[side + 1] && is_open[(side + 2) % 8]);
        if [0, 2, 4, 6].into_iter().filter(ends_a_stretch).count() == 1 {
            open[pixel as usize] = true;
            for at in ring.into_iter().flatten() {
                if !open[at] && !marks[at] && !std::mem::replace(&mut queued[at], true) {
                    queue.push((distances[at], at as u32));
                }
            }
        }
    }
    for (mark, open) in marks.iter_mut().zip(open) {
        *mark = !open;
    }
}

fn for_each_column(marks: &mut [bool], width: usize, change: impl Fn(&mut [bool]) + Send + Sync) {
    let height = marks.len() / width;
    let mut columns = vec![false; marks.len()];
    transpose(marks, width, &mut columns);
    columns.par_chunks_mut(height).for_each(change);
    transpose(&columns, height, marks);
}

fn transpose(from: &[bool], width: usize, to: &mut [bool]) {
    const CACHE_LINE: usize = 64;
    let height = from.len() / width;
    let strips = to.par_chunks_mut(CACHE_LINE * height).enumerate();
    strips.for_each(|(strip, to)| {
        for (y, row) in from.chunks(width).enumerate() {
            let part = row[strip * CACHE_LINE..].iter().take(CACHE_LINE);
            for (x, &mark) in part.enumerate() {
                to[x * height + y] = mark;
            }
        }
    });
}

#[cfg(test)]
mod tests {
    use super::super::{masks, regions, seeded};
    use super::*;

    fn marks(rows: &[&str]) -> Vec<bool> {
        rows.concat().bytes().map(|mark| mark == b'#').collect()
    }

    #[test]
    fn a_speck_goes_and_a_slanted_line_stays() {
        let mut found = marks(&["##..#..", "#....#.", "......#"]);
        remove_specks(&mut found, 7, 2);
        assert_eq!(found, marks(&["....#..", ".....#.", "......#"]));
    }

    #[test]
    fn legs_become_a_rack_and_the_aisle_stays() {
        let mut found = marks(&[".#..#...#", ".........", ".#..#...#"]);
        fill_gaps(&mut found, 9, 2);
        assert_eq!(found, marks(&[".####...#", ".####...#", ".####...#"]));
    }

    #[test]
    fn a_broken_hairline_is_bridged_at_any_angle_and_a_door_is_not() {
        for slope in [0.0, 0.2, 0.45, 0.7, 1.0f64] {
            for (opening, parts) in [(5.0, 2), (14.0, 1)] {
                let mut line = vec![false; 60 * 100];
                for x in 0..60 {
                    let along = (f64::from(x) - 30.0) * slope.hypot(1.0);
                    line[(20.0 + f64::from(x) * slope) as usize * 60 + x as usize] =
                        along.abs() > opening / 2.0;
                }
                let before = line.iter().filter(|&&mark| mark).count();
                bridge_gaps(&mut line, 60, 8);
                let free: Vec<bool> = line.iter().map(|mark| !mark).collect();
                let found = regions(&free, 60, 100);
                assert_eq!(found.sizes.len(), parts, "slope {slope}, opening {opening}");
                assert!(6000 - found.sizes.iter().sum::<u32>() as usize <= before + 12);
            }
        }
    }

    proptest::proptest! {
        #![proptest_config(seeded(100))]
        #[test]
        fn dropping_lines_keeps_exactly_the_whole_squares(
            (mut found, width, height) in masks(),
            thickness in 1..3u32,
        ) {
            let mut expected = vec![false; found.len()];
            for top in 0..height.saturating_sub(thickness) {
                for left in 0..width.saturating_sub(thickness) {
                    let row = |y| (left..=left + thickness).map(move |x| (y * width + x) as usize);
                    let square = (top..=top + thickness).flat_map(row);
                    if square.clone().all(|at| found[at]) {
                        square.for_each(|at| expected[at] = true);
                    }
                }
            }
            drop_lines(&mut found, width, thickness);
            assert_eq!(found, expected);
        }
    }
}
