//! All that a report needs to know of a study besides its runs; saved as `study.json`.

use anyhow::{Result, ensure};
use serde::{Deserialize, Serialize};
use swarmfloor_fleet::site::Site;
use swarmfloor_map::StationKind;
use xxhash_rust::xxh3::Xxh3Default;

use super::design::{MAX_RUNS, MAX_VARIANTS};

pub(crate) const FORMAT: u32 = 1;
/// Maps of larger floors are kept in tiles of several cells.
const MAX_TILES: u32 = 100_000;

/// What a study runs, and on what.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Manifest {
    /// The version of the folder's format.
    pub format: u32,
    /// A hash of everything that decides the results.
    pub id: String,
    pub(crate) release: String,
    /// The planner's fingerprint; empty where the release that saved it had none.
    #[serde(default)]
    pub(crate) planner: String,
    /// One that runs it again.
    pub command: String,
    /// The fleets, ascending.
    pub sizes: Vec<u32>,
    /// Later seeds count up from it.
    pub first_seed: u64,
    /// Runs of each size.
    pub seeds: u32,
    /// In each run, the warm-up included.
    pub steps: u32,
    /// The steps that are not measured.
    pub warm_up: u32,
    /// The tasks an hour that the user needs.
    pub demand: Option<f64>,
    /// One for each curve.
    pub variants: Vec<Variant>,
}

/// A layout with one value for each varied parameter: one curve.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Variant {
    pub label: String,
    pub layout: usize,
    pub(crate) layout_name: String,
    pub settings: Vec<(String, String)>,
    /// Every parameter of the fleet.
    pub params: Vec<(String, String)>,
    pub site_hash: String,
    /// Of the starts that a problem lists.
    pub(crate) starts_hash: u64,
    pub step_seconds: f64,
    pub turns: bool,
    /// Steps at a pick-up and at a drop-off; None where tasks come from a problem's list.
    pub(crate) dwell: Option<[u32; 2]>,
    /// Tasks per step of a robot that meets no other.
    pub(crate) rate_alone: f64,
    /// Tasks per step at which the first station is never free.
    pub(crate) station_limit: Option<f64>,
    pub stations: Vec<Station>,
    pub ground: Ground,
    /// Warnings from reading its plan, settings without effect, and what was generated.
    #[serde(default)]
    pub caveats: Vec<String>,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Station {
    pub name: String,
    pub kind: StationKind,
    /// The cells on which it serves robots.
    pub(crate) bays: u32,
    /// In floor metres.
    pub centre: [f64; 2],
}

/// The floor as robots see it, in tiles from the top left.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Ground {
    pub columns: u32,
    pub rows: u32,
    pub(crate) cells_per_tile: u32,
    pub cell_size: f64,
    /// The top edge in floor metres.
    pub top: f64,
    /// `#` where no robot drives, `.` where they do, and `S` on a station.
    pub tiles: String,
}

/// Names a run within its study.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct RunKey {
    /// An index into the manifest's variants.
    pub variant: usize,
    /// The fleet's size.
    pub agents: u32,
    /// Of its starts and tasks.
    pub seed: u64,
}

impl Manifest {
    /// In the order of `runs.csv`.
    pub fn runs(&self) -> Vec<RunKey> {
        let curves = (0..self.variants.len())
            .flat_map(|variant| self.sizes.iter().map(move |&agents| (variant, agents)));
        curves
            .flat_map(|(variant, agents)| {
                self.seeds().map(move |seed| RunKey {
                    variant,
                    agents,
                    seed,
                })
            })
            .collect()
    }

    /// In order.
    pub fn seeds(&self) -> impl Iterator<Item = u64> + use<> {
        let first = self.first_seed;
        (0..self.seeds).map(move |index| first.saturating_add(index.into()))
    }

    pub(crate) fn has(&self, run: RunKey) -> bool {
        run.variant < self.variants.len()
            && self.sizes.binary_search(&run.agents).is_ok()
            && run
                .seed
                .checked_sub(self.first_seed)
                .is_some_and(|index| index < self.seeds.into())
    }

    /// The steps that are measured.
    pub fn steady_steps(&self) -> u32 {
        self.steps - self.warm_up
    }

    /// The step that halves them.
    pub(crate) fn midway(&self) -> u32 {
        self.warm_up + self.steady_steps() / 2
    }

    /// A run, as a message names it.
    pub fn describe(&self, run: RunKey) -> String {
        let which = format!("agents {} seed {}", run.agents, run.seed);
        match self.variants.len() {
            1 => which,
            _ => format!("{which} of {}", self.variants[run.variant].label),
        }
    }

    /// What the `id` is a hash of, by the name under which a difference is reported.
    pub(crate) fn identity(&self) -> [(&'static str, String); 8] {
        let each = |part: fn(&Variant) -> String| {
            self.variants
                .iter()
                .map(part)
                .collect::<Vec<_>>()
                .join("\n")
        };
        [
            ("release", self.release.clone()),
            ("planner", self.planner.clone()),
            ("fleet sizes", format!("{:?}", self.sizes)),
            ("seeds", format!("{} {}", self.first_seed, self.seeds)),
            ("steps", self.steps.to_string()),
            ("warm-up", self.warm_up.to_string()),
            (
                "layouts",
                each(|variant| {
                    format!(
                        "{} {} {}",
                        variant.layout_name, variant.site_hash, variant.starts_hash
                    )
                }),
            ),
            (
                "parameters",
                each(|variant| format!("{:?} {:?}", variant.settings, variant.params)),
            ),
        ]
    }

    /// For one that was read from a file.
    pub fn check(&self) -> Result<()> {
        let runs = (self.variants.len() as u64)
            .saturating_mul(self.sizes.len() as u64)
            .saturating_mul(self.seeds.into());
        let is_whole = |variant: &Variant| {
            let ground = &variant.ground;
            let tiles = u64::from(ground.columns) * u64::from(ground.rows);
            tiles > 0
                && tiles == ground.tiles.len() as u64
                && variant.step_seconds > 0.0
                && variant.settings.len() == self.variants[0].settings.len()
        };
        let is_sound = (1..=MAX_RUNS).contains(&runs)
            && self.variants.len() <= MAX_VARIANTS
            && self.sizes.is_sorted()
            && self.warm_up < self.steps
            && self.variants.iter().all(is_whole);
        ensure!(is_sound, "it does not describe a study");
        Ok(())
    }
}

impl Variant {
    pub fn per_hour(&self, per_step: f64) -> f64 {
        per_step * 3600.0 / self.step_seconds
    }
}

impl Ground {
    pub fn of(site: &Site) -> Self {
        let grid = &site.grid;
        let cells_per_tile = (f64::from(grid.cells()) / f64::from(MAX_TILES))
            .sqrt()
            .ceil() as u32;
        let [columns, rows] = [grid.width, grid.height].map(|side| side.div_ceil(cells_per_tile));
        let mut ground = Self {
            columns,
            rows,
            cells_per_tile,
            cell_size: grid.cell_size,
            top: grid.top,
            tiles: String::new(),
        };
        let mut tiles = vec!['#'; (columns * rows) as usize];
        for &cell in &site.start_cells {
            tiles[ground.tile_of(cell, grid.width)] = '.';
        }
        for goal in site.goals.iter().filter(|_| site.problem.is_none()) {
            tiles[ground.tile_of(grid.cell(goal.place), grid.width)] = 'S';
        }
        ground.tiles = tiles.into_iter().collect();
        ground
    }

    pub(crate) fn tile_of(&self, cell: u32, grid_width: u32) -> usize {
        let [column, row] =
            [cell % grid_width, cell / grid_width].map(|at| at / self.cells_per_tile);
        (row * self.columns + column) as usize
    }

    /// In metres.
    pub fn tile_size(&self) -> f64 {
        self.cell_size * f64::from(self.cells_per_tile)
    }

    /// Floor metres to fractional columns and rows.
    pub(crate) fn to_tiles(&self, [x, y]: [f64; 2]) -> [f64; 2] {
        [x, self.top - y].map(|metres| metres / self.tile_size())
    }

    /// In floor metres.
    pub fn centre(&self, tile: usize) -> [f64; 2] {
        let columns = self.columns as usize;
        let [x, down] =
            [tile % columns, tile / columns].map(|at| (at as f64 + 0.5) * self.tile_size());
        [x, self.top - down]
    }
}

/// Of the cells, the goals and the tasks, whatever the size of the fleet.
pub fn hash_of(site: &Site) -> String {
    let (grid, mut hasher) = (&site.grid, Xxh3Default::new());
    for words in [
        &[grid.width][..],
        &site.start_cells,
        &site.items,
        bytemuck::cast_slice(&site.goals),
        bytemuck::cast_slice(&site.lists),
    ] {
        hasher.update(bytemuck::cast_slice(words));
    }
    for bytes in [&grid.ways[..], &grid.delays, &grid.cell_size.to_le_bytes()] {
        hasher.update(bytes);
    }
    format!("{:016x}", hasher.digest())
}
