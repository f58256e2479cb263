//! A site on a device, with its routing tables: all that runs share, and none of them changes.

use anyhow::Result;
use swarmfloor_base::files::MIB;
use swarmfloor_base::params::Params;
use swarmfloor_base::progress::Progress;
use swarmfloor_compute::{Buffer, Device, Shape};
use swarmfloor_kernels::abi::Arguments;
use swarmfloor_kernels::abi::fleet::{
    DELAY_SHIFT, DISTRICT_SHIFT, EXIT_SHIFT, Field, FieldWork, FieldsByBlock, FieldsByWideBlock,
    FieldsSerial, FleetGrid, FleetTasks, Goal, Heuristic, MODULE, STEP_COST, Span32,
};

use super::params::{LANE_COST, TABLE_MEMORY, TURNS};
use super::site::Site;
use super::topology::{self, NONE};
use super::zones::TableLayout;
use super::{guidance, lanes};

const SCRATCH_WORDS_PER_CELL: usize = 8;
const MAX_SCRATCH_BYTES: u64 = 4096 * MIB;
const MAX_NARROW_WINDOW: usize = 1 << 18;
/// Cells solved by each block between reports of progress.
const CELLS_PER_LAUNCH: usize = 1 << 19;

/// A site on a device, with its routing tables.
pub struct World {
    /// What it was built from.
    pub site: Site,
    /// Whether the tables count turns.
    pub turns: bool,
    /// What routes count for leaving each cell in each direction; zero where no robot may.
    pub costs: Vec<[u8; 4]>,
    /// How many levels of zones there are above the exact fields.
    pub top_level: u32,
    margin: u32,
    cell_flags: Buffer<u32>,
    ranks: Buffer<u32>,
    fields: Buffer<Field>,
    entries: Buffer<u16>,
    goal_fields: Buffer<u32>,
    goals: Buffer<Goal>,
    lists: Buffer<Span32>,
    items: Buffer<u32>,
    stations: Buffer<Span32>,
}

impl World {
    /// Waits for the device, so any of its streams can use the result.
    pub fn new(device: &Device, site: Site, params: &Params, progress: &Progress) -> Result<Self> {
        progress.stage("Laying out lanes")?;
        device.load(&[&MODULE])?;
        let grid = &site.grid;
        let budget = params.integer(&TABLE_MEMORY) as u64 * MIB;
        let ((layout, lanes), exits) = rayon::join(
            || (TableLayout::choose(&site, budget), lanes::alternating(grid)),
            || topology::exits(grid),
        );
        let (layout, lane_cost) = (layout?, params.number(&LANE_COST));
        let mut costs = lanes::costs(grid, &lanes, lane_cost);
        let turns = params.flag(&TURNS);
        if lane_cost > 1.0 {
            guidance::optimise_guidance(
                &site,
                &lanes,
                &mut costs,
                turn_cost(turns),
                lane_cost,
                progress,
            )?;
        }
        let cell_flags: Vec<u32> = (0..grid.free.len())
            .map(|cell| {
                // Robots outside every district try for the stations of the largest.
                let district = Some(site.districts[cell]).filter(|&district| district != NONE);
                u32::from(grid.ways[cell])
                    | u32::from(exits[cell]) << EXIT_SHIFT
                    | u32::from(grid.delays[cell]) << DELAY_SHIFT
                    | district.unwrap_or(0) << DISTRICT_SHIFT
            })
            .collect();
        let mut next_rank = 0..;
        let ranks: Vec<u32> = grid
            .free
            .iter()
            .map(|&free| free.then(|| next_rank.next()).flatten().unwrap_or(NONE))
            .collect();

        let world = Self {
            turns,
            costs,
            top_level: layout.level_ends.len() as u32 - 1,
            margin: layout.margin,
            cell_flags: device.upload(&cell_flags, "the grid")?,
            ranks: device.upload(&ranks, "the grid")?,
            fields: device.upload(&layout.fields, "the routing tables")?,
            entries: device.zeros(
                layout.entries as usize,
                "the routing tables (see table_memory)",
            )?,
            goal_fields: device.upload(&layout.goal_fields, "the routing tables")?,
            goals: device.upload(&site.goals, "the goals")?,
            lists: device.upload(&site.lists, "the tasks")?,
            items: device.upload(&site.items, "the tasks")?,
            stations: device.upload(&site.stations, "the stations")?,
            site,
        };
        world.solve(device, &layout, progress)?;
        Ok(world)
    }

    fn solve(&self, device: &Device, layout: &TableLayout, progress: &Progress) -> Result<()> {
        progress.stage("Building routing tables")?;
        let costs: Vec<u32> = self
            .costs
            .iter()
            .map(|&costs| u32::from_le_bytes(costs))
            .collect();
        let costs = device.upload(&costs, "the lanes")?;
        let targets = device.upload(&layout.targets, "the zones")?;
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
                    costs: costs.input(),
                    fields: self.fields.input(),
                    targets: targets.input(),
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

    /// The size of the routing tables.
    pub fn table_bytes(&self) -> u64 {
        (self.entries.len() * size_of::<u16>()) as u64
    }

    /// As kernels take it.
    pub fn grid(&self) -> FleetGrid<'_> {
        FleetGrid {
            width: self.site.grid.width,
            cells: self.site.grid.cells(),
            cell_flags: self.cell_flags.input(),
            ranks: self.ranks.input(),
        }
    }

    /// The routing tables, as kernels take them.
    pub fn heuristic(&self) -> Heuristic<'_> {
        Heuristic {
            fields: self.fields.input(),
            entries: self.entries.input(),
            goal_fields: self.goal_fields.input(),
            top_level: self.top_level,
            reach: self.margin - self.margin / 3,
        }
    }

    /// The task lists, as kernels take them.
    pub fn tasks(&self, dwell: [u32; 2]) -> FleetTasks<'_> {
        FleetTasks {
            source: self.site.task_source(),
            count: self.lists.len() as u32,
            goals: self.goals.input(),
            lists: self.lists.input(),
            items: self.items.input(),
            stations: self.stations.input(),
            dwell,
        }
    }
}

pub(crate) fn turn_cost(turns: bool) -> u32 {
    if turns { STEP_COST } else { 0 }
}
