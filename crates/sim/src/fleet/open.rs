//! The site that a setup names.

use std::path::Path;
use std::sync::Arc;

use anyhow::{Context, Result, ensure};
use swarmfloor_base::progress::Progress;
use swarmfloor_fleet::motion::Wish;
use swarmfloor_fleet::params::{FLEET_SIZE, WAREHOUSE};
use swarmfloor_fleet::site::Site;
use swarmfloor_fleet::warehouse;
use swarmfloor_map::{Floor, mapf};

use crate::{Setup, Source};

/// The built-in floor gives way to a generated one when more than one cell in this many would.
const MIN_CELLS_PER_ROBOT: usize = 3;
const DEFAULT_GENERATED_ROBOTS: u32 = 10_000;

/// Reads or generates what a setup names, for a fleet of up to `setup.agents`.
pub fn open_site(setup: &Setup, progress: &Progress) -> Result<Site> {
    let (params, mut operations) = (&setup.params, setup.operations.clone());
    operations.check()?;
    let is_problem = setup.source.file().is_some_and(mapf::is_problem);
    if let Some(file) = setup.order_file.as_ref() {
        ensure!(
            !is_problem,
            "{} has tasks of its own, so it takes no orders",
            setup.source
        );
        ensure!(
            file.path != Path::new(""),
            "the scenario says how to read orders, but names no file; add one under [orders], or give --orders"
        );
        operations.orders = Some(file.read(progress)?.into());
    }
    let on = |floor| {
        progress.stage("Fitting lanes to the floor")?;
        Site::suited(floor, &operations, params, wish(setup))
    };
    let site = match &setup.source {
        Source::File(path) if is_problem => {
            let problem = mapf::read_problem(path, setup.agents, progress)?;
            let floor = match &setup.floor {
                Some(floor) => floor.clone(),
                None => setup.with_edits(problem.floor.clone(), progress)?,
            };
            Site::new(floor, Some(Arc::new(problem)), params)
        }
        Source::Default if setup.edits.is_empty() => open_default(setup, progress, on),
        _ => on(setup.floor(progress)?),
    };
    let site = site.with_context(|| format!("the fleet cannot work on {}", setup.source))?;
    if let Some((warning, _)) = site.unserved_stations() {
        progress.warn(warning);
    }
    site.lockstep_caveats(&operations, params)
        .into_iter()
        .for_each(|warning| progress.warn(warning));
    Ok(site)
}

pub(super) fn wish(setup: &Setup) -> Wish {
    match &setup.source {
        _ if setup.logs.task_log.is_some() => Wish::Timed,
        Source::File(path) if mapf::is_grid(path) => Wish::Lockstep,
        _ if setup.paths.is_some() => Wish::Lockstep,
        _ => Wish::Either,
    }
}

fn open_default(
    setup: &Setup,
    progress: &Progress,
    on: impl Fn(Arc<Floor>) -> Result<Site>,
) -> Result<Site> {
    let params = &setup.params;
    let robots = setup
        .agents
        .max(Some(params.integer(&FLEET_SIZE) as u32).filter(|&robots| robots > 0));
    let choice = params.choice(&WAREHOUSE);
    if choice != "generated" {
        // The floor that a setup carries may be one that was generated for another fleet.
        let built_in = Setup {
            floor: None,
            ..setup.clone()
        }
        .floor(progress)?;
        let site = on(built_in)?;
        let room = site.start_cells.len() / MIN_CELLS_PER_ROBOT;
        if choice == "built_in" || robots.is_none_or(|robots| robots as usize <= room) {
            return Ok(site);
        }
    }
    progress.stage("Generating a warehouse")?;
    let floor = warehouse::generate(
        robots.unwrap_or(DEFAULT_GENERATED_ROBOTS),
        &setup.import_params(),
    )?;
    on(Arc::new(floor))
}
