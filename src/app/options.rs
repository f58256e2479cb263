//! The options that several commands share.

use std::path::PathBuf;

use anyhow::{Context, Result, ensure};
use clap::builder::{PossibleValue, PossibleValuesParser, TypedValueParser};
use clap::{Args, ValueEnum};
use swarmfloor_base::params::Params;
use swarmfloor_compute::{BackendName, Chosen};
use swarmfloor_map::{is_building, mapf};
use swarmfloor_scenario as scenario;
use swarmfloor_sim::{SCENES, SceneKind, Setup, Source, fleet};

#[derive(Args)]
pub struct JsonOption {
    /// Print one JSON value; progress and warnings go to stderr
    #[arg(long)]
    pub json: bool,
}

#[derive(Args, Clone, Copy)]
pub struct BackendOption {
    /// Where to compute
    #[arg(long, default_value = "auto", value_parser = backend_parser(), ignore_case = true)]
    backend: std::option::Option<BackendName>,
}

#[derive(Args)]
pub struct Settings {
    /// Set a parameter; repeatable
    #[arg(long, value_name = "NAME=VALUE", value_parser = split_setting)]
    set: Vec<(String, String)>,
}

#[derive(Args)]
pub struct OrdersOption {
    /// The fleet's orders, from a CSV file or a spreadsheet; a scenario's [orders] says how to read it
    #[arg(long, value_name = "FILE")]
    pub orders: Option<PathBuf>,
}

impl OrdersOption {
    pub fn apply(&self, setup: &mut Setup) {
        if let Some(path) = &self.orders {
            setup
                .order_file
                .get_or_insert_default()
                .path
                .clone_from(path);
        }
    }
}

pub fn scene_parser() -> impl TypedValueParser<Value = &'static SceneKind> {
    let names = SCENES
        .iter()
        .map(|kind| PossibleValue::new(kind.name).help(kind.summary));
    PossibleValuesParser::new(names).try_map(|name| SceneKind::named(&name))
}

fn backend_parser() -> impl TypedValueParser<Value = Option<BackendName>> {
    let names = BackendName::ALL
        .iter()
        .filter_map(ValueEnum::to_possible_value);
    PossibleValuesParser::new([PossibleValue::new("auto")].into_iter().chain(names))
        .map(|name| BackendName::from_str(&name, true).ok())
}

fn split_setting(text: &str) -> Result<(String, String)> {
    let (name, value) = text.split_once('=').context("write it as NAME=VALUE")?;
    Ok((name.to_owned(), value.to_owned()))
}

impl BackendOption {
    pub fn open(&self) -> Result<Chosen> {
        Chosen::open(self.backend)
    }
}

impl Settings {
    /// As they were typed.
    pub fn arguments(&self) -> impl Iterator<Item = String> {
        let settings = self.set.iter();
        settings.flat_map(|(name, value)| ["--set".to_owned(), format!("{name}={value}")])
    }

    pub fn apply(&self, params: &mut Params) -> Result<()> {
        self.set
            .iter()
            .try_for_each(|(name, value)| params.set_text(name, value))
    }
}

/// The setup that opening `file` gives, in the scene asked for or else in the one that suits it.
pub fn open(file: Option<PathBuf>, scene: Option<&'static SceneKind>) -> Result<Setup> {
    let suited = |source: &Source| match source {
        Source::File(path) if mapf::is_grid(path) || is_building(path) => &fleet::KIND,
        _ => SCENES[0],
    };
    let kind = scene.unwrap_or(suited(&file.clone().map_or(Source::Default, Source::File)));
    let Some(file) = file else {
        return Ok(Setup::new(kind, Source::Default));
    };
    ensure!(
        kind.uses_floor || scenario::is_scenario(&file),
        "{} has no floor, so it cannot open {}",
        kind.name,
        file.display()
    );
    if scenario::is_scenario(&file) {
        let saved = scenario::open(&file, suited)?;
        return Ok(match scene {
            Some(kind) => saved.in_scene(kind),
            None => saved,
        });
    }
    Ok(Setup::new(kind, Source::File(file)))
}
