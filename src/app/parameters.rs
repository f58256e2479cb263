//! `swarmfloor params`: the reference for `--set`, written from the declarations.

use anyhow::Result;
use swarmfloor_base::params::Param;
use swarmfloor_map as map;
use swarmfloor_sim::SCENES;

use super::terminal;

const INTRODUCTION: &str = "# Parameters

Set one with `--set NAME=VALUE`, in the window or in a scenario. Those marked \"restart\" take effect
when the scene starts again; the others change as it runs. `swarmfloor params` prints this page.";

pub fn run() -> Result<()> {
    let scenes = SCENES
        .iter()
        .map(|kind| (format!("Scene `{}`", kind.name), kind.params));
    let groups = scenes.chain([("Reading a floor plan".to_owned(), map::PARAMS)]);
    let sections = groups
        .filter(|(_, params)| !params.is_empty())
        .map(|(title, params)| {
            let rows: String = params.iter().map(row).collect();
            format!(
                "\n\n## {title}\n\n| Name | Default | Takes | Meaning |\n|---|---|---|---|{rows}"
            )
        });
    terminal::print(INTRODUCTION.to_owned() + &sections.collect::<String>())
}

fn row(param: &Param) -> String {
    let is_auto = param.automatic && param.default.as_number() == Some(0.0);
    let default = if is_auto {
        "auto".to_owned()
    } else {
        format!("{} {}", param.default, param.unit)
    };
    let restart = if param.live { "" } else { " (restart)" };
    format!(
        "\n| `{}`{restart} | {} | {} | {} |",
        param.name,
        default.trim(),
        param.accepted(),
        param.help
    )
}
