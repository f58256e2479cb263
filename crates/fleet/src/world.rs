//! A site on a device, with its routing tables: all that runs share, and none of them changes.

use std::collections::HashSet;
use std::sync::Arc;

use anyhow::Result;
use rayon::prelude::*;
use swarmfloor_base::files::MIB;
use swarmfloor_base::params::Params;
use swarmfloor_base::progress::Progress;
use swarmfloor_compute::{Buffer, Device, Shape};
use swarmfloor_kernels::abi::Arguments;
use swarmfloor_kernels::abi::fleet::{
    BRIDGE_SHIFT, CLOSED_SHIFT, DELAY_SHIFT, ENTRANCE_SHIFT, EXIT_SHIFT, Field, FieldWork,
    FieldsByBlock, FieldsByWideBlock, FieldsSerial, FleetGrid, FleetTasks, Goal, GridCell,
    Heuristic, MODULE, PARTS_OF_A_STEP, SHELF_SHIFT, STEP_COST, Span32,
};

use super::effort::Approach;
use super::grid::Grid;
use super::guidance::{Guidance, optimise_guidance};
use super::params::{LANE_COST, TABLE_MEMORY, TURNS};
use super::site::Site;
use super::timed::berths::Berths;
use super::timed::pace::Pace;
use super::topology::{NONE, Topology, strong_components};
use super::zones::{TableLayout, Targets};

const SCRATCH_WORDS_PER_CELL: usize = 8;
const MAX_SCRATCH_BYTES: u64 = 4096 * MIB;
const MAX_NARROW_WINDOW: usize = 1 << 18;
/// Cells solved by each block between reports of progress.
const CELLS_PER_LAUNCH: usize = 1 << 19;

/// The cells that are out of use for a while.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub(crate) struct Closed {
    /// Robots may leave these, and not enter.
    pub(crate) barred: Vec<u32>,
    /// Robots may drive through these bays, and are not called to them.
    pub(crate) unserved: Vec<u32>,
}

/// What the host works out for a world.
struct Design {
    turns: bool,
    turn_cost: u32,
    lane_cost: f64,
    costs: Vec<[u16; 4]>,
    berths: Option<Berths>,
    /// The site's goals or the berths, and then the same again for loaded robots if their routes differ.
    goals: Vec<Goal>,
    loaded_goals: u32,
    layout: TableLayout,
}

/// A site on a device, with its guidance and its distance tables.
pub struct World {
    site: Arc<Site>,
    design: Arc<Design>,
    cells: Buffer<GridCell>,
    links: Buffer<u32>,
    fields: Buffer<Field>,
    pub(crate) entries: Buffer<u32>,
    turnings: Buffer<u32>,
    goal_fields: Buffer<u32>,
    reaches: Buffer<u32>,
    goals: Buffer<Goal>,
    lists: Buffer<Span32>,
    items: Buffer<u32>,
    stations: Buffer<Span32>,
    districts: Buffer<u16>,
}

impl Design {
    fn new(site: &Site, approach: Approach, params: &Params, progress: &Progress) -> Result<Self> {
        progress.stage("Laying out lanes")?;
        let (grid, budget) = (&site.grid, params.integer(&TABLE_MEMORY) as u64 * MIB);
        let turns = params.flag(&TURNS) && !site.is_timed();
        let turn_cost = match &site.workplace {
            Some(workplace) => Pace::new(&workplace.types, params, grid.cell_size).turn_cost(),
            None => u32::from(turns) * STEP_COST,
        };
        let asked = Some(params.number(&LANE_COST)).filter(|&cost| cost > 0.0);
        let guide = || optimise_guidance(site, approach, asked, turn_cost, progress);
        let lay_out = |goals: &[Goal], first_loaded, budget| {
            TableLayout::choose(
                Targets {
                    grid,
                    goals,
                    first_loaded,
                },
                budget,
            )
        };
        let Some(workplace) = &site.workplace else {
            let (layout, guidance) =
                rayon::join(|| lay_out(&site.goals, usize::MAX, budget), guide);
            let (layout, Guidance { lane_cost, costs }) = (layout?, guidance?);
            return Ok(Self {
                turns,
                turn_cost,
                lane_cost,
                costs,
                berths: None,
                goals: site.goals.clone(),
                loaded_goals: 0,
                layout,
            });
        };
        let Guidance {
            lane_cost,
            mut costs,
        } = guide()?;
        let berths = Berths::choose(site, workplace, params, &mut costs, turn_cost, progress)?;
        let has_shelves = site.start_cells.iter().any(|&cell| grid.is_shelved(cell));
        let goals = berths.goals.repeat(1 + usize::from(has_shelves));
        Ok(Self {
            turns,
            turn_cost,
            lane_cost,
            costs,
            // Each entry has its turnings beside it.
            layout: lay_out(&goals, berths.goals.len(), budget / 2)?,
            loaded_goals: (goals.len() - berths.goals.len()) as u32,
            berths: Some(berths),
            goals,
        })
    }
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
        let design = Design::new(&site, approach, params, progress)?;
        let cells = grid_cells(&site.grid, site.topology(), &design.costs);
        Self::build(device, site, design.into(), &cells, progress)
    }

    /// The same lanes and goals, with routes that go round some cells.
    pub(crate) fn with_closed(&self, device: &Device, closed: &Closed) -> Result<Self> {
        let mut grid = self.site.grid.clone();
        let barred: HashSet<u32> = closed.barred.iter().copied().collect();
        for &cell in &closed.barred {
            for way in 0..4 {
                if let Some(from) = grid.joined(cell, way).filter(|from| !barred.contains(from)) {
                    grid.ways[from as usize] &= !(1 << (way ^ 2));
                }
            }
        }
        let topology = Topology::new(
            &grid,
            strong_components(&grid, self.site.start_cells.iter().copied()),
        );
        let mut cells = grid_cells(&grid, &topology, &self.design.costs);
        for &cell in closed.barred.iter().chain(&closed.unserved) {
            cells[cell as usize].flags |= 1 << CLOSED_SHIFT;
        }
        Self::build(
            device,
            self.site.clone(),
            self.design.clone(),
            &cells,
            &Progress::default(),
        )
    }

    fn build(
        device: &Device,
        site: Arc<Site>,
        design: Arc<Design>,
        cells: &[GridCell],
        progress: &Progress,
    ) -> Result<Self> {
        device.load(&[&MODULE])?;
        // Robots outside every district try for the stations of the largest.
        let district = |&district: &u32| if district == NONE { 0 } else { district as u16 };
        let districts: Vec<u16> = site.districts.iter().map(district).collect();
        let links = site
            .grid
            .streets
            .iter()
            .flat_map(|streets| streets.links.as_flattened());
        let links: Vec<u32> = links.map(|&cell| site.grid.place(cell)).collect();
        let (layout, tables, tasks) = (
            &design.layout,
            "the routing tables (see table_memory)",
            "the tasks",
        );
        let world = Self {
            cells: device.upload(cells, "the grid")?,
            links: device.upload(&links, "the grid")?,
            fields: device.upload(&layout.fields, tables)?,
            entries: device.zeros(layout.entries as usize, tables)?,
            turnings: device.zeros(
                layout.entries as usize * usize::from(site.is_timed()),
                tables,
            )?,
            goal_fields: device.upload(&layout.goal_fields, tables)?,
            reaches: device.upload(&layout.reaches, tables)?,
            goals: device.upload(&design.goals, tasks)?,
            lists: device.upload(&site.lists, tasks)?,
            items: device.upload(&site.items, tasks)?,
            stations: device.upload(&site.stations, tasks)?,
            districts: device.upload(&districts, tasks)?,
            design,
            site,
        };
        world.solve(device, &world.design.layout, progress)?;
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
                    by_rank: (level == self.top_level()).into(),
                    turn_cost: self.design.turn_cost,
                    turnings: self.turnings.output(),
                    turn_unit: self.turn_unit(),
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

    /// Whether a turn takes a step of lockstep.
    pub fn turns(&self) -> bool {
        self.design.turns
    }

    /// What routes count for a quarter turn.
    pub(crate) fn turn_cost(&self) -> u32 {
        self.design.turn_cost
    }

    /// So that a half turn fits a byte; zero where the entries' own bits are enough.
    fn turn_unit(&self) -> u32 {
        u32::from(self.site.is_timed())
            * (2 * self.design.turn_cost)
                .div_ceil(0xFF)
                .max(STEP_COST / PARTS_OF_A_STEP / 8)
    }

    pub(crate) fn berths(&self) -> Option<&Berths> {
        self.design.berths.as_ref()
    }

    pub(crate) fn loaded_goals(&self) -> u32 {
        self.design.loaded_goals
    }

    /// What a robot's `goal` is an index into.
    pub fn goals(&self) -> &[Goal] {
        &self.design.goals
    }

    /// What a user must know beside any result of it.
    pub fn notes(&self) -> impl Iterator<Item = &String> {
        self.site
            .workplace
            .iter()
            .flat_map(|workplace| &workplace.notes)
    }

    /// How many times more it costs to drive against an automatic lane.
    pub fn lane_cost(&self) -> f64 {
        self.design.lane_cost
    }

    /// The steps that routes count for leaving a cell in a direction; None where no robot may.
    pub fn cost(&self, cell: u32, way: u8) -> Option<f64> {
        let cost = self.design.costs[cell as usize][usize::from(way)];
        (cost != 0).then(|| f64::from(cost) / f64::from(STEP_COST))
    }

    /// How many levels of zones there are above the exact fields.
    pub fn top_level(&self) -> u32 {
        self.design.layout.level_ends.len() as u32 - 1
    }

    /// The size of the routing tables.
    pub fn table_bytes(&self) -> u64 {
        ((self.entries.len() + self.turnings.len()) * size_of::<u32>()) as u64
    }

    pub(crate) fn grid(&self) -> FleetGrid<'_> {
        FleetGrid {
            width: self.site.grid.width,
            count: self.site.grid.cells(),
            cells: self.cells.input(),
            links: self.links.input(),
            is_roadmap: self.site.is_timed().into(),
        }
    }

    pub(crate) fn heuristic(&self) -> Heuristic<'_> {
        Heuristic {
            fields: self.fields.input(),
            entries: self.entries.input(),
            goal_fields: self.goal_fields.input(),
            top_level: self.top_level(),
            turnings: self.turnings.input(),
            turn_unit: self.turn_unit(),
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

fn grid_cells(grid: &Grid, topology: &Topology, costs: &[[u16; 4]]) -> Vec<GridCell> {
    let ranks = ranks(grid);
    let cell = |index: usize| {
        let entrances = (0..4).filter(|&way| grid.come_from(index as u32, way).is_some());
        let shelves = (0..4).filter(|&way| {
            grid.drive(index as u32, way)
                .is_some_and(|next| grid.is_shelved(next))
        });
        GridCell {
            flags: u32::from(grid.ways[index])
                | u32::from(topology.bridges[index]) << BRIDGE_SHIFT
                | u32::from(topology.exits[index]) << EXIT_SHIFT
                | entrances.map(|way| 1 << way).sum::<u32>() << ENTRANCE_SHIFT
                | u32::from(grid.delays[index]) << DELAY_SHIFT
                | shelves.map(|way| 1 << way).sum::<u32>() << SHELF_SHIFT,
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
