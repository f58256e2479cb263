//! All that a report needs to know of a study besides its runs; saved as `study.json`.

use anyhow::{Result, ensure};
use serde::{Deserialize, Serialize};
use swarmfloor_fleet::site::Site;
use swarmfloor_map::StationKind;
use xxhash_rust::xxh3::Xxh3Default;

use super::Question;
use super::design::{MAX_RUNS, MAX_VARIANTS};
use super::ground::Ground;

pub(crate) const FORMAT: u32 = 1;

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
    /// In each run, the warm-up included, unless its variant has a schedule of its own.
    pub steps: u32,
    /// The steps that are not measured.
    pub warm_up: u32,
    /// As the sweep was asked it.
    #[serde(flatten)]
    pub question: Question,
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
    /// Where a study lasts for a time, and so not for as many steps of each variant: those, and its warm-up's.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub(crate) schedule: Option<[u32; 2]>,
    #[serde(default)]
    pub(crate) is_timed: bool,
    /// Robots can run out of orders.
    #[serde(default)]
    pub has_orders: bool,
    /// The robots that can charge at once.
    #[serde(default)]
    pub chargers: u32,
    /// Its floor, robots and work in words, each under a heading.
    #[serde(default)]
    pub(crate) facts: Vec<(String, String)>,
    pub turns: bool,
    /// Steps at a pick-up and at a drop-off; None where tasks come from a problem's list.
    pub(crate) dwell: Option<[u32; 2]>,
    /// Tasks per step of a robot that meets no other.
    pub(crate) rate_alone: f64,
    /// Tasks per step at which the first station is never free.
    pub(crate) station_limit: Option<f64>,
    pub stations: Vec<Station>,
    /// The names of those that robots use.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub lifts: Vec<String>,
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
    /// Of its bounds.
    #[serde(default)]
    pub(crate) size: [f64; 2],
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

    /// The steps of a variant's runs, and of their warm-up.
    pub fn schedule(&self, variant: usize) -> [u32; 2] {
        self.variants[variant]
            .schedule
            .unwrap_or([self.steps, self.warm_up])
    }

    /// Those of a variant that are measured.
    pub fn steady_steps(&self, variant: usize) -> u32 {
        let [steps, warm_up] = self.schedule(variant);
        steps - warm_up
    }

    /// With its layouts called as its question says.
    pub(crate) fn labelled(mut self) -> Self {
        let is_named = self.variants.iter().any(|variant| variant.layout > 0);
        for variant in &mut self.variants {
            if let Some(label) = self.question.labels.get(variant.layout) {
                let values = variant
                    .settings
                    .iter()
                    .map(|(name, value)| format!("{name}={value}"));
                let named = (is_named || variant.settings.is_empty()).then(|| label.clone());
                (variant.label, variant.layout_name) = (
                    named
                        .into_iter()
                        .chain(values)
                        .collect::<Vec<_>>()
                        .join(", "),
                    label.clone(),
                );
            }
        }
        self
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
        let of_each = |part: usize| {
            (0..self.variants.len())
                .map(|variant| self.schedule(variant)[part].to_string())
                .collect::<Vec<_>>()
                .join(" ")
        };
        [
            ("release", self.release.clone()),
            ("planner", self.planner.clone()),
            ("fleet sizes", format!("{:?}", self.sizes)),
            ("seeds", format!("{} {}", self.first_seed, self.seeds)),
            ("steps", of_each(0)),
            ("warm-up", of_each(1)),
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
                && variant
                    .schedule
                    .is_none_or(|[steps, warm_up]| warm_up < steps)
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
    site.workplace
        .iter()
        .for_each(|workplace| workplace.hash_into(site, &mut hasher));
    format!("{:016x}", hasher.digest())
}
