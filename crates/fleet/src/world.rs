//! A site on a device, with its routing tables: all that runs share, and none of them changes.

use std::sync::Arc;

use anyhow::Result;
use rayon::prelude::*;
use swarmfloor_base::files::MIB;
use swarmfloor_base::params::Params;
use swarmfloor_base::progress::Progress;
use swarmfloor_compute::{Buffer, Device, Shape};
use swarmfloor_kernels::abi::Arguments;
use swarmfloor_kernels::abi::fleet::{
    BRIDGE_SHIFT, DELAY_SHIFT, ENTRANCE_SHIFT, EXIT_SHIFT, Field, FieldWork, FieldsByBlock,
    FieldsByWideBlock, FieldsSerial, FleetGrid, FleetTasks, Goal, GridCell, Heuristic, MODULE,
    STEP_COST, Span32,
};

use super::effort::Approach;
use super::grid::Grid;
use super::guidance::{Guidance, optimise_guidance};
use super::params::{LANE_COST, TABLE_MEMORY, TURNS};
use super::site::Site;
use super::topology::NONE;
use super::zones::TableLayout;

const SCRATCH_WORDS_PER_CELL: usize = 8;
const MAX_SCRATCH_BYTES: u64 = 4096 * MIB;
const MAX_NARROW_WINDOW: usize = 1 << 18;
/// Cells solved by each block between reports of progress.
const CELLS_PER_LAUNCH: usize = 1 << 19;

/// A site on a device, with its guidance and its distance tables.
pub struct World {
    site: Arc<Site>,
    turns: bool,
    lane_cost: f64,
    costs: Vec<[u16; 4]>,
    top_level: u32,
    cells: Buffer<GridCell>,
    fields: Buffer<Field>,
    pub(crate) entries: Buffer<u32>,
    goal_fields: Buffer<u32>,
    reaches: Buffer<u32>,
    goals: Buffer<Goal>,
    lists: Buffer<Span32>,
    items: Buffer<u32>,
    stations: Buffer<Span32>,
    districts: Buffer<u16>,
}

impl World {
    /// Its lanes suit fleets of that approach. Waits for the device, so any of its streams can use it.
    pub fn new(
        device: &Device,
        site: Arc<Site>,
        approach: Approach,
        params: &Params,
        progress: &Progress,
    ) -> Result<Self> {
        progress.stage("Laying out lanes")?;
        device.load(&[&MODULE])?;
        let (budget, turns) = (
            params.integer(&TABLE_MEMORY) as u64 * MIB,
            params.flag(&TURNS),
        );
        let asked = Some(params.number(&LANE_COST)).filter(|&cost| cost > 0.0);
        let (layout, guidance) = rayon::join(
            || TableLayout::choose(&site, budget),
            || optimise_guidance(&site, approach, asked, turn_cost(turns), progress),
        );
        let (layout, Guidance { lane_cost, costs }) = (layout?, guidance?);
        // Robots outside every district try for the stations of the largest.
        let district = |&district: &u32| if district == NONE { 0 } else { district as u16 };
        let districts: Vec<u16> = site.districts.iter().map(district).collect();
        let (tables, tasks) = ("the routing tables (see table_memory)", "the tasks");
        let world = Self {
            turns,
            lane_cost,
            top_level: layout.level_ends.len() as u32 - 1,
            cells: device.upload(&grid_cells(&site, &costs), "the grid")?,
            fields: device.upload(&layout.fields, tables)?,
            entries: device.zeros(layout.entries as usize, tables)?,
            goal_fields: device.upload(&layout.goal_fields, tables)?,
            reaches: device.upload(&layout.reaches, tables)?,
            goals: device.upload(&site.goals, tasks)?,
            lists: device.upload(&site.lists, tasks)?,
            items: device.upload(&site.items, tasks)?,
            stations: device.upload(&site.stations, tasks)?,
            districts: device.upload(&districts, tasks)?,
            costs,
            site,
        };
        world.solve(device, &layout, progress)?;
        Ok(world)
    }

    fn solve(&self, device: &Device, layout: &TableLayout, progress: &Progress) -> Result<()> {
        progress.stage("Building routing tables")?;
        let per_processor = if device.is_gpu() { 8 } else { 2 };
        let max_scratch = MAX_SCRATCH_BYTES.min(device.free_bytes()? / 8);
        let starts = [0].iter().chain(&layout.level_ends);
        for (level, (&first, &end)) in (0..).zip(starts.zip(&layout.level_ends)) {
            let fields = &layout.fields[first as usize..end as usize];
            let areas = fields
                .iter()
                .map(|field| usize::from(field.width) * usize::from(field.height));
            let window_cells = areas.max().unwrap_or(1);
            let words = window_cells * SCRATCH_WORDS_PER_CELL;
            let blocks = (device.info().processors as usize * per_processor)
                .min(max_scratch as usize / size_of::<u32>() / words)
                .min(fields.len())
                .max(1);
            let scratch = device.zeros(blocks * words, "building the routing tables")?;
            let per_launch = blocks * CELLS_PER_LAUNCH.div_ceil(window_cells);
            for first_field in (first..end).step_by(per_launch) {
                progress.advance(
                    layout.fields[first_field as usize].first_entry,
                    layout.entries,
                )?;
                let work = FieldWork {
                    grid: self.grid(),
                    fields: self.fields.input(),
                    entries: self.entries.output(),
                    scratch: scratch.output(),
                    window_cells: window_cells as u32,
                    first_field,
                    end_field: end.min(first_field.saturating_add(per_launch as u32)),
                    by_rank: (level == self.top_level).into(),
                    turn_cost: turn_cost(self.turns),
                };
                let shape = Shape::blocks(blocks as u32, 1);
                if window_cells > MAX_NARROW_WINDOW && device.can_run(FieldsByWideBlock::KERNEL) {
                    // SAFETY: the tables and the scratch memory were sized for these fields.
                    unsafe { device.launch_blocks(shape, FieldsByWideBlock { work }) }?;
                } else if device.can_run(FieldsByBlock::KERNEL) {
                    // SAFETY: as above.
                    unsafe { device.launch_blocks(shape, FieldsByBlock { work }) }?;
                } else {
                    // SAFETY: as above.
                    unsafe { device.launch_blocks(shape, FieldsSerial { work }) }?;
                }
                device.synchronize()?;
            }
        }
        Ok(())
    }

    /// What it was built from.
    pub fn site(&self) -> &Site {
        &self.site
    }

    /// Whether the tables count turns.
    pub fn turns(&self) -> bool {
        self.turns
    }

    /// How many times more it costs to drive against an automatic lane.
    pub fn lane_cost(&self) -> f64 {
        self.lane_cost
    }

    /// The steps that routes count for leaving a cell in a direction; None where no robot may.
    pub fn cost(&self, cell: u32, way: u8) -> Option<f64> {
        let cost = self.costs[cell as usize][usize::from(way)];
        (cost != 0).then(|| f64::from(cost) / f64::from(STEP_COST))
    }

    /// How many levels of zones there are above the exact fields.
    pub fn top_level(&self) -> u32 {
        self.top_level
    }

    /// The size of the routing tables.
    pub fn table_bytes(&self) -> u64 {
        (self.entries.len() * size_of::<u32>()) as u64
    }

    pub(crate) fn grid(&self) -> FleetGrid<'_> {
        FleetGrid {
            width: self.site.grid.width,
            count: self.site.grid.cells(),
            cells: self.cells.input(),
        }
    }

    pub(crate) fn heuristic(&self) -> Heuristic<'_> {
        Heuristic {
            fields: self.fields.input(),
            entries: self.entries.input(),
            goal_fields: self.goal_fields.input(),
            top_level: self.top_level,
            reaches: self.reaches.input(),
        }
    }

    pub(crate) fn tasks(&self, dwell: [u32; 2]) -> FleetTasks<'_> {
        FleetTasks {
            source: self.site.task_source(),
            count: self.lists.len() as u32,
            goals: self.goals.input(),
            lists: self.lists.input(),
            items: self.items.input(),
            stations: self.stations.input(),
            districts: self.districts.input(),
            dwell,
        }
    }
}

fn turn_cost(turns: bool) -> u32 {
    if turns { STEP_COST } else { 0 }
}

fn grid_cells(site: &Site, costs: &[[u16; 4]]) -> Vec<GridCell> {
    let (grid, topology, ranks) = (&site.grid, site.topology(), ranks(&site.grid));
    let cell = |index: usize| {
        let entrances = (0..4).filter(|&way| grid.come_from(index as u32, way).is_some());
        GridCell {
            flags: u32::from(grid.ways[index])
                | u32::from(topology.bridges[index]) << BRIDGE_SHIFT
                | u32::from(topology.exits[index]) << EXIT_SHIFT
                | entrances.map(|way| 1 << way).sum::<u32>() << ENTRANCE_SHIFT
                | u32::from(grid.delays[index]) << DELAY_SHIFT,
            rank: ranks[index],
            costs: costs[index],
        }
    };
    (0..costs.len()).into_par_iter().map(cell).collect()
}

/// Numbers the free cells in strips, column by column, so that the entries round a robot share
/// cache lines.
pub(crate) fn ranks(grid: &Grid) -> Vec<u32> {
    const STRIP: u32 = 4;
    let (mut ranks, mut next) = (vec![NONE; grid.free.len()], 0);
    for top in (0..grid.height).step_by(STRIP as usize) {
        for column in 0..grid.width {
            for row in top..grid.height.min(top + STRIP) {
                let cell = (row * grid.width + column) as usize;
                if grid.free[cell] {
                    ranks[cell] = next;
                    next += 1;
                }
            }
        }
    }
    ranks
}
