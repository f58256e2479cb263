//! `swarmfloor doctor`: what this machine can run, and why it cannot run the rest.

use anyhow::Result;
use serde::Serialize;
use swarmfloor_compute::{BackendName, DeviceInfo};

use super::options::JsonOption;
use super::terminal;

#[derive(Serialize)]
struct Diagnosis {
    backends: Vec<Backend>,
    interop: Interop,
}

#[derive(Serialize)]
struct Interop {
    available: bool,
    /// Why it is unavailable, or what draws the window.
    reason: String,
}

#[derive(Serialize)]
struct Backend {
    name: BackendName,
    available: bool,
    /// Why it is unavailable, or what it runs on.
    reason: String,
    device: Option<DeviceInfo>,
    #[serde(skip_serializing_if = "Option::is_none")]
    note: Option<&'static str>,
}

const HIP_NOTE: &str = "HIP is compiled and checked, but has not run on AMD hardware. To verify it on yours: swarmfloor crosscheck --backend hip";

pub fn run(options: &JsonOption) -> Result<()> {
    let probed = super::window::probe::interop();
    let diagnosis = Diagnosis {
        interop: Interop {
            available: probed.is_ok(),
            reason: probed.unwrap_or_else(|error| format!("{error:#}")),
        },
        backends: BackendName::ALL.map(examine).into(),
    };
    if options.json {
        return terminal::print_json(&diagnosis);
    }
    diagnosis
        .backends
        .iter()
        .try_for_each(|backend| print_row(backend.name, backend.available, &backend.reason))?;
    let Interop { available, reason } = &diagnosis.interop;
    print_row("interop", *available, reason)?;
    terminal::print(format_args!("\n{HIP_NOTE}"))
}

fn print_row(name: impl std::fmt::Display, available: bool, reason: &str) -> Result<()> {
    terminal::print(format_args!(
        "{name:<9}{:<13}{reason}",
        if available {
            "available"
        } else {
            "unavailable"
        }
    ))
}

fn examine(name: BackendName) -> Backend {
    let note = (name == BackendName::Hip).then_some(HIP_NOTE);
    match name.open() {
        Ok(device) => {
            let info = device.info().clone();
            let reason = format!(
                "{}, {:.1} GiB",
                info.name,
                info.memory_bytes as f64 / f64::from(1 << 30)
            );
            Backend {
                name,
                available: true,
                reason,
                device: Some(info),
                note,
            }
        }
        Err(error) => Backend {
            name,
            available: false,
            reason: format!("{error:#}"),
            device: None,
            note,
        },
    }
}
