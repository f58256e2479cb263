//! What stands for the window in a build without the `window` feature.

use anyhow::{Result, bail};

use super::simulation_options::WindowOptions;

const ABSENT: &str = "this swarmfloor was built without its window";

pub fn run(_options: &WindowOptions) -> Result<()> {
    bail!("{ABSENT}; `swarmfloor --help` lists the commands that it has")
}

pub mod probe {
    pub fn interop() -> anyhow::Result<String> {
        anyhow::bail!(super::ABSENT)
    }
}
