//! The options that several commands share.

use std::path::PathBuf;

use anyhow::{Context, Result};
use clap::builder::{PossibleValue, PossibleValuesParser, TypedValueParser};
use clap::{Args, ValueEnum};
use swarmfloor_base::params::Params;
use swarmfloor_compute::{BackendName, Chosen};
use swarmfloor_sim::{SCENES, SceneKind};

pub(crate) use crate::api::config::open;
use crate::api::value;
use crate::{Backend, Value};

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
    pub backend: Backend,
}

#[derive(Args)]
pub struct Settings {
    /// Set a parameter; repeatable
    #[arg(long, value_name = "NAME=VALUE", value_parser = split_setting)]
    pub set: Vec<(String, Value)>,
}

#[derive(Args)]
pub struct OrdersOption {
    /// The fleet's orders, from a CSV file or a spreadsheet; a scenario's [orders] says how to read it
    #[arg(long, value_name = "FILE")]
    pub orders: Option<PathBuf>,
}

pub fn scene_parser() -> impl TypedValueParser<Value = &'static SceneKind> {
    let names = SCENES
        .iter()
        .map(|kind| PossibleValue::new(kind.name).help(kind.summary));
    PossibleValuesParser::new(names).try_map(|name| SceneKind::named(&name))
}

fn backend_parser() -> impl TypedValueParser<Value = Backend> {
    let names = BackendName::ALL
        .iter()
        .filter_map(ValueEnum::to_possible_value);
    PossibleValuesParser::new([PossibleValue::new("auto")].into_iter().chain(names))
        .try_map(|name| name.parse::<Backend>())
}

fn split_setting(text: &str) -> Result<(String, Value)> {
    let (name, value) = text.split_once('=').context("write it as NAME=VALUE")?;
    Ok((name.to_owned(), value.into()))
}

impl BackendOption {
    pub fn open(&self) -> Result<Chosen> {
        Ok(self.backend.open()?)
    }
}

impl Settings {
    pub fn apply(&self, params: &mut Params) -> Result<()> {
        value::apply(&self.set, params)
    }
}
