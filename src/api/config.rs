//! What to simulate, and the setup that follows from it.

use std::path::PathBuf;
use std::str::FromStr;

use anyhow::{Context, ensure};
use swarmfloor_base::guard::{Content, Guard};
use swarmfloor_compute::{BackendName, Chosen};
use swarmfloor_map::mapf;
use swarmfloor_scenario as scenario;
use swarmfloor_sim::fleet::Logs;
use swarmfloor_sim::{SCENES, SceneKind, Setup, Source, boids, fleet, lab, nbody, swarm};

use super::error::{Error, Result, public};
use super::value::{self, Value};

/// What is simulated. It parses from the values of `--scene`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum SceneName {
    /// Agents that steer freely between the stations of a floor.
    Swarm,
    /// Robots that never collide, and finish tasks.
    Fleet,
    /// A flock.
    Boids,
    /// Gravity.
    Nbody,
    /// The kernel lab's blur, which has no agents.
    Lab,
}

impl SceneName {
    const ALL: [Self; 5] = [
        Self::Swarm,
        Self::Fleet,
        Self::Boids,
        Self::Nbody,
        Self::Lab,
    ];

    fn kind(self) -> &'static SceneKind {
        match self {
            Self::Swarm => &swarm::KIND,
            Self::Fleet => &fleet::KIND,
            Self::Boids => &boids::KIND,
            Self::Nbody => &nbody::KIND,
            Self::Lab => &lab::KIND,
        }
    }

    pub(crate) fn of(kind: &SceneKind) -> Self {
        let mut all = Self::ALL.into_iter();
        let found = all.find(|scene| scene.kind().name == kind.name);
        found.expect("every scene has a name here")
    }
}

impl FromStr for SceneName {
    type Err = Error;

    fn from_str(name: &str) -> Result<Self> {
        public(|| SceneKind::named(name).map(Self::of))
    }
}

/// Where to compute. It parses from the values of `--backend`.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Backend {
    /// The first of the others that works.
    #[default]
    Auto,
    /// An NVIDIA GPU.
    Cuda,
    /// An AMD GPU.
    Hip,
    /// The same kernels on all cores.
    Cpu,
}

impl Backend {
    pub(crate) fn open(self) -> Result<Chosen> {
        let name = match self {
            Self::Auto => None,
            Self::Cuda => Some(BackendName::Cuda),
            Self::Hip => Some(BackendName::Hip),
            Self::Cpu => Some(BackendName::Cpu),
        };
        Chosen::open(name).map_err(Error::of_backend)
    }

    pub(crate) fn of(name: BackendName) -> Self {
        match name {
            BackendName::Cuda => Self::Cuda,
            BackendName::Hip => Self::Hip,
            BackendName::Cpu => Self::Cpu,
        }
    }
}

impl FromStr for Backend {
    type Err = Error;

    fn from_str(name: &str) -> Result<Self> {
        let is_named = |known: &str| known.eq_ignore_ascii_case(name.trim());
        let mut all = BackendName::ALL.into_iter();
        let found = all.find(|known| is_named(&known.to_string())).map(Self::of);
        public(|| {
            found
                .or(is_named("auto").then_some(Self::Auto))
                .with_context(|| {
                    format!("unknown back end {name:?}; the back ends are auto, cuda, hip, cpu")
                })
        })
    }
}

/// What to simulate: the options of `swarmfloor run`. What is left out comes from the scenario, if
/// the file is one, and otherwise has the command line's default.
///
/// ```
/// use swarmfloor::{Config, SceneName};
///
/// let mut config = Config::open("plan.png").with("robot", "tote").with("order_rate", 600);
/// config.scene = Some(SceneName::Fleet);
/// config.agents = Some(20);
/// ```
#[derive(Clone, Debug, Default, PartialEq)]
#[non_exhaustive]
pub struct Config {
    /// A floor plan, a fleet problem or a scenario. With None, the built-in warehouse.
    pub file: Option<PathBuf>,
    /// With None, what suits the file.
    pub scene: Option<SceneName>,
    /// How many agents.
    pub agents: Option<u64>,
    /// The same seed gives the same run.
    pub seed: Option<u64>,
    /// Where to compute.
    pub backend: Backend,
    /// The scene's parameters and the import settings, by name.
    pub params: Vec<(String, Value)>,
    /// A particle state to start from.
    pub state_in: Option<PathBuf>,
    /// The fleet's orders, in a CSV file or a spreadsheet.
    pub orders: Option<PathBuf>,
    /// Where the fleet writes its paths. This and the files below appear on
    /// [`Simulation::finish`](crate::Simulation::finish).
    pub paths: Option<PathBuf>,
    /// Where it writes every robot's pose.
    pub tracks: Option<PathBuf>,
    /// The seconds between those poses; by default 0.1.
    pub tracks_every: Option<f64>,
    /// Where it writes a row for each order.
    pub task_log: Option<PathBuf>,
    /// Where it writes a row for each minute.
    pub series: Option<PathBuf>,
}

impl Config {
    pub(crate) const TRACKS_EVERY: f64 = 0.1;

    /// A scene with no file.
    pub fn new(scene: SceneName) -> Self {
        Self {
            scene: Some(scene),
            ..Self::default()
        }
    }

    /// A floor plan, a fleet problem or a scenario, which is read when a simulation starts.
    pub fn open(file: impl Into<PathBuf>) -> Self {
        Self {
            file: Some(file.into()),
            ..Self::default()
        }
    }

    /// Adds a parameter.
    #[must_use]
    pub fn with(mut self, name: &str, value: impl Into<Value>) -> Self {
        self.params.push((name.to_owned(), value.into()));
        self
    }

    /// The files of the fleet's tables, each with its option.
    fn logs(&self) -> impl Iterator<Item = (&'static str, &PathBuf)> {
        let named = [
            ("--tracks", &self.tracks),
            ("--task-log", &self.task_log),
            ("--series", &self.series),
        ];
        named
            .into_iter()
            .filter_map(|(option, path)| Some((option, path.as_ref()?)))
    }

    pub(crate) fn setup(&self) -> anyhow::Result<Setup> {
        let options = self.logs().map(|(option, _)| option);
        let of_fleet = options
            .chain(self.orders.as_ref().map(|_| "--orders"))
            .next();
        let scene = self.scene.or(of_fleet.map(|_| SceneName::Fleet));
        let mut setup = open(self.file.clone(), scene.map(SceneName::kind))?;
        let (kind, is_fleet) = (setup.kind, setup.kind.name == fleet::KIND.name);
        if let Some(option) = of_fleet {
            ensure!(is_fleet, "{option} needs --scene fleet");
        }
        if let Some(path) = &self.orders {
            setup.order_file.get_or_insert_default().path = path.clone();
        }
        let every = check_sampling(self.tracks_every.unwrap_or(Self::TRACKS_EVERY));
        let every = every.context("tracks_every")?;
        ensure!(
            self.tracks.is_some() || self.tracks_every.is_none(),
            "tracks_every needs tracks"
        );
        setup.logs = Logs {
            tracks: self.tracks.clone().map(|path| (path, every)),
            task_log: self.task_log.clone(),
            series: self.series.clone(),
        };
        value::apply(&self.params, &mut setup.params)?;
        if let Some(agents) = self.agents {
            setup.agents = Some(kind.check_count(agents)?);
        }
        setup.seed = self.seed.unwrap_or(setup.seed);
        setup.state_in = self.state_in.clone().or(setup.state_in);
        setup.paths = self.paths.clone();
        ensure!(
            self.paths.is_none() || is_fleet,
            "{} has no paths to save; --paths needs --scene fleet",
            kind.name
        );
        Ok(setup)
    }

    /// Fails if one of the fleet's files would replace what the user needs.
    pub(crate) fn claim_outputs(&self, guard: &mut Guard) -> anyhow::Result<()> {
        if let Some(path) = &self.paths {
            guard.claim(path, Content::Paths)?;
        }
        self.logs()
            .try_for_each(|(_, path)| guard.claim(path, Content::FleetTable))
    }
}

pub(crate) fn check_sampling(seconds: f64) -> anyhow::Result<f64> {
    ensure!(
        (0.001..=1e6).contains(&seconds),
        "give seconds from 0.001 to 1000000"
    );
    Ok(seconds)
}

/// The setup that opening `file` gives, in the scene asked for or else in the one that suits it.
pub(crate) fn open(
    file: Option<PathBuf>,
    scene: Option<&'static SceneKind>,
) -> anyhow::Result<Setup> {
    let suited = |source: &Source| match source {
        Source::File(path) if mapf::is_grid(path) || swarmfloor_map::is_building(path) => {
            &fleet::KIND
        }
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

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_scene_has_a_name() {
        for kind in SCENES {
            let name: SceneName = kind.name.parse().unwrap();
            assert_eq!(name.kind().name, kind.name);
        }
    }
}
