//! Writing a scenario file that a person can read and edit.

use std::io::Write;
use std::path::Path;

use anyhow::{Context, Result, ensure};
use serde::Serialize;
use swarmfloor_base::files;
use swarmfloor_base::params::{Binding, Param, Value};
use swarmfloor_base::progress::Progress;
use swarmfloor_map::building::LevelPlan;
use swarmfloor_map::edit::Placed;
use swarmfloor_map::{self as map, BUILT_IN, Edit};
use swarmfloor_sim::{Setup, Source, fleet};

use super::building::{EditTable, LevelTable};
use super::location::{Location, real_folder};
use super::work::OrdersTable;
use super::{MAX_BYTES, MAX_STATIONS, VERSION};

/// Saves every parameter and every station, so that no later change of a default alters the run.
pub fn save(path: &Path, setup: &Setup) -> Result<()> {
    files::save(path, |file| {
        let mut text = Vec::new();
        write(&mut text, path, setup)?;
        files::write_within(file, &text, MAX_BYTES)
    })
}

pub(super) fn write(out: &mut dyn Write, path: &Path, setup: &Setup) -> Result<()> {
    let folder = real_folder(path)?;
    writeln!(
        out,
        "# A swarmfloor scenario. Positions are metres from the plan's lower left corner."
    )?;
    writeln!(out, "version = {VERSION}")?;
    entry(out, "scene", setup.kind.name)?;
    match &setup.source {
        _ if !setup.kind.uses_floor => {}
        Source::Default => {}
        Source::BuiltIn(index) => entry(out, "built_in", BUILT_IN[*index].name)?,
        Source::File(file) => entry(out, "plan", Location::of(file, &folder)?)?,
    }
    if let Some(file) = &setup.state_in {
        entry(out, "state_in", Location::of(file, &folder)?)?;
    }
    if let Some(agents) = setup.agents {
        entry(out, "agents", agents)?;
    }
    writeln!(out, "seed = {}", setup.seed)?;
    let bindings = bindings(setup);
    if bindings.as_ref().is_some_and(Vec::is_empty) {
        writeln!(out, "binding = []")?;
    }
    let values = |params: &'static [Param]| params.iter().map(|it| (*it, setup.params.value(it)));
    if setup.kind.uses_floor {
        settings(out, "import", values(map::PARAMS), &folder)?;
    }
    settings(out, "parameters", values(setup.kind.params), &folder)?;
    work(out, setup, &folder)?;
    if setup.kind.uses_floor && !is_generated(setup)? {
        levels(out, setup, &folder)?;
        floor(out, setup)?;
    }
    (bindings.iter().flatten()).try_for_each(|binding| table(out, "binding", binding))
}

/// Those that turn something in this scene; None where they are the usual ones.
fn bindings(setup: &Setup) -> Option<Vec<Binding>> {
    let in_force = |bindings: &[Binding]| -> Vec<Binding> {
        let fitted = |binding: &Binding| {
            let param = binding.target(setup.kind.params)?;
            Some(Binding {
                range: binding.range.and(binding.ends(param)),
                ..binding.clone()
            })
        };
        bindings.iter().filter_map(fitted).collect()
    };
    Some(in_force(&setup.bindings)).filter(|own| *own != in_force(&Binding::defaults()))
}

/// Whether the floor is one that the fleet generated, and will again from the same parameters.
fn is_generated(setup: &Setup) -> Result<bool> {
    let (Source::Default, Some(floor)) = (&setup.source, &setup.floor) else {
        return Ok(false);
    };
    let plan = setup.plan(&Progress::default())?;
    let turned = plan.turned(&setup.params, &Progress::default())?;
    let built_in = turned.unwrap_or(plan).window(&setup.params)?;
    let generated = floor.levels()[0].size != [built_in.width, built_in.height];
    ensure!(
        !generated || (setup.kind.name == fleet::KIND.name && setup.edits.is_empty()),
        "this floor was generated, so it has no plan to refer to; export it as a MovingAI map \
         and open that"
    );
    Ok(generated)
}

fn settings(
    out: &mut dyn Write,
    table: &str,
    values: impl Iterator<Item = (Param, Value)>,
    folder: &Path,
) -> Result<()> {
    writeln!(out, "\n[{table}]")?;
    for (param, value) in values {
        match value {
            Value::File("") => {}
            Value::File(file) => entry(out, param.name, Location::of(file.as_ref(), folder)?)?,
            Value::Number(0.0) | Value::Integer(0) if param.automatic => {
                entry(out, param.name, "auto")?
            }
            value => entry(out, param.name, value)?,
        }
    }
    Ok(())
}

fn work(out: &mut dyn Write, setup: &Setup, folder: &Path) -> Result<()> {
    let (orders, locations) = OrdersTable::of(setup, folder)?;
    orders
        .iter()
        .try_for_each(|orders| fields(out, "[orders]", orders))?;
    locations
        .iter()
        .try_for_each(|locations| fields(out, "[locations]", locations))?;
    setup
        .operations
        .robots
        .iter()
        .try_for_each(|robot| table(out, "robot", robot))?;
    setup
        .operations
        .closures
        .iter()
        .try_for_each(|closure| table(out, "closure", closure))
}

fn levels(out: &mut dyn Write, setup: &Setup, folder: &Path) -> Result<()> {
    let levels = setup.edits.iter().filter_map(|edit| match edit {
        Edit::AddLevel(level) => Some(level),
        _ => None,
    });
    let (added, names): (Vec<_>, Vec<_>) = levels.partition(|level| level.plan.is_some());
    // Or else the first that is added would be read as the scenario's own plan.
    let unnamed = (setup.source == Source::Default && !added.is_empty()).then(LevelPlan::unnamed);
    for level in names
        .last()
        .copied()
        .or(unnamed.as_ref())
        .into_iter()
        .chain(added)
    {
        table(out, "level", LevelTable::of(level, folder)?)?;
        if !level.import.is_empty() {
            settings(out, "level.import", level.import.iter().copied(), folder)?;
        }
    }
    Ok(())
}

fn floor(out: &mut dyn Write, setup: &Setup) -> Result<()> {
    let listed = (setup.floor.as_deref()).filter(|floor| floor.stations.len() <= MAX_STATIONS);
    for (done, edit) in (1..).zip(&setup.edits) {
        match edit {
            Edit::AddLevel(_) => {}
            Edit::SetLift(lift) => {
                let replaces = |later: &Edit| match later {
                    Edit::SetLift(other) => other.name == lift.name && other.area.is_some(),
                    Edit::RemoveLift { name } => *name == lift.name,
                    _ => false,
                };
                if !setup.edits[done..].iter().any(replaces) {
                    table(out, "lift", lift)?;
                }
            }
            _ if edit.is_of_stations() && listed.is_some() => {}
            Edit::SetStations(stations) => {
                (stations.iter()).try_for_each(|station| table(out, "station", station))?
            }
            _ => table(out, "edit", EditTable::of(edit))?,
        }
    }
    if let Some(floor) = listed {
        for station in floor.own_stations() {
            table(out, "station", Placed::of(station, floor))?;
        }
    }
    Ok(())
}

/// One of a list of tables.
fn table(out: &mut dyn Write, list: &str, value: impl Serialize) -> Result<()> {
    fields(out, &format!("[[{list}]]"), value)
}

/// A line for each, in the order of their declaration.
fn fields(out: &mut dyn Write, heading: &str, value: impl Serialize) -> Result<()> {
    writeln!(out, "\n{heading}")?;
    let fields = serde_json::to_value(value)?;
    for (key, value) in fields.as_object().context("a table has fields")? {
        entry(out, key, value)?;
    }
    Ok(())
}

pub(super) fn entry(out: &mut dyn Write, key: &str, value: impl Serialize) -> Result<()> {
    Ok(writeln!(out, "{key} = {}", toml::Value::try_from(value)?)?)
}
