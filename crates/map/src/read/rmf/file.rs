//! What the traffic editor writes in a `.building.yaml`, as far as it is used here.

use std::collections::BTreeMap;

use anyhow::{Context, Result, anyhow, ensure};
use glam::DVec2;
use serde_json::Value as Yaml;
use serde_saphyr::options::NonFiniteFloatPolicy;

use crate::building::MAX_LEVELS;
use crate::read::ros::{Keys, number, word};

/// In the file's own units. Nothing real lies farther out, and sums of such stay finite.
const MAX_COORDINATE: f64 = 1e9;
/// The parser's own limits suit a file of settings, and stop at a terminal's vertices.
const MAX_NODES: usize = 20_000_000;

pub(super) struct Building {
    pub(super) coordinate_system: String,
    pub(super) reference_level: Option<String>,
    /// From the lowest up.
    pub(super) levels: Vec<Level>,
    pub(super) lifts: Vec<Lift>,
    pub(super) has_crowd: bool,
}

pub(super) struct Level {
    pub(super) name: String,
    pub(super) elevation: f64,
    pub(super) vertices: Vec<Vertex>,
    pub(super) fiducials: BTreeMap<String, DVec2>,
    pub(super) measurements: Vec<Edge>,
    pub(super) walls: Vec<Edge>,
    pub(super) doors: Vec<Edge>,
    pub(super) lanes: Vec<Edge>,
    /// Each as its vertices.
    pub(super) floors: Vec<Vec<usize>>,
    pub(super) holes: Vec<Vec<usize>>,
    /// These three are only counted.
    pub(super) models: usize,
    pub(super) human_lanes: usize,
    pub(super) images: usize,
}

pub(super) struct Vertex {
    pub(super) at: DVec2,
    pub(super) name: String,
    pub(super) parameters: Parameters,
}

pub(super) struct Edge {
    /// Both are vertices of its level.
    pub(super) ends: [usize; 2],
    pub(super) parameters: Parameters,
}

pub(super) struct Lift {
    pub(super) name: String,
    pub(super) reference_level: Option<String>,
    /// Its centre, in that level's units.
    pub(super) at: DVec2,
    pub(super) yaw: f64,
    /// Its width and depth, in metres.
    pub(super) size: DVec2,
    /// For each level by its name, those that open there.
    pub(super) doors: Vec<(String, Vec<LiftDoor>)>,
}

/// In metres, from the cabin's centre along its own axes.
#[derive(Clone, Copy)]
pub(super) struct LiftDoor {
    pub(super) at: DVec2,
    pub(super) width: f64,
}

/// Each is written as its type and its value.
pub(super) struct Parameters(Keys);

impl Parameters {
    fn of(value: Option<&Yaml>) -> Self {
        Self(Keys(
            value.and_then(Yaml::as_object).cloned().unwrap_or_default(),
        ))
    }

    fn get(&self, name: &str) -> Option<&Yaml> {
        let value = self.0.get(name)?;
        Some(value.get(1).unwrap_or(value)).filter(|value| !value.is_null())
    }

    /// True, or a text that is not empty.
    pub(super) fn is_set(&self, name: &str) -> bool {
        let text = self.get(name).map(|value| word(value).to_lowercase());
        text.is_some_and(|text| !matches!(text.as_str(), "" | "false" | "no" | "off" | "0"))
    }

    pub(super) fn number(&self, name: &str) -> Result<Option<f64>> {
        self.get(name).map(|it| coordinate(name, it)).transpose()
    }
}

impl Building {
    pub(super) fn parse(text: &str) -> Result<Self> {
        let options = serde_saphyr::options! {
            non_finite_float_policy: NonFiniteFloatPolicy::AsString,
            strict_booleans: true,
            budget: serde_saphyr::budget! { max_nodes: MAX_NODES, max_events: 2 * MAX_NODES },
        };
        let document: Yaml = serde_saphyr::from_str_with_options(text, options)
            .map_err(|error| anyhow!("{}", error.without_snippet()))?;
        let keys = mapping(&document).context("it has no `levels:`")?;
        let named = entries(&keys, "levels")?;
        ensure!(!named.is_empty(), "it has no levels");
        ensure!(
            named.len() <= MAX_LEVELS,
            "it has more than the limit of {MAX_LEVELS} levels"
        );
        let level = |(name, it): &(String, &Yaml)| {
            Level::parse(name, it).with_context(|| format!("level {name}"))
        };
        let mut levels = named.iter().map(level).collect::<Result<Vec<_>>>()?;
        levels.sort_by(|a, b| a.elevation.total_cmp(&b.elevation));
        let lift = |(name, it): &(String, &Yaml)| {
            Lift::parse(name, it).with_context(|| format!("lift {name}"))
        };
        let crowd = keys.get("crowd_sim").and_then(|crowd| crowd.get("enable"));
        Ok(Self {
            coordinate_system: (keys.lower_case("coordinate_system")).unwrap_or_default(),
            reference_level: text_of(&keys, "reference_level_name"),
            levels,
            lifts: (entries(&keys, "lifts")?.iter().map(lift)).collect::<Result<_>>()?,
            has_crowd: crowd.is_some_and(|it| matches!(word(it).as_str(), "1" | "true")),
        })
    }
}

impl Level {
    fn parse(name: &str, level: &Yaml) -> Result<Self> {
        let keys = mapping(level)?;
        let vertices = each(&keys, "vertices", |vertex| {
            Ok(Vertex {
                at: point(vertex)?,
                name: name_at(vertex, 3),
                parameters: Parameters::of(vertex.get(4)),
            })
        })?;
        let vertex = |index: Option<&Yaml>| {
            let index = word(index.context("it needs two vertices")?);
            let known = index.parse().ok().filter(|&it: &usize| it < vertices.len());
            known.with_context(|| {
                format!(
                    "it names vertex {index}, and the level has {}",
                    vertices.len()
                )
            })
        };
        let edges = |key: &str| {
            each(&keys, key, |edge| {
                Ok(Edge {
                    ends: [vertex(edge.get(0))?, vertex(edge.get(1))?],
                    parameters: Parameters::of(edge.get(2)),
                })
            })
        };
        let polygons = |key: &str| {
            each(&keys, key, |polygon| {
                each(&mapping(polygon)?, "vertices", |index| vertex(Some(index)))
            })
        };
        let count = |key: &str| each(&keys, key, |_| Ok(())).map_or(0, |all| all.len());
        let fiducials = each(&keys, "fiducials", |it| Ok((name_at(it, 2), point(it)?)))?;
        let layers = keys.get("layers").and_then(Yaml::as_object);
        Ok(Self {
            name: name.to_owned(),
            elevation: optional(&keys, "elevation")?,
            fiducials: fiducials
                .into_iter()
                .filter(|it| !it.0.is_empty())
                .collect(),
            measurements: edges("measurements")?,
            walls: edges("walls")?,
            doors: edges("doors")?,
            lanes: edges("lanes")?,
            floors: polygons("floors")?,
            holes: polygons("holes")?,
            models: count("models"),
            human_lanes: count("human_lanes"),
            images: usize::from(keys.get("drawing").is_some()) + layers.map_or(0, |it| it.len()),
            vertices,
        })
    }
}

impl Lift {
    fn parse(name: &str, lift: &Yaml) -> Result<Self> {
        let keys = mapping(lift)?;
        let pair = |keys: &Keys, names: [&str; 2]| {
            let [x, y] = names.map(|name| coordinate(name, keys.required(name)?));
            anyhow::Ok(DVec2::new(x?, y?))
        };
        let mut known = BTreeMap::new();
        for (name, door) in entries(&keys, "doors")? {
            let door = mapping(door).and_then(|keys| {
                let width = coordinate("width", keys.required("width")?)?;
                let at = pair(&keys, ["x", "y"])?;
                Ok(LiftDoor { at, width })
            });
            known.insert(name.clone(), door.with_context(|| format!("door {name}"))?);
        }
        let door = |name: &Yaml| {
            let door = known.get(&word(name)).copied();
            door.with_context(|| format!("it has no door named {}", word(name)))
        };
        let on_level = |(level, names): (String, &Yaml)| {
            let names = names
                .as_array()
                .map_or(std::slice::from_ref(names), |it| it);
            let names = names.iter().filter(|name| !name.is_null());
            Ok((level, names.map(door).collect::<Result<_>>()?))
        };
        let size = pair(&keys, ["width", "depth"])?;
        ensure!(
            size.min_element() > 0.0,
            "its width and depth must be above 0"
        );
        Ok(Self {
            name: name.to_owned(),
            reference_level: text_of(&keys, "reference_floor_name"),
            at: pair(&keys, ["x", "y"])?,
            yaw: optional(&keys, "yaw")?,
            size,
            doors: (entries(&keys, "level_doors")?.into_iter().map(on_level))
                .collect::<Result<_>>()?,
        })
    }
}

fn mapping(value: &Yaml) -> Result<Keys> {
    let keys = value.as_object().cloned().map(Keys);
    keys.context("it is not a list of `name: value` lines")
}

/// Those under a key, which may be missing.
fn entries<'a>(keys: &'a Keys, key: &str) -> Result<Vec<(String, &'a Yaml)>> {
    let Some(value) = keys.get(key).filter(|it| **it != Yaml::Array(Vec::new())) else {
        return Ok(Vec::new());
    };
    let all = value.as_object();
    let all = all.with_context(|| format!("{key} must be named, as in `name: …`"))?;
    Ok(all
        .iter()
        .map(|(name, it)| (name.trim().to_owned(), it))
        .collect())
}

/// The items of a list, which may be missing.
fn each<T>(keys: &Keys, key: &str, read: impl Fn(&Yaml) -> Result<T>) -> Result<Vec<T>> {
    let is_empty = |it: &&Yaml| it.as_object().is_some_and(|all| all.is_empty());
    let Some(value) = keys.get(key).filter(|it| !is_empty(it)) else {
        return Ok(Vec::new());
    };
    let all = value.as_array();
    let all = all.with_context(|| format!("{key} must be a list"))?;
    let item = |(number, it)| read(it).with_context(|| format!("item {number} of {key}"));
    (1..).zip(all).map(item).collect()
}

fn text_of(keys: &Keys, key: &str) -> Option<String> {
    keys.get(key).map(word).filter(|text| !text.is_empty())
}

fn name_at(list: &Yaml, index: usize) -> String {
    let name = list.get(index).filter(|name| !name.is_null());
    name.map(word).unwrap_or_default()
}

fn optional(keys: &Keys, key: &str) -> Result<f64> {
    keys.get(key).map_or(Ok(0.0), |it| coordinate(key, it))
}

fn coordinate(name: &str, value: &Yaml) -> Result<f64> {
    let found = number(name, value)?;
    ensure!(found.abs() <= MAX_COORDINATE, "{name} cannot be {found:e}");
    Ok(found)
}

fn point(list: &Yaml) -> Result<DVec2> {
    let at = |index: usize, name: &str| {
        coordinate(name, list.get(index).context("it needs an x and a y")?)
    };
    Ok(DVec2::new(at(0, "x")?, at(1, "y")?))
}
