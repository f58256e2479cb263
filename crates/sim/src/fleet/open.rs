//! The site that a setup names.

use std::sync::Arc;

use anyhow::{Context, Result};
use swarmfloor_base::progress::Progress;
use swarmfloor_fleet::params::{FLEET_SIZE, WAREHOUSE};
use swarmfloor_fleet::site::Site;
use swarmfloor_fleet::warehouse;
use swarmfloor_map::mapf;

use crate::{Setup, Source};

/// The built-in floor gives way to a generated one when more than one cell in this many would.
const MIN_CELLS_PER_ROBOT: usize = 3;
const DEFAULT_GENERATED_ROBOTS: u32 = 10_000;

/// Reads or generates what a setup names, for a fleet of up to `setup.agents`.
pub fn open_site(setup: &Setup, progress: &Progress) -> Result<Site> {
    let params = &setup.params;
    let site = match &setup.source {
        Source::File(path) if mapf::is_problem(path) => {
            let problem = mapf::read_problem(path, setup.agents, progress)?;
            let floor = match &setup.floor {
                Some(floor) => floor.clone(),
                None => setup.with_edits(problem.floor.clone(), progress)?,
            };
            Site::new(floor, Some(Arc::new(problem)), params)
        }
        Source::Default if setup.edits.is_empty() => open_default(setup, progress),
        _ => Site::new(setup.floor(progress)?, None, params),
    };
    let site = site.with_context(|| format!("the fleet cannot work on {}", setup.source))?;
    if let Some((warning, _)) = site.unserved_stations() {
        progress.warn(warning);
    }
    Ok(site)
}

fn open_default(setup: &Setup, progress: &Progress) -> Result<Site> {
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
        let site = Site::new(built_in, None, params)?;
        let room = site.start_cells.len() / MIN_CELLS_PER_ROBOT;
        if choice == "built_in" || robots.is_none_or(|robots| robots as usize <= room) {
            return Ok(site);
        }
    }
    progress.stage("Generating a warehouse")?;
    let floor = warehouse::generate(robots.unwrap_or(DEFAULT_GENERATED_ROBOTS), params)?;
    Site::new(Arc::new(floor), None, params)
}
