//! `swarmfloor crosscheck`.

use anyhow::{Result, ensure};
use clap::Args;
use comfy_table::{Table, presets};
use serde_json::json;
use swarmfloor_sim::SceneKind;

use super::options::{BackendOption, JsonOption, scene_parser};
use super::terminal;
use crate::crosscheck::{self, Against, Finding, Scale, Verdict};

#[derive(Args)]
pub struct CrosscheckOptions {
    /// The scene to check [default: all]
    #[arg(value_parser = scene_parser(), ignore_case = true)]
    scene: Option<&'static SceneKind>,
    /// Use fewer agents and steps
    #[arg(long)]
    quick: bool,
    #[command(flatten)]
    backend: BackendOption,
    #[command(flatten)]
    output: JsonOption,
}

pub fn run(options: &CrosscheckOptions) -> Result<()> {
    let chosen = options.backend.open()?;
    terminal::say(&chosen);
    if !chosen.device.is_gpu() {
        terminal::say(
            "warning: no GPU is being checked; the CPU is compared with itself and the oracles",
        );
    }
    let scale = if options.quick {
        Scale::QUICK
    } else {
        Scale::FULL
    };
    let findings = terminal::with_progress(|progress| {
        crosscheck::run(
            &chosen.device,
            options.scene.map(|kind| kind.name),
            scale,
            progress,
        )
    })?;
    let [agree, differ, not_run] =
        [Verdict::Agrees, Verdict::Differs, Verdict::NotRun].map(|verdict| {
            findings
                .iter()
                .filter(|finding| finding.verdict == verdict)
                .count()
        });
    let info = chosen.device.info();
    if options.output.json {
        terminal::print_json(&json!({
            "version": env!("CARGO_PKG_VERSION"),
            "backend": info.backend,
            "device": info.name,
            "agrees": differ == 0,
            "checks": findings,
        }))
    } else {
        terminal::print(format_args!(
            "{}\n{} ({}): {agree} agree, {differ} differ, {not_run} not run",
            table(&findings),
            info.name,
            info.backend
        ))
    }?;
    ensure!(differ == 0, "{differ} of the checks found a difference");
    Ok(())
}

fn table(findings: &[Finding]) -> String {
    let mut table = Table::new();
    table.load_preset(presets::NOTHING);
    table.set_header([
        "scene",
        "case",
        "against",
        "result",
        "error",
        "tolerance",
        "note",
    ]);
    for finding in findings {
        let against = match finding.against {
            Against::Cpu => "cpu",
            Against::Oracle => "oracle",
            Against::Rules => "rules",
            Against::Rerun => "rerun",
        };
        let result = match (finding.verdict, finding.error, finding.against) {
            (Verdict::Agrees, None, Against::Cpu | Against::Rerun) => "identical",
            (Verdict::Agrees, ..) => "agrees",
            (Verdict::Differs, ..) => "DIFFERS",
            (Verdict::NotRun, ..) => "not run",
        };
        let [error, tolerance] = [finding.error, finding.tolerance]
            .map(|value| value.map_or(String::new(), |value| format!("{value:.1e}")));
        table.add_row([
            finding.scene,
            &finding.case,
            against,
            result,
            &error,
            &tolerance,
            &finding.note,
        ]);
    }
    table.trim_fmt()
}
