//! 2D agents kept sorted in a uniform grid, which `boids` and `swarm` share.

mod occupancy;
#[cfg(test)]
mod tests;

use anyhow::Result;

pub(crate) use occupancy::Occupancy;

use swarmfloor_base::progress::Progress;
use swarmfloor_compute::{Buffer, Device, Footprint};
use swarmfloor_kernels::abi::grid::{
    self, GRID_GUARDS, GRID_SCAN_TILE, GRID_SMALL_CELLS, GridCount, GridShape, GridSort,
    GridSortPairs, GridSortSmall, GridSorting, Link, MovedAgents, SortedAgents,
};
use swarmfloor_kernels::abi::state::{MapFrame, StateOfParticles};
use swarmfloor_kernels::abi::{Arguments, Float4, common};

use crate::DeviceState;
use crate::prefix_sum::PrefixSum;

pub(crate) const STATE_COLUMNS: &[&str] = &["x", "y", "vx", "vy"];

/// More agents than this in one cell take a CPU seconds to step.
const HEAP: u32 = 16_384;

/// From this many agents to a multiprocessor, a thread for every two still keeps it busy.
pub(crate) const PAIRS_FROM: u32 = 1800;

/// Beyond any state that can be read, and still finite when squared.
const FAR_AWAY: Float4 = Float4 {
    x: 1e18,
    y: 1e18,
    z: 0.0,
    w: 0.0,
};

/// Agents, each with a key that no other has, in the order of their cells and then of their keys.
///
/// A step reads `sorted`, writes `moved` and calls `sort`. The order depends only on the state, so
/// sums over neighbours repeat exactly, also in a run that is resumed from a file.
pub(crate) struct Particles {
    device: Device,
    shape: GridShape,
    count: u32,
    sorted: Buffer<Float4>,
    moved: Buffer<Float4>,
    keys: Buffer<u32>,
    links: Buffer<Link>,
    heads: Buffer<u32>,
    cells: PrefixSum,
    sorts: Buffer<u32>,
    finished: Buffer<u32>,
}

/// Covers `extent` with cells of the size given, or with larger ones if that takes too many
/// for this many agents.
pub(crate) fn grid_covering(extent: [f32; 2], cell: [f32; 2], agents: u32) -> GridShape {
    let mut scale = 1.0;
    loop {
        let [columns, rows] =
            [0, 1].map(|axis| (extent[axis] / (cell[axis] * scale)).ceil().max(1.0));
        if f64::from(columns) * f64::from(rows) <= f64::from(max_cells(agents)) {
            let [columns_per_unit, rows_per_unit] = cell.map(|side| 1.0 / (side * scale));
            return GridShape {
                columns: columns as u32,
                rows: rows as u32,
                columns_per_unit,
                rows_per_unit,
            };
        }
        scale *= 1.02;
    }
}

/// For a state from a file, which may have any number of agents in one place.
pub(crate) fn warn_of_a_heap(shape: GridShape, states: &[Float4], progress: &Progress) {
    let mut counts = vec![0u32; shape.cells() as usize];
    for state in states {
        let column = ((state.x * shape.columns_per_unit) as u32).min(shape.columns - 1);
        let row = ((state.y * shape.rows_per_unit) as u32).min(shape.rows - 1);
        counts[(row * shape.columns + column) as usize] += 1;
    }
    if let Some(most) = counts.into_iter().max().filter(|&most| most > HEAP) {
        progress.warn(format!(
            "{most} agents start in one cell of the grid, and the time of a step grows with \
                 the square of that; check the units of x and y"
        ));
    }
}

/// Past a cell for each agent, scanning the cells costs more than finer ones save.
fn max_cells(agents: u32) -> u32 {
    (agents + 1).next_multiple_of(GRID_SCAN_TILE) - 1
}

impl Particles {
    pub(crate) const FOOTPRINT: Footprint = Footprint {
        on_device: 56,
        on_host: 52,
    };

    pub(crate) fn new(
        device: &Device,
        shape: GridShape,
        states: &[Float4],
        keys: &[u32],
    ) -> Result<Self> {
        device.load(&[&common::MODULE, &grid::MODULE])?;
        let (count, what) = (states.len(), "the agents");
        let cells = max_cells(count as u32) as usize + 1;
        let mut particles = Self {
            device: device.clone(),
            shape,
            count: count as u32,
            sorted: device.zeros(count + GRID_GUARDS as usize, what)?,
            moved: device.zeros(count, what)?,
            keys: device.zeros(count, what)?,
            links: device.zeros(count, what)?,
            heads: device.zeros(cells, "the grid")?,
            cells: PrefixSum::new(device, max_cells(count as u32), "the grid")?,
            sorts: device.zeros(1, "the grid")?,
            finished: device.zeros(1, "the grid")?,
        };
        particles
            .sorted
            .write(count, &[FAR_AWAY; GRID_GUARDS as usize])?;
        particles.upload(shape, states, keys)?;
        Ok(particles)
    }

    pub(crate) fn count(&self) -> u32 {
        self.count
    }

    pub(crate) fn sorted(&self) -> SortedAgents<'_> {
        SortedAgents {
            shape: self.shape,
            count: self.count,
            states: self.sorted.input(),
            keys: self.keys.input(),
            starts: self.cells.starts.input(),
            sorts: self.sorts.input(),
        }
    }

    pub(crate) fn moved(&self) -> MovedAgents<'_> {
        MovedAgents {
            states: self.moved.output(),
            links: self.links.output(),
            heads: self.heads.output(),
            counts: self.cells.counts.output(),
        }
    }

    /// Sorts the agents into another grid, with their positions multiplied by `stretch`.
    pub(crate) fn regrid(&mut self, shape: GridShape, stretch: f32) -> Result<()> {
        self.shape = shape;
        // SAFETY: the buffers hold every agent, and cells are clamped to the shape.
        unsafe {
            self.device.launch(
                self.count,
                GridCount {
                    agents: self.sorted(),
                    moved: self.moved(),
                    stretch,
                },
            )
        }?;
        self.sort()
    }

    /// Makes the moved agents the sorted ones.
    pub(crate) fn sort(&self) -> Result<()> {
        let Self {
            device,
            shape,
            count,
            ..
        } = self;
        let sort = GridSorting {
            shape: *shape,
            count: *count,
            moved: self.moved(),
            starts: self.cells.starts.output(),
            states: self.sorted.output(),
            keys: self.keys.output(),
            sorts: self.sorts.output(),
        };
        let processors = device.info().processors;
        let is_one_wave = *count <= processors * GridSortSmall::KERNEL.block;
        if shape.cells() < GRID_SMALL_CELLS && is_one_wave && device.can_run(GridSortSmall::KERNEL)
        {
            let finished = self.finished.output();
            // SAFETY: the cells fit its shared memory, and their counts add up to `count`.
            return unsafe { device.launch(*count, GridSortSmall { sort, finished }) };
        }
        self.cells.scan(shape.cells(), &self.sorts)?;
        // SAFETY: the starts add up to `count`, which the buffers hold.
        unsafe {
            if *count >= processors * PAIRS_FROM {
                device.launch(count.div_ceil(2), GridSortPairs { sort })
            } else {
                device.launch(*count, GridSort { sort })
            }
        }
    }

    /// States and keys in the order of the ids that the keys hold. Waits for the device.
    pub(crate) fn download(&self, id_of: impl Fn(u32) -> u32) -> Result<(Vec<Float4>, Vec<u32>)> {
        let mut states = vec![Float4::default(); self.count as usize];
        let mut keys = vec![0; self.count as usize];
        for (state, key) in self.sorted.to_vec()?.into_iter().zip(self.keys.to_vec()?) {
            let id = id_of(key) as usize;
            (states[id], keys[id]) = (state, key);
        }
        Ok((states, keys))
    }

    /// Queues a copy in the order of the ids, which keys hold above `id_shift` bits. `origin` is
    /// the floor's.
    pub(crate) fn device_state(&self, id_shift: u32, origin: [f64; 3]) -> Result<DeviceState> {
        let state = DeviceState::blank(&self.device, self.count, STATE_COLUMNS)?;
        let arguments = StateOfParticles {
            states: self.sorted.input(),
            keys: self.keys.input(),
            count: self.count,
            id_shift,
            frame: MapFrame::at(origin),
            rows: state.values.output(),
        };
        // SAFETY: every id is below the count, for which there are rows of four.
        unsafe { self.device.launch(self.count, arguments) }?;
        Ok(state)
    }

    /// Replaces every agent.
    pub(crate) fn upload(
        &mut self,
        shape: GridShape,
        states: &[Float4],
        keys: &[u32],
    ) -> Result<()> {
        self.sorted.write(0, states)?;
        self.keys.write(0, keys)?;
        self.regrid(shape, 1.0)
    }
}
