//! Everything that decides how a run starts.

use std::path::PathBuf;
use std::sync::Arc;

use anyhow::{Context, Result, ensure};
use swarmfloor_base::guard::Guard;
use swarmfloor_base::params::{Binding, Params};
use swarmfloor_base::progress::Progress;
use swarmfloor_fleet::operations::Operations;
use swarmfloor_map::mapf;
use swarmfloor_map::roadmap::Body;
use swarmfloor_map::settings::ROBOT_WIDTH;
use swarmfloor_map::{self as map, Edit, Floor};
use swarmfloor_orders::OrderFile;

use super::fleet::{self, Logs};
use super::journal::Recording;
use super::state::State;
use super::{SCENES, SceneKind};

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
    /// A plan or a fleet problem.
    File(PathBuf),
}

/// Equal setups give equal runs on one back end.
#[derive(Clone, Debug)]
pub struct Setup {
    /// The scene.
    pub kind: &'static SceneKind,
    /// What it runs on.
    pub source: Source,
    /// The changes made to the plan, in order.
    pub edits: Vec<Edit>,
    /// The scenario file that this was opened from or saved to.
    pub scenario: Option<PathBuf>,
    /// The source as it was read and edited; with None it is read when the scene is built.
    pub floor: Option<Arc<Floor>>,
    /// With None the scene or its file decides.
    pub agents: Option<u32>,
    /// Decides every random number.
    pub seed: u64,
    /// The scene's, and the import settings if it has a floor.
    pub params: Params,
    /// What the dials turn.
    pub bindings: Vec<Binding>,
    /// The changes to make again as it runs.
    pub replay: Option<Arc<Recording>>,
    /// The file that `replay` was read from.
    pub recording: Option<PathBuf>,
    /// A particle state to start from.
    pub state_in: Option<PathBuf>,
    /// Where the fleet writes its paths.
    pub paths: Option<PathBuf>,
    /// Where it writes its tables.
    pub logs: Logs,
    /// Its robots, its profile of demand and its closures, without the orders that `order_file` holds.
    pub operations: Operations,
    /// With None, its orders are generated or never run out.
    pub order_file: Option<OrderFile>,
}

impl Setup {
    /// With the defaults and seed 1.
    pub fn new(kind: &'static SceneKind, source: Source) -> Self {
        let import = if kind.uses_floor { map::PARAMS } else { &[] };
        let params = Params::defaults(&[kind.params, import]);
        Self {
            kind,
            source,
            edits: Vec::new(),
            scenario: None,
            floor: None,
            agents: None,
            seed: 1,
            params,
            bindings: Binding::defaults(),
            replay: None,
            recording: None,
            state_in: None,
            paths: None,
            logs: Logs::default(),
            operations: Operations::default(),
            order_file: None,
        }
    }

    /// The same floor, edits and seed in another scene, with the parameters that the two share.
    pub fn in_scene(self, kind: &'static SceneKind) -> Self {
        let mut params = Self::new(kind, Source::Default).params;
        params.take_values(&self.params);
        let same = kind.name == self.kind.name;
        Self {
            kind,
            params,
            agents: self.agents.filter(|_| same),
            state_in: self.state_in.filter(|_| same),
            replay: self.replay.filter(|_| same),
            ..self
        }
    }

    /// The plan as its file has it.
    pub fn plan(&self, progress: &Progress) -> Result<map::Plan> {
        match &self.source {
            Source::File(path) if mapf::is_grid(path) => mapf::read_plan(path, progress),
            Source::File(path) => map::Plan::read(path, &self.params, progress),
            Source::BuiltIn(index) => map::Plan::built_in(&map::BUILT_IN[*index], progress),
            Source::Default => map::Plan::built_in(&map::BUILT_IN[0], progress),
        }
    }

    /// The one that it carries, or else its source read and edited.
    pub fn floor(&self, progress: &Progress) -> Result<Arc<Floor>> {
        if let Some(floor) = &self.floor {
            return Ok(floor.clone());
        }
        self.with_edits(
            self.plan(progress)?
                .floor(&self.import_params(), progress)?,
            progress,
        )
    }

    /// The outline that its robots need room for.
    pub fn body(&self) -> Body {
        match self.kind.name == fleet::KIND.name {
            true => self.operations.body(&self.params),
            false => Body::disc(self.params.number(&ROBOT_WIDTH)),
        }
    }

    /// Its parameters, with a `robot_width` in which its types of robot can turn, so that stations
    /// are generated where those can go.
    pub fn import_params(&self) -> Params {
        let mut params = self.params.clone();
        params
            .set(ROBOT_WIDTH.name, ROBOT_WIDTH.closest(self.body().diameter))
            .expect("a scene with a floor has a robot_width");
        params
    }

    /// The floor that the edits make of the source's own.
    pub(crate) fn with_edits(&self, unedited: Floor, progress: &Progress) -> Result<Arc<Floor>> {
        let floor = unedited.replayed(&self.edits, progress).map(Arc::new);
        floor.with_context(|| match &self.scenario {
            Some(path) => path.display().to_string(),
            None => self.source.to_string(),
        })
    }

    /// Protects every file that this is read from.
    pub fn guard(&self) -> Guard {
        let masks = map::masks::MASKS
            .iter()
            .filter_map(|(mask, _)| self.params.file(mask));
        let levels = self.edits.iter().flat_map(|edit| match edit {
            Edit::AddLevel(level) => level.files(),
            _ => Vec::new(),
        });
        let plans = self.source.file().into_iter().chain(masks).chain(levels);
        let others = [&self.scenario, &self.recording, &self.state_in];
        Guard::default()
            .reading(plans.flat_map(map::files_of))
            .reading(
                self.order_file
                    .iter()
                    .flat_map(|file| {
                        [
                            Some(&file.path),
                            file.locations.as_ref().map(|locations| &locations.path),
                        ]
                    })
                    .flatten()
                    .cloned(),
            )
            .reading(others.into_iter().flatten().cloned())
    }

    /// What goes before the reason why a scene refuses the state that it was given.
    pub(crate) fn cannot_resume(&self) -> String {
        format!(
            "cannot start from {}",
            self.state_in.clone().unwrap_or_default().display()
        )
    }

    /// A particle scene's count, with the state to start from if the user gave one.
    pub fn particles(&self) -> Result<(u32, Option<State>)> {
        let Some(path) = &self.state_in else {
            return Ok((self.agents.unwrap_or(DEFAULT_PARTICLES), None));
        };
        let state = State::read(path, self.kind.state_columns, self.kind.max_agents)?;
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
    /// Fails unless the scene takes this many.
    pub fn check_count(&self, agents: u64) -> Result<u32> {
        let (name, most) = (self.name, self.max_agents);
        let count = u32::try_from(agents)
            .ok()
            .filter(|count| (1..=most).contains(count));
        count.with_context(|| format!("{name} takes from 1 to {most} agents, not {agents}"))
    }

    /// In any letter case; the error lists the scenes.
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

impl Source {
    /// None unless it is a file.
    pub fn file(&self) -> Option<&std::path::Path> {
        match self {
            Self::File(path) => Some(path),
            Self::Default | Self::BuiltIn(_) => None,
        }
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
