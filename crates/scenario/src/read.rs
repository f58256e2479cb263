//! Reading a scenario file, with the line and the likely fix for each mistake.

use std::collections::BTreeMap;
use std::path::Path;
use std::sync::Arc;

use anyhow::{Context, Error, Result, anyhow, bail, ensure};
use serde::Deserialize;
use serde::de::DeserializeOwned;
use swarmfloor_base::files::read_text;
use swarmfloor_base::params::{Binding, Kind, Params, nearest};
use swarmfloor_fleet::operations::Closure;
use swarmfloor_fleet::robots::RobotType;
use swarmfloor_map::building::Lift;
use swarmfloor_map::edit::Placed;
use swarmfloor_map::{self as map, BUILT_IN, Edit};
use swarmfloor_sim::{SceneKind, Setup, Source, fleet};
use toml::Spanned;

use super::building::{EditTable, LevelTable};
use super::location::Location;
use super::work::{LocationsTable, OrdersTable};
use super::{MAX_BYTES, MAX_STATIONS, VERSION, recording};

pub(crate) type Settings = BTreeMap<Spanned<String>, toml::Value>;

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct File {
    version: Option<i64>,
    scene: Option<Spanned<String>>,
    plan: Option<Spanned<Location>>,
    built_in: Option<Spanned<String>>,
    state_in: Option<Spanned<Location>>,
    agents: Option<Spanned<u64>>,
    seed: Option<u64>,
    #[serde(default)]
    import: Settings,
    #[serde(default)]
    parameters: Settings,
    #[serde(default)]
    level: Vec<Spanned<LevelTable>>,
    #[serde(default)]
    edit: Vec<Spanned<EditTable>>,
    #[serde(default)]
    lift: Vec<Spanned<Lift>>,
    #[serde(default)]
    station: Vec<Placed>,
    #[serde(default)]
    robot: Vec<Spanned<RobotType>>,
    #[serde(default)]
    closure: Vec<Spanned<Closure>>,
    #[serde(default)]
    orders: OrdersTable,
    locations: Option<LocationsTable>,
    binding: Option<Vec<Spanned<Binding>>>,
    recording: Option<recording::Table>,
}

/// All that a file of any version is sure to have.
#[derive(Deserialize)]
struct Versioned {
    version: Option<i64>,
}

/// The setup that a scenario describes. `suited` gives the scene for one that names none.
pub fn open(path: &Path, suited: impl FnOnce(&Source) -> &'static SceneKind) -> Result<Setup> {
    let text = Text(read_text(path, MAX_BYTES)?);
    let folder = path.parent().unwrap_or(Path::new(""));
    let setup = text.setup(folder, suited);
    let setup = setup.with_context(|| path.display().to_string())?;
    Ok(Setup {
        // Saving the scenario must not write over a recording.
        scenario: setup.replay.is_none().then(|| path.to_owned()),
        recording: setup.replay.is_some().then(|| path.to_owned()),
        ..setup
    })
}

struct Text(String);

impl Text {
    fn setup(
        &self,
        folder: &Path,
        suited: impl FnOnce(&Source) -> &'static SceneKind,
    ) -> Result<Setup> {
        if let Some(version) = self.parse::<Versioned>()?.version {
            ensure!(
                version <= VERSION,
                "it is a version {version} scenario, from a newer swarmfloor; swarmfloor {} reads \
                 version {VERSION}",
                env!("CARGO_PKG_VERSION")
            );
        }
        let file: File = self.parse()?;
        ensure!(
            file.version.is_some_and(|version| version >= 1),
            "it is not a swarmfloor scenario, which starts with `version = {VERSION}`"
        );
        // The first table is of the scenario's own plan, unless both have one.
        let has_plan = file.plan.is_some() || file.built_in.is_some();
        let first_level =
            (file.level.first()).filter(|it| !has_plan || it.get_ref().plan.is_none());
        let source = match (&file.plan, &file.built_in) {
            (Some(_), Some(_)) => bail!("it has both plan and built_in; keep one"),
            (Some(plan), None) => Source::File(self.with(plan, |plan| plan.find(folder))?),
            (None, Some(name)) => Source::BuiltIn(self.with(name, |name| built_in(name))?),
            (None, None) => {
                match first_level.and_then(|it| Some((it, it.get_ref().plan.as_ref()?))) {
                    Some((level, plan)) => Source::File(self.with(level, |_| plan.find(folder))?),
                    None => Source::Default,
                }
            }
        };
        let kind = match &file.scene {
            Some(name) => self.with(name, |name| SceneKind::named(name))?,
            None if !file.robot.is_empty() || file.orders.is_given() || !file.lift.is_empty() => {
                &fleet::KIND
            }
            None => suited(&source),
        };
        ensure!(
            kind.uses_floor
                || (source == Source::Default
                    && file.edit.len() + file.station.len() + file.level.len() + file.lift.len()
                        == 0),
            "{} has no floor, so it takes no plan, edits or stations",
            kind.name
        );
        let mut setup = Setup::new(kind, source);
        if let Some(agents) = &file.agents {
            setup.agents = Some(self.with(agents, |&count| kind.check_count(count))?);
        }
        setup.seed = file.seed.unwrap_or(setup.seed);
        if let Some(state) = &file.state_in {
            setup.state_in = Some(self.with(state, |state| state.find(folder))?);
        }
        let own = first_level.iter().flat_map(|level| &level.get_ref().import);
        for (name, value) in file.import.iter().chain(own).chain(&file.parameters) {
            self.with(name, |name| set(&mut setup.params, name, value, folder))?;
        }
        let has = |name: &str| file.import.keys().any(|key| key.get_ref() == name);
        if has("svg_scale") && has("speed_mask_gives") && !has("units") {
            keep_first_reading(&mut setup)?;
        }
        if let Some(bindings) = &file.binding {
            ensure!(
                bindings.len() <= Binding::MAX_COUNT,
                "it has more than the limit of {} bindings",
                Binding::MAX_COUNT
            );
            let checked = |binding| self.with(binding, |it: &Binding| it.checked(kind.params));
            setup.bindings = bindings.iter().map(checked).collect::<Result<_>>()?;
        }
        if let Some(table) = &file.recording {
            let first_line = self.line_number(table.changes.span().start) + 1;
            setup.replay = Some(Arc::new(table.read(kind.params, first_line)?));
        }
        file.robot
            .iter()
            .try_for_each(|robot| self.with(robot, RobotType::check))?;
        file.closure
            .iter()
            .try_for_each(|closure| self.with(closure, Closure::check))?;
        setup.operations.robots = file.robot.into_iter().map(Spanned::into_inner).collect();
        setup.operations.closures = file.closure.into_iter().map(Spanned::into_inner).collect();
        file.orders.put_in(file.locations, folder, &mut setup)?;
        setup.operations.check()?;
        let levels = file.level.iter().enumerate().map(|(index, level)| {
            self.with(level, |it| {
                it.edit(index == 0 && first_level.is_some(), folder)
            })
        });
        let edits = file
            .edit
            .iter()
            .map(|edit| self.with(edit, EditTable::edit));
        let lifts = file.lift.iter().map(|lift| {
            let edit = Edit::SetLift(lift.get_ref().clone());
            self.with(lift, |_| edit.check()).map(|()| edit)
        });
        setup.edits = levels.chain(edits).chain(lifts).collect::<Result<_>>()?;
        ensure!(
            file.station.len() <= MAX_STATIONS,
            "it has more than the limit of {MAX_STATIONS} stations"
        );
        if !file.station.is_empty() {
            // The stations stand on the finished walls, and an edit of a station names one of them.
            let (of_stations, of_floor) = setup.edits.into_iter().partition(Edit::is_of_stations);
            setup.edits = of_floor;
            setup.edits.push(Edit::SetStations(file.station));
            setup.edits.extend::<Vec<Edit>>(of_stations);
        }
        Ok(setup)
    }

    /// Uses a value, and gives its line if that fails.
    fn with<T, U>(&self, value: &Spanned<T>, read: impl FnOnce(&T) -> Result<U>) -> Result<U> {
        read(value.get_ref()).with_context(|| self.line(value.span().start))
    }

    fn line(&self, offset: usize) -> String {
        format!("line {}", self.line_number(offset))
    }

    fn line_number(&self, offset: usize) -> usize {
        let breaks = self.0.bytes().take(offset).filter(|&byte| byte == b'\n');
        breaks.count() + 1
    }

    fn parse<T: DeserializeOwned>(&self) -> Result<T> {
        toml::from_str(&self.0).map_err(|error| self.explain(&error))
    }

    fn explain(&self, error: &toml::de::Error) -> Error {
        let (message, start) = (error.message(), error.span().unwrap_or_default().start);
        // Serde words these as: unknown field `a`, expected one of `b`, `c`.
        let what = match message.split_once(" `") {
            Some(("unknown field", _)) => "key",
            Some(("unknown variant", _)) => "value",
            _ => return anyhow!("{}: {}", self.line(start), in_plain_words(message)),
        };
        let mut quoted = message.split('`').skip(1).step_by(2);
        let word = quoted.next().unwrap_or_default();
        // Within an edit the error points only at its table.
        let is_part = |other: char| other.is_alphanumeric() || other == '_';
        let found = self.0[start..]
            .match_indices(word)
            .map(|(at, _)| start + at)
            .find(|&at| {
                !self.0[..at].ends_with(is_part) && !self.0[at + word.len()..].starts_with(is_part)
            });
        let line = self.line(found.unwrap_or(start));
        match nearest(&word.to_lowercase(), quoted.clone()) {
            Some(name) => anyhow!("{line}: unknown {what} {word:?}; did you mean {name}?"),
            None => anyhow!(
                "{line}: unknown {what} {word:?}; it can be {}",
                quoted.collect::<Vec<_>>().join(", ")
            ),
        }
    }
}

/// The first release, which saved every import setting and had no `units`, drew every SVG as a
/// page, let its hairlines fade, and took every green or red area for a station.
fn keep_first_reading(setup: &mut Setup) -> Result<()> {
    let Some(plan) = setup.source.file() else {
        return Ok(());
    };
    if map::extension(plan) == "svg" {
        setup.params.set_text("units", "page")?;
        setup.params.set_text("hairlines", "false")?;
    }
    if !map::is_ros_map(plan) && !map::mapf::is_grid(plan) {
        setup.params.set_text("station_colours", "on")?;
    }
    Ok(())
}

/// A message of serde's, without the names of Rust's types.
fn in_plain_words(message: &str) -> String {
    let Some((found, wanted)) = message.rsplit_once(", expected ") else {
        return message.to_owned();
    };
    let wanted = match wanted {
        "i64" => "a whole number",
        "u8" => "a whole number from 1 to 100",
        "u32" | "u64" => "a whole number that is not negative",
        "f64" => "a number",
        other => other,
    };
    format!("{found}, expected {wanted}")
}

fn built_in(name: &str) -> Result<usize> {
    let names: Vec<_> = BUILT_IN.iter().map(|plan| plan.name).collect();
    let index = names
        .iter()
        .position(|known| known.eq_ignore_ascii_case(name));
    index.with_context(|| {
        format!(
            "unknown built-in plan {name:?}; they are {}",
            names.join(", ")
        )
    })
}

pub(crate) fn set(
    params: &mut Params,
    name: &str,
    value: &toml::Value,
    folder: &Path,
) -> Result<()> {
    let text = match (params.find(name)?.kind, value) {
        (Kind::File, value) if value.as_str() != Some("") => {
            let location: Location = value
                .clone()
                .try_into()
                .map_err(|error| anyhow!("{}", error.message()))?;
            location.find(folder)?.to_string_lossy().into_owned()
        }
        (Kind::Names, toml::Value::Array(_)) => {
            let names = value.clone().try_into::<Vec<String>>();
            names.context("a list of names holds only text")?.join(",")
        }
        (_, toml::Value::String(text)) => text.clone(),
        (_, toml::Value::Float(number)) => number.to_string(),
        (_, other) => other.to_string(),
    };
    params.set_text(name, &text)
}
