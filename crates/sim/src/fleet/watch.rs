//! What the window shows of a running fleet. Nothing in a frame waits for the device.

use std::sync::Arc;

use anyhow::Result;
use swarmfloor_base::files::MIB;
use swarmfloor_compute::{Device, Readback};
use swarmfloor_fleet::engine::Engine;
use swarmfloor_fleet::site::Site;
use swarmfloor_fleet::troubles;
use swarmfloor_fleet::world::World;
use swarmfloor_kernels::abi::fleet::{
    DRIVING_EMPTY, DRIVING_LOADED, DWELLING, FleetStats, Robot, TASKS_ONE_SHOT, WAITING,
};

use crate::rate::Rate;
use crate::view::{Arrow, Heat, Overlay, OverlayKind, Readout};

pub(crate) const OVERLAYS: &[OverlayKind] = &[
    OverlayKind {
        name: "Stations",
        help: "The cells that robots are sent to, by how much of the time their station is in use.",
    },
    OverlayKind {
        name: "Lanes",
        help: "The directions that routes prefer.",
    },
    OverlayKind {
        name: "Waiting",
        help: "The share of the time that a robot has stood waiting on each cell.",
    },
    OverlayKind {
        name: "Traffic",
        help: "How often a robot has entered each cell.",
    },
];
const STATIONS: usize = 0;
const LANES: usize = 1;
const WAITING_MAP: usize = 2;

const MAX_ARROWS: usize = 200_000;
/// Throughput is the mean over this many steps.
const RATE_STEPS: f64 = 200.0;

pub(crate) struct Watch {
    stats: Readback<FleetStats>,
    /// The simulated time of the stats that are on their way.
    stats_seconds: f64,
    rate: Rate,
    /// The step from which the engine's tallies count.
    first_step: u32,
    /// Made when an overlay first asks, with the step of their latest request.
    counters: [Option<(Readback<u32>, u32)>; OVERLAYS.len()],
    pictures: [Option<Arc<Overlay>>; OVERLAYS.len()],
    unserved: Option<(String, [f32; 2])>,
    /// Where the floor is too full for robots to pass each other.
    pub(super) impasse: Option<(String, [f32; 2])>,
}

impl Watch {
    pub(crate) fn new(device: &Device, engine: &Engine) -> Result<Self> {
        Ok(Self {
            impasse: impasse(engine)?,
            stats: Readback::new(device, 1)?,
            stats_seconds: 0.0,
            rate: Rate::default(),
            first_step: engine.steps(),
            counters: Default::default(),
            pictures: Default::default(),
            unserved: engine.world().site().unserved_stations(),
        })
    }

    /// After an edit or a change of size the work goes on, and so does its rate.
    pub(crate) fn carry_on_with(&mut self, engine: &Engine) -> Result<()> {
        self.impasse = impasse(engine)?;
        self.first_step = engine.steps();
        (self.counters, self.pictures) = Default::default();
        self.unserved = engine.world().site().unserved_stations();
        Ok(())
    }

    pub(crate) fn overlay(
        &mut self,
        device: &Device,
        engine: &Engine,
        index: usize,
    ) -> Result<Option<Arc<Overlay>>> {
        let (world, picture) = (engine.world(), &mut self.pictures[index]);
        if index == LANES {
            return Ok(Some(
                picture
                    .get_or_insert_with(|| Arc::new(lane_arrows(world)))
                    .clone(),
            ));
        }
        let buffer = if index == STATIONS {
            &engine.tallies().stations
        } else {
            &engine.tallies().cells
        };
        let (readback, requested_at) = match &mut self.counters[index] {
            Some(counters) => counters,
            none => none.insert((Readback::new(device, buffer.len())?, u32::MAX)),
        };
        if let Some(counters) = readback.poll()? {
            let steps = (*requested_at - self.first_step).max(1) as f32;
            *picture = Some(Arc::new(Overlay::Heat(heat(
                world.site(),
                index,
                counters,
                steps,
            ))));
        }
        // A large floor's picture is slow to make, and so is made less often.
        let interval = 1 + world.site().grid.cells() / 50_000;
        if readback.is_idle() && engine.steps().abs_diff(*requested_at) >= interval {
            readback.request(buffer)?;
            *requested_at = engine.steps();
        }
        Ok(picture.clone())
    }

    pub(crate) fn readouts(&mut self, engine: &Engine, elapsed: f64) -> Result<Vec<Readout>> {
        let seconds = engine.tuning().step_seconds;
        if let Some(&[stats]) = self.stats.poll()? {
            self.rate.record(
                self.stats_seconds,
                stats.tasks_finished,
                RATE_STEPS * seconds,
            );
        }
        if self.stats.is_idle() {
            self.stats.request(engine.count_fleet()?)?;
            self.stats_seconds = elapsed;
        }
        let (stats, world) = (&self.stats.latest()[0], engine.world());
        let number = |label, value, unit, plot| Readout::Number {
            label,
            value,
            unit,
            plot,
        };
        let percent = |activities: &[u32]| {
            let robots: u32 = activities
                .iter()
                .map(|&activity| stats.by_activity[activity as usize])
                .sum();
            100.0 * f64::from(robots) / f64::from(engine.count())
        };
        let mut readouts = if world.site().task_source() == TASKS_ONE_SHOT {
            vec![number("Not home", stats.away.into(), "robots", true)]
        } else {
            vec![
                number("Tasks finished", stats.tasks_finished as f64, "", false),
                number(
                    "Throughput",
                    self.rate.per_second() * 3600.0,
                    "per hour",
                    true,
                ),
            ]
        };
        let kind = if world.top_level() == 0 {
            "exact"
        } else {
            "by zone"
        };
        readouts.extend([
            number(
                "Utilisation",
                percent(&[DRIVING_EMPTY, DRIVING_LOADED, DWELLING]),
                "%",
                true,
            ),
            number("Waiting", percent(&[WAITING]), "%", false),
            number(
                "Oldest task",
                f64::from(stats.oldest_open) * seconds,
                "s",
                true,
            ),
            Readout::Text {
                label: "Routing tables",
                text: format!("{} MiB, {kind}", world.table_bytes().div_ceil(MIB)),
            },
        ]);
        let alerts = self
            .unserved
            .clone()
            .into_iter()
            .chain(self.impasse.clone())
            .chain(troubles(world.site(), stats));
        readouts.extend(alerts.map(|(text, place)| Readout::Alert {
            text,
            place: Some(place),
        }));
        Ok(readouts)
    }
}

fn impasse(engine: &Engine) -> Result<Option<(String, [f32; 2])>> {
    let (site, robots) = (engine.world().site(), engine.robots()?);
    let cell = |robot: &Robot| site.grid.cell(robot.motion.place);
    Ok(site.impasse(robots.iter().map(cell)))
}

fn heat(site: &Site, overlay: usize, counters: &[u32], steps: f32) -> Heat {
    let grid = &site.grid;
    let mut by_cell = vec![0.0; grid.free.len()];
    if overlay == STATIONS {
        for goal in &site.goals {
            let station = goal.station as usize;
            let in_use = site.stations.get(station).map_or(0.0, |bays| {
                counters[2 * station + 1] as f32 / bays.count as f32
            });
            // Zero would be drawn clear.
            by_cell[grid.cell(goal.place) as usize] = (100.0 * in_use / steps).max(0.01);
        }
    } else {
        for (value, pair) in by_cell.iter_mut().zip(counters.chunks(2)) {
            *value = 100.0 * pair[usize::from(overlay == WAITING_MAP)] as f32 / steps;
        }
    }
    // A heat map starts at the bottom of the floor and the grid at its top, so where the cells do
    // not fill the floor's height, it gets a clear row and each is a little flatter than a cell.
    let rows = (grid.top / grid.cell_size).round().max(grid.height.into()) as usize;
    by_cell.resize(rows * grid.width as usize, 0.0);
    Heat {
        extent: [
            (f64::from(grid.width) * grid.cell_size) as f32,
            grid.top as f32,
        ],
        columns: grid.width,
        high: if overlay == STATIONS {
            100.0
        } else {
            by_cell.iter().copied().fold(1.0, f32::max)
        },
        values: by_cell
            .rchunks(grid.width as usize)
            .flatten()
            .copied()
            .collect(),
        unit: "% of steps",
    }
}

fn lane_arrows(world: &World) -> Overlay {
    let grid = &world.site().grid;
    let is_preferred = |cell: u32, way: u8| {
        grid.drive(cell, way).is_some_and(|next| {
            let [with, against] = [world.cost(cell, way), world.cost(next, way ^ 2)];
            with.zip(against)
                .is_none_or(|(with, against)| against > 1.2 * with)
        })
    };
    // Every lane is drawn, with its arrows farther apart on a larger floor.
    let spacing = (2 * world.site().start_cells.len())
        .div_ceil(MAX_ARROWS)
        .max(3) as u32;
    let length = (grid.cell_size * 0.8) as f32;
    let arrows = world.site().start_cells.iter().flat_map(|&cell| {
        let along = [cell % grid.width, cell / grid.width + 1];
        let is_drawn = move |&way: &u8| {
            along[usize::from(way & 1)].is_multiple_of(spacing) && is_preferred(cell, way)
        };
        (0..4).filter(is_drawn).map(move |way| Arrow {
            centre: grid.centre(cell),
            span: [[length, 0.0], [0.0, -length], [-length, 0.0], [0.0, length]][usize::from(way)],
            category: way.into(),
        })
    });
    Overlay::Arrows(arrows.collect())
}
