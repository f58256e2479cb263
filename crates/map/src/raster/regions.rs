//! Connected-component labelling, by union-find over the runs of each row.

use std::ops::Range;

use rayon::prelude::*;

/// The regions of a mask, numbered from 0 in the order of their first pixels.
pub struct Regions {
    /// Each pixel's region, or `Regions::NONE` where the mask is closed.
    pub labels: Vec<u32>,
    /// Each region's number of pixels.
    pub sizes: Vec<u32>,
}

impl Regions {
    /// The label of a pixel outside the mask.
    pub const NONE: u32 = u32::MAX;

    /// The region with the most pixels; of equals, the first.
    pub fn largest(&self) -> Option<u32> {
        (0..self.sizes.len() as u32)
            .rev()
            .max_by_key(|&label| self.sizes[label as usize])
    }
}

/// The 4-connected regions of the open pixels.
pub fn regions(open: &[bool], width: u32, height: u32) -> Regions {
    let found = RunRegions::new(open, width, height);
    let mut labels = vec![0; open.len()];
    let rows = labels.par_chunks_mut(found.width).enumerate();
    rows.for_each(|(row, labels)| {
        labels.fill(Regions::NONE);
        for (run, label) in found.runs_of(row) {
            labels[run].fill(label);
        }
    });
    Regions {
        labels,
        sizes: found.sizes,
    }
}

/// The same regions, with a label for each run of open pixels and no raster.
pub struct RunRegions {
    width: usize,
    rows: Vec<Vec<Range<u32>>>,
    /// For each row, where its runs begin in `run_labels`.
    first_runs: Vec<usize>,
    run_labels: Vec<u32>,
    /// Each region's number of pixels.
    pub sizes: Vec<u32>,
}

impl RunRegions {
    /// Those of the open pixels.
    pub fn new(open: &[bool], width: u32, height: u32) -> Self {
        assert_eq!(open.len(), width as usize * height as usize);
        let width = width.max(1) as usize;
        let rows: Vec<Vec<Range<u32>>> = open.par_chunks(width).map(runs).collect();

        let mut parents: Vec<u32> = Vec::new();
        let mut first_runs = Vec::with_capacity(rows.len());
        let mut above: &[Range<u32>] = &[];
        for row in &rows {
            let first = parents.len();
            first_runs.push(first);
            parents.extend(first as u32..(first + row.len()) as u32);
            let (mut upper, mut lower) = (0, 0);
            while let (Some(a), Some(b)) = (above.get(upper), row.get(lower)) {
                if a.start < b.end && b.start < a.end {
                    join(&mut parents, first - above.len() + upper, first + lower);
                }
                if a.end < b.end {
                    upper += 1;
                } else {
                    lower += 1;
                }
            }
            above = row;
        }

        // A parent comes before its child, so one pass can turn parents into labels in place.
        let mut run_labels = parents;
        let mut sizes = Vec::new();
        for (index, run) in rows.iter().flatten().enumerate() {
            let parent = run_labels[index] as usize;
            run_labels[index] = if parent == index {
                sizes.push(0);
                sizes.len() as u32 - 1
            } else {
                run_labels[parent]
            };
            sizes[run_labels[index] as usize] += run.end - run.start;
        }

        Self {
            width,
            rows,
            first_runs,
            run_labels,
            sizes,
        }
    }

    /// None where the mask is closed.
    pub fn label(&self, pixel: u32) -> Option<u32> {
        let (row, column) = (pixel as usize / self.width, pixel % self.width as u32);
        let index = self.rows[row].partition_point(|run| run.end <= column);
        let run = self.rows[row].get(index)?;
        (run.start <= column).then(|| self.run_labels[self.first_runs[row] + index])
    }

    /// Closes all other regions in the mask that these were found in.
    pub fn keep_only(&self, kept: Option<u32>, open: &mut [bool]) {
        for (row, open) in open.chunks_mut(self.width).enumerate() {
            let others = self.runs_of(row).filter(|(_, label)| Some(*label) != kept);
            others.for_each(|(run, _)| open[run].fill(false));
        }
    }

    fn runs_of(&self, row: usize) -> impl Iterator<Item = (Range<usize>, u32)> {
        let columns = self.rows[row]
            .iter()
            .map(|run| run.start as usize..run.end as usize);
        columns.zip(self.run_labels[self.first_runs[row]..].iter().copied())
    }
}

fn runs(row: &[bool]) -> Vec<Range<u32>> {
    let mut runs = Vec::new();
    let mut end = 0;
    while let Some(gap) = row[end..].iter().position(|&open| open) {
        let start = end + gap;
        let length = row[start..].iter().position(|&open| !open);
        end = length.map_or(row.len(), |length| start + length);
        runs.push(start as u32..end as u32);
    }
    runs
}

fn join(parents: &mut [u32], a: usize, b: usize) {
    let [a, b] = [a, b].map(|mut run| {
        while parents[run] as usize != run {
            parents[run] = parents[parents[run] as usize];
            run = parents[run] as usize;
        }
        run
    });
    parents[a.max(b)] = a.min(b) as u32;
}

#[cfg(test)]
mod tests {
    use super::super::{masks, seeded};
    use super::*;

    proptest::proptest! {
        #![proptest_config(seeded(200))]
        #[test]
        fn equals_a_flood_fill((open, width, height) in masks()) {
            let (w, h) = (width as i32, height as i32);
            let mut labels = vec![Regions::NONE; open.len()];
            let mut sizes = Vec::new();
            for start in 0..w * h {
                let (mut stack, mut size) = (vec![(start % w, start / w)], 0);
                while let Some((x, y)) = stack.pop() {
                    let at = (y * w + x) as usize;
                    let inside = (0..w).contains(&x) && (0..h).contains(&y);
                    if inside && open[at] && labels[at] == Regions::NONE {
                        labels[at] = sizes.len() as u32;
                        size += 1;
                        stack.extend([(x - 1, y), (x + 1, y), (x, y - 1), (x, y + 1)]);
                    }
                }
                sizes.extend((size > 0).then_some(size));
            }
            let found = regions(&open, width, height);
            let largest = found.largest().map(|label| sizes[label as usize]);
            assert_eq!(largest, sizes.iter().copied().max());
            let by_runs = RunRegions::new(&open, width, height);
            let mut kept = open.clone();
            by_runs.keep_only(found.largest(), &mut kept);
            for (pixel, &label) in labels.iter().enumerate() {
                assert_eq!(by_runs.label(pixel as u32).unwrap_or(Regions::NONE), label);
                assert_eq!(kept[pixel], Some(label) == found.largest());
            }
            assert_eq!((found.labels, found.sizes), (labels, sizes));
        }
    }
}
