//! `swarmfloor lab` and `swarmfloor profile`, and the flags that capture frames for Nsight Systems.

use std::path::PathBuf;

use anyhow::{Context, Result, ensure};
use clap::Args;
use clap::builder::PossibleValuesParser;
use comfy_table::{CellAlignment, Table, presets};
use swarmfloor_base::guard::Content;
use swarmfloor_compute::Timings;
use swarmfloor_fleet::inspect::Question;
use swarmfloor_lab::CASES;
use swarmfloor_lab::analysis::{self, Entry, KernelFacts};
use swarmfloor_lab::ceilings::Ceilings;
use swarmfloor_lab::ladder::{Case, Outcome};
use swarmfloor_lab::support;
use swarmfloor_sim::fleet::Fleet;
use swarmfloor_sim::{SCENES, SceneKind, Simulation};

use super::options::{self, BackendOption, JsonOption, Settings};
use super::terminal;
use crate::nsight::capture::{self, Capture};
use crate::nsight::ncu::{self, Subject};

/// The steps over which `lab` times a scene's kernels.
const SCENE_STEPS: u64 = 60;
const STEPS_PER_FRAME: u64 = 20;

#[derive(Args)]
pub struct LabOptions {
    /// A ladder, or a scene whose kernels to analyse [default: every ladder]
    #[arg(value_parser = subjects(), ignore_case = true)]
    case: Option<String>,
    /// Only this rung of the ladder
    #[arg(long, value_name = "NAME", requires = "case")]
    variant: Option<String>,
    /// How many agents the scene has
    #[arg(long, value_name = "N", requires = "case", conflicts_with = "variant")]
    agents: Option<u32>,
    /// The plan, problem or scenario to run the scene on
    #[arg(
        long,
        value_name = "FILE",
        requires = "case",
        conflicts_with = "variant"
    )]
    plan: Option<PathBuf>,
    /// Also save the table
    #[arg(long, value_name = "F.csv")]
    csv: Option<PathBuf>,
    #[command(flatten)]
    backend: BackendOption,
}

#[derive(Args)]
pub struct ProfileOptions {
    /// A kernel's name, as `run` and `lab` print it
    kernel: String,
    /// The plan or scenario to run a scene's kernel on
    file: Option<PathBuf>,
    /// The scene to run [default: the kernel's own]
    #[arg(long, value_parser = options::scene_parser(), ignore_case = true)]
    scene: Option<&'static SceneKind>,
    /// How many agents
    #[arg(long, value_name = "N")]
    agents: Option<u32>,
    #[command(flatten)]
    settings: Settings,
    /// The steps to take before the one that is profiled
    #[arg(long, value_name = "N", default_value_t = ncu::WARM_UP_STEPS)]
    after: u32,
    #[command(flatten)]
    output: JsonOption,
}

#[derive(Args)]
pub struct CaptureOptions {
    /// Mark N frames (in `run`, steps) for `nsys profile --capture-range=cudaProfilerApi`
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u32).range(1..))]
    capture: Option<u32>,
    /// The frames or steps to let pass before the capture
    #[arg(long, value_name = "N", default_value_t = 0, requires = "capture")]
    capture_after: u32,
}

impl CaptureOptions {
    pub fn plan(&self) -> Capture {
        let mut capture = Capture::default();
        if let Some(count) = self.capture {
            if let Some(advice) = capture::missing_profiler() {
                terminal::say(format_args!("warning: {advice}"));
            }
            capture.request(self.capture_after.into(), count);
        }
        capture
    }
}

fn subjects() -> PossibleValuesParser {
    let scenes = SCENES.iter().map(|kind| kind.name);
    PossibleValuesParser::new(CASES.iter().map(|case| case.name).chain(scenes))
}

pub fn analyse(options: &LabOptions) -> Result<()> {
    let name = options.case.as_deref();
    let scene = name.and_then(|name| SceneKind::named(name).ok());
    let cases = match (name, scene) {
        (None, _) => CASES.to_vec(),
        (Some(name), None) => vec![Case::named(name)?],
        (_, Some(_)) => Vec::new(),
    };
    ensure!(
        scene.is_some() || (options.agents.is_none() && options.plan.is_none()),
        "--agents and --plan are for a scene, not a ladder"
    );
    let only = options.variant.as_deref().map(|variant| {
        cases
            .first()
            .context("--variant is for a ladder, not a scene")?
            .rung(variant)
    });
    let only = only.transpose()?;
    let mut guard = options::open(options.plan.clone(), None)?.guard();
    let draft = options
        .csv
        .as_deref()
        .map(|path| guard.draft(path, Content::KernelTable))
        .transpose()?;
    let chosen = options.backend.open()?;
    terminal::say(&chosen);
    let device = chosen.device.fork_named("lab")?;

    let (mut entries, mut wrong) = (Vec::new(), 0);
    let ceilings = terminal::with_progress(|progress| {
        for case in cases {
            case.measure(
                &device,
                case.size_on(&device)?,
                only,
                progress,
                &mut |done| {
                    wrong += u32::from(matches!(done.outcome, Outcome::Wrong(_)));
                    entries.push(Entry::of_rung(&done));
                },
            )?;
        }
        if let Some(kind) = scene {
            let mut setup = options::open(options.plan.clone(), Some(kind))?;
            setup.agents = options.agents.or(setup.agents);
            entries.extend(survey(Simulation::start(&device, setup, progress)?)?);
        }
        if scene.is_some_and(|kind| kind.name == support::GROUP) {
            entries.extend(support::measure(&device)?);
        }
        Ceilings::measure(&device)
    })?;

    if let Some(mut draft) = draft {
        draft.add(|out| analysis::write_csv(out, &device.info().name, &entries))?;
        draft.finish()?;
    }
    terminal::print(format_args!(
        "{}: copies {:.0} GB/s, computes {:.0} GFLOP/s\n{}",
        device.info().name,
        ceilings.gigabytes_per_second,
        ceilings.gigaflops,
        table(&entries)
    ))?;
    ensure!(wrong == 0, "{wrong} of the variants gave a wrong result");
    Ok(())
}

/// Runs a scene as the window would, and lists every kernel that this launches.
fn survey(mut simulation: Simulation) -> Result<Vec<Entry>> {
    let mut drawing = Timings::default();
    let mut inspector = None;
    for step in 0..SCENE_STEPS {
        simulation.sample_next_step();
        simulation.advance(1)?;
        if step % STEPS_PER_FRAME != 0 || simulation.scene.agents() == 0 {
            continue;
        }
        drawing.sample(simulation.device(), || {
            swarmfloor_draw::rehearse(&simulation)
        })?;
        simulation.readouts()?;
        for overlay in 0..simulation.overlays().len() {
            simulation.overlay(overlay)?;
        }
        if let Some(fleet) = Fleet::of(&simulation) {
            simulation.time_on_the_side(|| fleet.inspect(&mut inspector, Question::default()))?;
        }
    }
    if !simulation.scene.columns().is_empty() {
        simulation.time_on_the_side(|| simulation.scene.device_state())?;
    }
    simulation.device().synchronize()?;
    simulation.collect()?;
    drawing.collect()?;
    simulation.analysis(&drawing)
}

fn table(entries: &[Entry]) -> String {
    let mut table = Table::new();
    table.load_preset(presets::NOTHING);
    table.set_header([
        "case",
        "variant",
        "size",
        "ms",
        "GB/s",
        "GFLOP/s",
        "registers",
        "shared",
        "occupancy",
        "kernels",
    ]);
    for entry in entries {
        let figure = |value: Option<f64>, decimals| {
            value.map_or(String::new(), |value| format!("{value:.decimals$}"))
        };
        let rate = |rate: Option<f64>| {
            figure(
                rate,
                if rate.is_some_and(|rate| rate > 0.0 && rate < 1.0) {
                    3
                } else {
                    1
                },
            )
        };
        let first = entry.kernels.first();
        let resources = first.and_then(|facts| facts.resources);
        let occupancy = first.and_then(KernelFacts::occupancy);
        let kernels: Vec<_> = entry
            .kernels
            .iter()
            .map(|facts| facts.kernel.name)
            .filter(|&name| name != entry.name)
            .collect();
        table.add_row([
            entry.group.to_owned(),
            entry.name.to_owned(),
            entry.size.clone(),
            figure(entry.ms.map(f64::from), 4),
            rate(entry.gigabytes_per_second()),
            rate(entry.gigaflops()),
            figure(resources.map(|used| used.registers.into()), 0),
            figure(resources.map(|used| used.shared_bytes.into()), 0),
            occupancy.map_or(String::new(), |share| format!("{:.0}%", 100.0 * share)),
            entry.note.clone().unwrap_or_else(|| kernels.join(" ")),
        ]);
    }
    for numbers in table
        .column_iter_mut()
        .filter(|column| (3..=8).contains(&column.index))
    {
        numbers.set_cell_alignment(CellAlignment::Right);
    }
    table.trim_fmt()
}

pub fn profile(options: &ProfileOptions) -> Result<()> {
    let kernel = analysis::kernel_named(&options.kernel)?;
    let in_a_scene = options.scene.is_some() || options.file.is_some() || options.agents.is_some();
    let subject = match Subject::rung_of(kernel).filter(|_| !in_a_scene) {
        Some(rung) => rung,
        None => {
            let own = SCENES
                .iter()
                .copied()
                .find(|kind| kernel.module.starts_with(kind.name));
            let mut setup = options::open(options.file.clone(), options.scene.or(own))?;
            options.settings.apply(&mut setup.params)?;
            setup.agents = options.agents.or(setup.agents);
            Subject::Scene {
                setup: Box::new(setup),
                after: options.after,
            }
        }
    };
    let report = terminal::with_progress(|progress| ncu::profile(kernel, &subject, progress))?;
    if options.output.json {
        return terminal::print_json(&report);
    }
    let lines = report
        .lines()
        .into_iter()
        .map(|(label, value)| format!("\n  {label:<22}{value}"));
    terminal::print(format_args!(
        "{} on {}{}",
        report.kernel,
        report.device,
        lines.collect::<String>()
    ))
}

#[cfg(test)]
mod tests {
    use swarmfloor_base::progress::Progress;
    use swarmfloor_compute::Device;
    use swarmfloor_compute::testing::on_cpu_and_gpu;
    use swarmfloor_sim::{Setup, Source};

    use super::*;

    fn every_kernel_is_on_a_ladder_or_listed_with_its_rates(device: &Device) {
        let mut entries = support::measure(device).unwrap();
        for kind in SCENES {
            let setup = Setup {
                agents: Some(2000),
                ..Setup::new(kind, Source::Default)
            };
            entries.extend(
                survey(Simulation::start(device, setup, &Progress::default()).unwrap()).unwrap(),
            );
        }
        // Some kernels need a narrow passage, a pool of tasks, a lift, a small fleet or a crowd.
        let folder = tempfile::tempdir().unwrap();
        let rows = [".........@@@@@@@@@@@@.........\n"; 4].concat();
        let map = format!(
            "type octile\nheight 9\nwidth 30\nmap\n{rows}S{}E\n{rows}",
            ".".repeat(28)
        );
        let problem = r#"{"mapFile": "m.map", "agentFile": "a", "taskFile": "t", "teamSize": 2}"#;
        for (name, text) in [
            ("m.map", &*map),
            ("p.json", problem),
            (
                "b.building.yaml",
                include_str!("../../tests/samples/hall.building.yaml"),
            ),
            ("a", "2\n0\n1"),
            ("t", "2\n5,29\n3"),
        ] {
            std::fs::write(folder.path().join(name), text).unwrap();
        }
        for (scene, file, agents) in [
            ("swarm", "m.map", 100),
            ("fleet", "m.map", 130),
            ("fleet", "p.json", 2),
            ("fleet", "b.building.yaml", 2),
        ] {
            let kind = swarmfloor_sim::SceneKind::named(scene).unwrap();
            let mut setup = Setup {
                agents: Some(agents),
                ..Setup::new(kind, Source::File(folder.path().join(file)))
            };
            if scene == "swarm" {
                setup.params.set_text("radius", "0.3").unwrap();
            }
            let simulation = Simulation::start(device, setup, &Progress::default());
            entries.extend(survey(simulation.unwrap()).unwrap());
        }
        let tree = swarmfloor_sim::testing::setup(
            &swarmfloor_sim::nbody::KIND,
            300,
            &[("variant", "tree")],
        );
        entries.extend(survey(swarmfloor_sim::testing::start(device, tree)).unwrap());
        let settings = [("robot", "tote"), ("order_rate", "1000")];
        let mut timed = swarmfloor_sim::testing::setup(&swarmfloor_sim::fleet::KIND, 20, &settings);
        timed.logs.tracks = Some((folder.path().join("tracks.csv"), 0.1));
        entries.extend(survey(swarmfloor_sim::testing::start(device, timed)).unwrap());
        for entry in &entries {
            let rates = [entry.gigabytes_per_second(), entry.gigaflops()];
            assert!(
                rates[0] > Some(0.0) && rates[1] >= Some(0.0),
                "{}",
                entry.name
            );
        }
        // Of each of these families, a run uses the kernel that suits its device and its size.
        let families = [
            "grid_scan",
            "grid_sort",
            "swarm_step",
            "boids_",
            "nbody_",
            "tree_forces",
            "tree_potentials",
            "fleet_fields",
            "fleet_propose",
            "rollout_play",
        ];
        for kernel in analysis::kernels().filter(|kernel| Subject::rung_of(kernel).is_none()) {
            let family = families
                .into_iter()
                .find(|family| kernel.name.starts_with(family));
            let name = family.unwrap_or(kernel.name);
            assert!(
                entries.iter().any(|entry| entry.name.starts_with(name)),
                "{name}"
            );
        }
    }

    on_cpu_and_gpu!(every_kernel_is_on_a_ladder_or_listed_with_its_rates);
}
