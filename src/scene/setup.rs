//! Everything that decides how a run starts.

use std::path::PathBuf;
use std::sync::Arc;

use anyhow::{Context, Result, ensure};

use super::state::State;
use super::{SCENES, SceneKind};
use crate::map::{self, Floor};
use crate::params::Params;
use crate::progress::Progress;

/// The count of a particle scene when none is asked for.
const DEFAULT_PARTICLES: u32 = 16_384;

/// Where a scene's floor or problem comes from.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub enum Source {
    /// The scene's choice, which is the built-in warehouse unless it needs another.
    #[default]
    Default,
    /// An index into `map::BUILT_IN`.
    BuiltIn(usize),
    File(PathBuf),
}

/// Equal setups give equal runs on one back end.
#[derive(Clone, Debug)]
pub struct Setup {
    pub kind: &'static SceneKind,
    pub source: Source,
    /// The source as it was read and edited; with None it is read when the scene is built.
    pub floor: Option<Arc<Floor>>,
    /// With None the scene or its file decides.
    pub agents: Option<u32>,
    pub seed: u64,
    pub params: Params,
    pub state_in: Option<PathBuf>,
}

impl Setup {
    pub fn new(kind: &'static SceneKind, source: Source) -> Self {
        let import = if kind.uses_floor { map::PARAMS } else { &[] };
        let params = Params::defaults(&[kind.params, import]);
        Self {
            kind,
            source,
            floor: None,
            agents: None,
            seed: 1,
            params,
            state_in: None,
        }
    }

    pub fn floor(&self, progress: &Progress) -> Result<Arc<Floor>> {
        let floor = match (&self.floor, &self.source) {
            (Some(floor), _) => return Ok(floor.clone()),
            (None, Source::File(path)) => map::load(path, &self.params, progress),
            (None, Source::BuiltIn(index)) => map::BUILT_IN[*index].load(&self.params, progress),
            (None, Source::Default) => map::BUILT_IN[0].load(&self.params, progress),
        };
        floor.map(Arc::new)
    }

    /// A particle scene's count, with the state to start from if the user gave one.
    pub fn particles(&self) -> Result<(u32, Option<State>)> {
        let Some(path) = &self.state_in else {
            return Ok((self.agents.unwrap_or(DEFAULT_PARTICLES), None));
        };
        let state = State::read(path, self.kind.state_columns, self.kind.most_agents)?;
        let rows = state.rows().len() as u32;
        let agents = self.agents.unwrap_or(rows);
        ensure!(
            agents == rows,
            "{} has {rows} agents, but {agents} were asked for",
            path.display()
        );
        Ok((rows, Some(state)))
    }
}

impl SceneKind {
    pub fn named(name: &str) -> Result<&'static Self> {
        let found = SCENES
            .iter()
            .copied()
            .find(|kind| kind.name.eq_ignore_ascii_case(name.trim()));
        found.with_context(|| {
            let names: Vec<_> = SCENES.iter().map(|kind| kind.name).collect();
            format!(
                "unknown scene {name:?}; the scenes are {}",
                names.join(", ")
            )
        })
    }
}

impl std::fmt::Display for Source {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        match self {
            Self::Default => f.write_str(map::BUILT_IN[0].title),
            Self::BuiltIn(index) => f.write_str(map::BUILT_IN[*index].title),
            Self::File(path) => path.display().fmt(f),
        }
    }
}
