//! A design with its floors read, ready to run.

use std::cmp::Reverse;
use std::collections::{BTreeMap, HashSet};
use std::path::Path;
use std::sync::Arc;

use anyhow::{Context, Result, ensure};
use swarmfloor_base::params::{Param, Params};
use swarmfloor_base::progress::Progress;
use swarmfloor_compute::Device;
use swarmfloor_fleet::params::{EFFORT, PARAMS, SPEED, TURN_TIME, TURNS, Tuning};
use swarmfloor_fleet::site::Site;
use swarmfloor_fleet::world::World;
use swarmfloor_fleet::{Approach, throughput_bound};
use swarmfloor_kernels::abi::fleet::{TASKS_FROM_POOL, TASKS_ONE_SHOT};
use swarmfloor_sim::{Setup, Source};
use xxhash_rust::xxh3::xxh3_64;

use super::design::{Combination, Design, Length};
use super::ground::Ground;
use super::manifest::{self, FORMAT, Manifest, RunKey, Station, Variant};
use super::runner::{Group, Runner};
use super::{Folder, Outcome, facts};

const MAX_SHARED_TABLE_BYTES: u64 = 128 << 20;

/// A study that is ready to run.
pub struct Sweep {
    /// What it will run.
    pub manifest: Manifest,
    layouts: Vec<Setup>,
    /// Of each variant.
    params: Vec<Params>,
    /// Each with the variants that differ only in live parameters, and so share its tables.
    sites: Vec<(Site, Vec<usize>)>,
}

impl Sweep {
    /// Reads the floors, and works out the study's identity.
    pub fn prepare(design: &Design, progress: &Progress) -> Result<Self> {
        let combinations = design.combinations()?;
        let (mut sites, mut variants) = (Vec::<(Site, Vec<usize>)>::new(), Vec::new());
        let mut warnings = Vec::new();
        for (index, combination) in combinations.iter().enumerate() {
            let known = sites
                .iter()
                .position(|(_, members)| share_a_world(&combinations[members[0]], combination));
            if known.is_none() {
                let (site, said) = open(&combination.setup, progress)?;
                sites.push((site, Vec::new()));
                warnings.push(said);
            }
            let position = known.unwrap_or(sites.len() - 1);
            let (site, members) = &mut sites[position];
            members.push(index);
            progress.stage("Finding the shortest paths")?;
            variants.push(describe(
                design,
                combination,
                site,
                &warnings[position],
                progress,
            )?);
        }
        let [steps, warm_up] = design.schedule(variants[0].step_seconds)?;
        let mut manifest = Manifest {
            format: FORMAT,
            id: String::new(),
            release: env!("CARGO_PKG_VERSION").to_owned(),
            planner: swarmfloor_fleet::fingerprint(),
            command: design.command()?,
            sizes: design.sizes.counts.clone(),
            first_seed: design.first_seed,
            seeds: design.seeds,
            steps,
            warm_up,
            question: design.question.clone(),
            variants,
        };
        manifest.id = format!(
            "{:016x}",
            xxh3_64(&serde_json::to_vec(&manifest.identity())?)
        );
        Ok(Self {
            manifest,
            layouts: design
                .layouts
                .iter()
                .map(|layout| design.pinned(layout))
                .collect::<Result<_>>()?,
            params: combinations
                .into_iter()
                .map(|combination| combination.setup.params)
                .collect(),
            sites,
        })
    }

    /// Begins this study in a folder, or carries on there with the runs that it returns.
    pub fn claim(&self, path: &Path, progress: &Progress) -> Result<(Folder, Vec<Outcome>)> {
        Folder::claim(path, self.manifest.clone(), &self.layouts, progress)
    }

    /// Saves each run as it finishes, so whatever ends the sweep loses only those under way.
    pub fn run(
        self,
        device: &Device,
        folder: &Folder,
        mut runs: Vec<RunKey>,
        progress: &Progress,
        finished: &(dyn Fn(Outcome) + Sync),
    ) -> Result<()> {
        // Seed by seed, so a cancelled sweep has whole curves; the smallest last, to fill gaps.
        runs.sort_by_key(|run| (run.variant, run.seed, Reverse(run.agents)));
        let runner = Runner::new(device, folder, &self.params, &runs, progress, finished);
        for (site, members) in self.sites {
            let site = Arc::new(site);
            let mut by_approach = BTreeMap::<_, Vec<_>>::new();
            for &run in runs.iter().filter(|run| members.contains(&run.variant)) {
                by_approach
                    .entry(Approach::of(
                        &site,
                        run.agents,
                        &self.params[run.variant],
                        progress,
                    )?)
                    .or_default()
                    .push(run);
            }
            // Worlds run side by side, which fills a GPU, unless their tables are large.
            let mut groups = Vec::new();
            for (approach, own) in by_approach.into_iter().rev() {
                let params = &self.params[members[0]];
                let world = World::new(&device.fork()?, site.clone(), approach, params, progress)?;
                let is_large = world.table_bytes() > MAX_SHARED_TABLE_BYTES;
                groups.push(Group {
                    world: Arc::new(world),
                    search: approach.search,
                    runs: own,
                });
                if is_large {
                    runner.run(&std::mem::take(&mut groups))?;
                }
            }
            if !groups.is_empty() {
                runner.run(&groups)?;
            }
        }
        Ok(())
    }
}

fn share_a_world(a: &Combination, b: &Combination) -> bool {
    let mut params = a.setup.params.iter();
    // These decide the motion and what routes count for a turn, though they are live once a run has begun.
    let is_live = |param: &Param| param.live && ![SPEED, TURN_TIME, EFFORT].contains(param);
    a.layout == b.layout
        && params.all(|(param, value)| is_live(param) || b.setup.params.value(param) == value)
}

fn open(setup: &Setup, progress: &Progress) -> Result<(Site, Vec<String>)> {
    let (site, warnings) =
        progress.warnings_of(|| swarmfloor_sim::fleet::open_site(setup, progress));
    let site = site?;
    ensure!(
        site.task_source() != TASKS_ONE_SHOT,
        "{} gives each robot one goal, so it has no throughput to study; sweep its .map instead",
        setup.source
    );
    site.ensure_room(setup.agents.unwrap_or(0))
        .with_context(|| setup.source.to_string())?;
    if let Some((warning, _)) = site.impasse(site.starts(setup.agents.unwrap_or(0), setup.seed)?) {
        progress.warn(warning);
    }
    let notes = site
        .workplace
        .iter()
        .flat_map(|workplace| workplace.notes.clone())
        .collect::<Vec<_>>();
    notes.iter().for_each(|note| progress.warn(note));
    Ok((site, [warnings, notes].concat()))
}

fn name_of(layout: &Setup) -> String {
    match (&layout.scenario, &layout.source) {
        (Some(file), _) | (None, Source::File(file)) => {
            file.file_name().unwrap_or_default().display().to_string()
        }
        (None, source) => source.to_string(),
    }
}

fn describe(
    design: &Design,
    combination: &Combination,
    site: &Site,
    warnings: &[String],
    progress: &Progress,
) -> Result<Variant> {
    let Combination {
        layout,
        settings,
        setup,
    } = combination;
    let mut layout_name = name_of(setup);
    if design
        .layouts
        .iter()
        .filter(|other| name_of(other) == layout_name)
        .count()
        > 1
    {
        layout_name += &format!(" ({})", layout + 1);
    }
    let named = (design.layouts.len() > 1 || settings.is_empty()).then(|| layout_name.clone());
    let values = settings
        .iter()
        .map(|(name, value)| format!("{name}={value}"));
    let turns = setup.params.flag(&TURNS);
    let Tuning {
        dwell,
        step_seconds,
        ..
    } = Tuning::new(&setup.params, site, turns);
    let (rate_alone, station_limit) = match throughput_bound::timed_rates(site, &setup.params) {
        Some([alone, limit]) => (alone * step_seconds, Some(limit * step_seconds)),
        None => (
            throughput_bound::rate(site, turns, dwell, setup.agents.unwrap_or(1)),
            throughput_bound::station_limit(site, dwell),
        ),
    };
    let schedule = design.schedule(step_seconds)?;
    let stations = site
        .floor
        .own_stations()
        .iter()
        .zip(&site.stations)
        .map(|(station, bays)| Station {
            name: station.name.clone(),
            kind: station.kind,
            bays: bays.count,
            centre: site.floor.station_centre(station),
            size: [0, 1].map(|axis| {
                let [low, high] = site.floor.station_bounds(station);
                high[axis] - low[axis]
            }),
        });
    let seconds = f64::from(schedule[0]) * step_seconds;
    let unreleased = site
        .workplace
        .as_ref()
        .and_then(|workplace| workplace.unreleased_note(seconds));
    let unreleased = unreleased.map(|note| format!("only {note}"));
    Ok(Variant {
        label: named
            .into_iter()
            .chain(values)
            .collect::<Vec<_>>()
            .join(", "),
        layout: *layout,
        layout_name,
        settings: settings.clone(),
        params: PARAMS
            .iter()
            .map(|param| (param.name.to_owned(), setup.params.value(param).to_string()))
            .collect(),
        site_hash: manifest::hash_of(site),
        starts_hash: site
            .problem
            .as_ref()
            .map_or(0, |problem| xxh3_64(bytemuck::cast_slice(&problem.starts))),
        step_seconds,
        turns,
        dwell: (site.problem.is_none() && !site.is_timed()).then_some(dwell),
        schedule: [Some(design.length), design.warm_up]
            .iter()
            .any(|length| matches!(length, Some(Length::Seconds(_))))
            .then_some(schedule),
        is_timed: site.is_timed(),
        has_orders: site.has_orders(),
        chargers: site.chargers(&setup.params),
        facts: facts::of(setup, site),
        rate_alone,
        station_limit,
        stations: stations.collect(),
        lifts: site
            .lifts
            .hoistways
            .iter()
            .map(|it| it.lift.name.clone())
            .collect(),
        ground: Ground::of(site)?,
        caveats: caveats(setup, &design.sizes.counts, site, warnings, progress)
            .into_iter()
            .chain(unreleased)
            .collect(),
    })
}

/// What to know of the searches that plan a study's fleets, from the smallest to the largest.
fn of_searches(setup: &Setup, site: &Site, sizes: &[u32], progress: &Progress) -> Vec<String> {
    let approach = |&robots: &u32| {
        Some((
            robots,
            Approach::of(site, robots, &setup.params, progress).ok()?,
        ))
    };
    let approaches: Vec<_> = sizes.iter().filter_map(approach).collect();
    let mut notes = Vec::new();
    for (_, approach) in &approaches {
        for note in approach.ignored_settings(site, &setup.params) {
            if !notes.contains(&note) {
                progress.warn(&note);
                notes.push(note);
            }
        }
    }
    let efforts: Vec<_> = approaches
        .iter()
        .map(|(robots, approach)| (robots, approach.search.effort()))
        .collect();
    for (&(fewer, before), &(more, after)) in efforts.iter().zip(efforts.iter().skip(1)) {
        if before != after {
            notes.push(format!(
                "on effort=auto, {fewer} robots get the {before} planner and {more} the {after} one, \
                 which can bend the curve there; set effort to compare like with like"
            ));
        }
    }
    if site.task_source() == TASKS_FROM_POOL {
        let note = "the no-congestion bound deals tasks out in turn, so robots that choose from \
                    the pool can pass it";
        notes.push(note.to_owned());
    }
    notes
}

fn caveats(
    setup: &Setup,
    sizes: &[u32],
    site: &Site,
    warnings: &[String],
    progress: &Progress,
) -> Vec<String> {
    let setup = Setup {
        floor: Some(site.floor.clone()),
        ..setup.clone()
    };
    let ignored = setup.ignored_settings();
    ignored.iter().for_each(|warning| progress.warn(warning));
    let mut known = HashSet::new();
    let of_site = site
        .floor
        .provenance
        .warnings
        .iter()
        .chain(warnings)
        .cloned();
    let all = setup
        .invented()
        .into_iter()
        .chain(of_site)
        .chain(ignored)
        .chain(of_searches(&setup, site, sizes, progress));
    all.filter(|caveat| known.insert(caveat.clone())).collect()
}
