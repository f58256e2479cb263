//! Running Nsight Compute on one kernel, in a second copy of this program.

use std::collections::HashMap;
use std::fs::File;
use std::io::ErrorKind;
use std::path::Path;
use std::process::{Command, Stdio};
use std::time::Duration;

use anyhow::{Context, Result, anyhow};
use serde::Serialize;
use swarmfloor_base::files::{self, MIB};
use swarmfloor_base::params::{Kind, Value};
use swarmfloor_base::progress::Progress;
use swarmfloor_kernels::abi::Kernel;
use swarmfloor_lab::CASES;
use swarmfloor_lab::ladder::{Case, Rung};
use swarmfloor_scenario as scenario;
use swarmfloor_sim::Setup;

pub const WARM_UP_STEPS: u32 = 100;
const STALLS_SHOWN: usize = 3;
const SCENARIO: &str = "profiled.toml";

const DURATION: &str = "gpu__time_duration.sum";
const COMPUTE: &str = "sm__throughput.avg.pct_of_peak_sustained_elapsed";
const MEMORY: &str = "gpu__compute_memory_throughput.avg.pct_of_peak_sustained_elapsed";
const DRAM_BYTES: &str = "dram__bytes.sum";
const OCCUPANCY: &str = "sm__warps_active.avg.pct_of_peak_sustained_active";
const POSSIBLE_OCCUPANCY: &str = "sm__maximum_warps_per_active_cycle_pct";
const REGISTERS: &str = "launch__registers_per_thread";
const ADDS: &str = "smsp__sass_thread_inst_executed_op_fadd_pred_on.sum";
const MULTIPLIES: &str = "smsp__sass_thread_inst_executed_op_fmul_pred_on.sum";
const MULTIPLY_ADDS: &str = "smsp__sass_thread_inst_executed_op_ffma_pred_on.sum";
const METRICS: [&str; 10] = [
    DURATION,
    COMPUTE,
    MEMORY,
    DRAM_BYTES,
    OCCUPANCY,
    POSSIBLE_OCCUPANCY,
    REGISTERS,
    ADDS,
    MULTIPLIES,
    MULTIPLY_ADDS,
];
/// What stands around a reason in the names of the `WarpStateStats` section.
const STALL: (&str, &str) = (
    "smsp__average_warps_issue_stalled_",
    "_per_issue_active.ratio",
);

/// What is run to make the kernel launch.
#[derive(Clone)]
pub enum Subject {
    Rung(&'static Case, &'static Rung),
    Scene { setup: Box<Setup>, after: u32 },
}

impl Subject {
    /// The last rung to launch `kernel`, which for the blurs is the one with more taps.
    pub fn rung_of(kernel: &Kernel) -> Option<Self> {
        CASES.iter().rev().find_map(|case| {
            let rung = case
                .rungs
                .iter()
                .find(|rung| rung.kernels.contains(&kernel))?;
            Some(Self::Rung(case, rung))
        })
    }
}

#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct Report {
    pub kernel: &'static str,
    pub device: String,
    pub ms: f64,
    /// Of the peak of the busiest unit that computes, and of the busiest that moves memory.
    pub compute_percent: f64,
    pub memory_percent: f64,
    pub dram_bytes: f64,
    /// In single precision, outside the tensor cores.
    pub flops: f64,
    pub occupancy_percent: f64,
    pub possible_occupancy_percent: f64,
    pub registers: u32,
    /// The most common first.
    pub stalls: Vec<Stall>,
}

#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct Stall {
    pub reason: String,
    /// Of a warp's cycles.
    pub percent: f64,
}

pub fn profile(kernel: &'static Kernel, subject: &Subject, progress: &Progress) -> Result<Report> {
    progress.stage(format!("Profiling {}", kernel.name))?;
    let folder = tempfile::tempdir()?;
    let run =
        |options: &[&str], line: &[&str]| run_ncu(kernel, folder.path(), options, line, progress);
    let report = match subject {
        Subject::Rung(case, rung) => run(&[], &["lab", case.name, "--variant", rung.name])?,
        Subject::Scene { setup, after } => {
            scenario::save(&folder.path().join(SCENARIO), &launching(kernel, setup)?)?;
            let (after, steps) = (after.to_string(), (u64::from(*after) + 1).to_string());
            let step = [
                "run",
                SCENARIO,
                "--steps",
                &steps,
                "--capture",
                "1",
                "--capture-after",
                &after,
            ];
            match run(&["--profile-from-start", "off"], &step)? {
                // It may be one that sets the scene up, draws it or measures it.
                None => run(&[], &["lab", setup.kind.name, "--plan", SCENARIO])?,
                in_the_step => in_the_step,
            }
        }
    };
    report.with_context(|| format!(
        "{} was not launched. `swarmfloor lab SCENE` lists the kernels of a scene, and `swarmfloor lab` the rungs that this GPU runs",
        kernel.name
    ))
}

/// The setup with the choice that picks `kernel`, as `variant=chords` picks `boids_chords`
/// and `variant=tree` picks `tree_forces`.
fn launching(kernel: &Kernel, setup: &Setup) -> Result<Setup> {
    let mut setup = setup.clone();
    let words = [
        kernel.name.split('_').next(),
        kernel.name.rsplit('_').next(),
    ];
    for word in words.into_iter().flatten() {
        for param in setup.kind.params {
            if matches!(param.kind, Kind::Choice(options) if options.contains(&word)) {
                setup.params.set(param.name, Value::Choice(word))?;
            }
        }
    }
    Ok(setup)
}

/// Profiles the first launch of `kernel` by this program's command `line`, if there is one.
fn run_ncu(
    kernel: &'static Kernel,
    folder: &Path,
    options: &[&str],
    line: &[&str],
    progress: &Progress,
) -> Result<Option<Report>> {
    let [log, errors] = ["ncu.csv", "errors.txt"].map(|name| folder.join(name));
    let mut command = command(kernel, &log);
    command
        .args(options)
        .arg(std::env::current_exe()?)
        .args(line)
        .args(["--backend", "cuda"]);
    command
        .current_dir(folder)
        .stdin(Stdio::null())
        .stdout(Stdio::null())
        .stderr(File::create(&errors)?);
    let mut child = command.spawn().map_err(|error| match error.kind() {
        ErrorKind::NotFound => anyhow!(
            "Nsight Compute is not installed, or ncu is not on PATH. It comes with the CUDA toolkit, or alone from \
             https://developer.nvidia.com/nsight-compute"
        ),
        _ => anyhow!("cannot start ncu: {error}"),
    })?;
    while child.try_wait()?.is_none() {
        if let Err(cancelled) = progress.advance(0, 1) {
            child.kill()?;
            child.wait()?;
            return Err(cancelled);
        }
        std::thread::sleep(Duration::from_millis(20));
    }
    let [log, errors] =
        [log, errors].map(|path| files::read_text(&path, 16 * MIB).unwrap_or_default());
    read_report(kernel.name, &log, &errors)
}

fn command(kernel: &Kernel, log: &Path) -> Command {
    let mut ncu = Command::new(if cfg!(windows) { "ncu.bat" } else { "ncu" });
    // The kernel is measured as it runs in the program: at the card's own clocks, with warm caches.
    ncu.args(["--clock-control", "none", "--cache-control", "none"]);
    ncu.args([
        "--kernel-name",
        kernel.name,
        "--launch-count",
        "1",
        "--kill",
        "yes",
    ]);
    ncu.args([
        "--section",
        "WarpStateStats",
        "--metrics",
        &METRICS.join(","),
    ]);
    ncu.args([
        "--csv",
        "--page",
        "raw",
        "--print-units",
        "base",
        "--log-file",
    ])
    .arg(log);
    ncu.env("LC_ALL", "C");
    ncu
}

/// `log` is what ncu wrote, and `errors` what it or the profiled program wrote to stderr.
pub fn read_report(kernel: &'static str, log: &str, errors: &str) -> Result<Option<Report>> {
    let Some(start) = log.find("\"ID\",") else {
        return failure(kernel, &format!("{errors}\n{log}")).map_or(Ok(None), Err);
    };
    // A row of units comes between the names and the values.
    let mut rows = csv::Reader::from_reader(&log.as_bytes()[start..]).into_deserialize();
    let row: HashMap<String, String> = rows.nth(1).context("ncu's table has no row")??;
    let parse = |text: &str| {
        text.replace(',', "")
            .parse::<f64>()
            .ok()
            .filter(|value| value.is_finite())
    };
    let number = |metric: &str| {
        let value = row.get(metric).and_then(|text| parse(text));
        value.with_context(|| format!("ncu did not measure {metric} on this GPU"))
    };

    let stall = |(name, value): (&String, &String)| {
        Some((
            name.strip_prefix(STALL.0)?
                .strip_suffix(STALL.1)?
                .replace('_', " "),
            parse(value)?,
        ))
    };
    let mut cycles: Vec<(String, f64)> = row.iter().filter_map(stall).collect();
    let total: f64 = cycles.iter().map(|(_, cycles)| cycles).sum();
    // "Selected" is the cycle in which a warp does issue.
    cycles.retain(|(reason, cycles)| reason != "selected" && *cycles > 0.0);
    cycles.sort_by(|a, b| b.1.total_cmp(&a.1).then_with(|| a.0.cmp(&b.0)));
    let stalls = cycles.into_iter().map(|(reason, cycles)| Stall {
        reason,
        percent: 100.0 * cycles / total,
    });
    Ok(Some(Report {
        kernel,
        device: row
            .get("device__attribute_display_name")
            .map_or("the GPU", String::as_str)
            .to_owned(),
        ms: number(DURATION)? / 1e6,
        compute_percent: number(COMPUTE)?,
        memory_percent: number(MEMORY)?,
        dram_bytes: number(DRAM_BYTES)?,
        flops: number(ADDS)? + number(MULTIPLIES)? + 2.0 * number(MULTIPLY_ADDS)?,
        occupancy_percent: number(OCCUPANCY)?,
        possible_occupancy_percent: number(POSSIBLE_OCCUPANCY)?,
        registers: number(REGISTERS)? as u32,
        stalls: stalls.take(STALLS_SHOWN).collect(),
    }))
}

fn failure(kernel: &str, output: &str) -> Option<anyhow::Error> {
    if output.contains("ERR_NVGPUCTRPERM") {
        return Some(anyhow!(
            "this user may not read the GPU's performance counters. On Linux run the command with sudo, or put \
             `options nvidia NVreg_RestrictProfilingToAdminUsers=0` in /etc/modprobe.d/nvidia-profiling.conf and \
             reboot. On Windows allow them in the NVIDIA Control Panel, under Developer"
        ));
    }
    let said = |prefix| output.lines().find_map(|line| line.strip_prefix(prefix));
    let cause = said("swarmfloor: error: ").or_else(|| said("==ERROR== "))?;
    Some(anyhow!("cannot profile {kernel}: {cause}"))
}

impl Report {
    /// The short table, as labels and values.
    pub fn lines(&self) -> Vec<(String, String)> {
        let rate = |amount: f64| amount / self.ms / 1e6;
        let mut lines = vec![
            ("Time".to_owned(), format!("{:.4} ms", self.ms)),
            (
                "Compute".to_owned(),
                format!(
                    "{:.0}% of peak, {:.0} GFLOP/s in FP32",
                    self.compute_percent,
                    rate(self.flops)
                ),
            ),
            (
                "Memory".to_owned(),
                format!(
                    "{:.0}% of peak, {:.0} GB/s to and from DRAM",
                    self.memory_percent,
                    rate(self.dram_bytes)
                ),
            ),
            (
                "Occupancy".to_owned(),
                format!(
                    "{:.0}% of a possible {:.0}%, at {} registers",
                    self.occupancy_percent, self.possible_occupancy_percent, self.registers
                ),
            ),
        ];
        lines.extend(
            self.stalls
                .iter()
                .enumerate()
                .map(|(place, Stall { reason, percent })| {
                    (
                        format!("Stall {}", place + 1),
                        format!("{percent:.0}% {reason}{}", meaning(reason)),
                    )
                }),
        );
        lines
    }
}

fn meaning(stall: &str) -> &'static str {
    match stall {
        "long scoreboard" => ": waiting for global, local or texture memory",
        "short scoreboard" => ": waiting for shared memory or a special function",
        "lg throttle" => ": too many global loads and stores are queued",
        "mio throttle" => ": too many shared-memory instructions are queued",
        "tex throttle" => ": too many texture reads are queued",
        "math pipe throttle" => ": the arithmetic units are busy",
        "barrier" => ": waiting for the rest of the block",
        "not selected" => ": ready, but another warp was issued",
        "wait" => ": waiting for the previous instruction's result",
        "gmma" => ": waiting for a warpgroup product",
        "branch resolving" => ": waiting for a branch's target",
        "no instruction" => ": waiting for instructions to be fetched",
        "imc miss" => ": waiting for constant memory",
        _ => "",
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// From Nsight Compute 2025.3, without the columns that are not read.
    const LOG: &str = include_str!("../../tests/samples/ncu.log");

    #[test]
    fn a_real_log_gives_the_short_table() {
        for log in [LOG.to_owned(), LOG.replace('\n', "\r\n")] {
            let report = read_report("gaussian_fused", &log, "").unwrap().unwrap();
            let values: Vec<String> = report.lines().into_iter().map(|(_, value)| value).collect();
            assert_eq!(report.device, "NVIDIA H200");
            assert_eq!(
                values[..2],
                ["0.2140 ms", "81% of peak, 43220 GFLOP/s in FP32"]
            );
            assert_eq!(values[3], "12% of a possible 12%, at 230 registers");
            assert!(values[5].starts_with("9% short scoreboard"));
            // Two passes of 33 multiply-adds for each of 8192² pixels, and the strips' margins.
            assert!((1.0..1.1).contains(&(report.flops / (132.0 * 8192.0 * 8192.0))));
        }
    }

    #[test]
    fn a_kernel_is_profiled_under_the_choice_that_launches_it() {
        use swarmfloor_sim::{Source, boids, nbody, swarm};
        for (kind, kernel, name, wanted) in [
            (&boids::KIND, "boids_teams", "variant", "teams"),
            (&boids::KIND, "grid_sort", "variant", "auto"),
            (&nbody::KIND, "tree_forces", "variant", "tree"),
            (&swarm::KIND, "swarm_step_global", "flow_memory", "global"),
        ] {
            let kernel = swarmfloor_lab::analysis::kernel_named(kernel).unwrap();
            let params = launching(kernel, &Setup::new(kind, Source::Default))
                .unwrap()
                .params;
            assert_eq!(
                params.value(&params.find(name).unwrap()),
                Value::Choice(wanted)
            );
        }
    }

    #[test]
    fn each_failure_says_what_to_do() {
        let message = |log, errors| {
            read_report("grid_sort", log, errors)
                .unwrap_err()
                .to_string()
        };
        let refused =
            "==ERROR== ERR_NVGPUCTRPERM - The user does not have permission to access counters";
        assert!(message(refused, "").contains("NVreg_RestrictProfilingToAdminUsers=0"));
        let exited = "==ERROR== The application returned an error code (1).";
        assert_eq!(
            message(exited, "swarmfloor: error: no driver\n"),
            "cannot profile grid_sort: no driver"
        );
        let unlaunched = read_report("grid_sort", "==WARNING== No kernels were profiled.", "");
        assert_eq!(unlaunched.unwrap(), None);
        let without_dram = LOG.replace(DRAM_BYTES, "other");
        assert_eq!(
            message(&without_dram, ""),
            "ncu did not measure dram__bytes.sum on this GPU"
        );
    }
}
