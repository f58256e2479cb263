//! What is known of each kernel, and the table that exports it.

use std::io::Write;

use anyhow::{Context, Result};
use serde::Serialize;
use swarmfloor_base::params;
use swarmfloor_compute::{Device, KernelTimes, Resources, Timings, Work};
use swarmfloor_kernels::abi::{Kernel, MODULES};

use super::ladder::Measurement;

/// A kernel's time, resources and occupancy.
#[derive(Clone, Debug)]
pub struct KernelFacts {
    /// Which kernel.
    pub kernel: &'static Kernel,
    /// Timed alone, where it was.
    pub ms: Option<f32>,
    /// None on the CPU.
    pub resources: Option<Resources>,
    /// What each block size would give with these registers and this shared memory.
    pub occupancy_by_block: Vec<(u32, f32)>,
}

impl KernelFacts {
    /// Asks the driver, and takes its time from `timings`.
    pub fn of(device: &Device, kernel: &'static Kernel, timings: &Timings) -> Result<Self> {
        let timed = timings
            .kernels()
            .iter()
            .find(|times| times.kernel == kernel);
        let shared_bytes = timed.map_or(0, |times| times.shared_bytes);
        let resources = device.resources(kernel, shared_bytes)?;
        let mut occupancy_by_block = Vec::new();
        if let (Some(_), Some(warp)) = (resources, device.info().warp_size) {
            for block in (warp..=device.info().block_threads).step_by(warp as usize) {
                occupancy_by_block.push((block, device.occupancy(kernel, block, shared_bytes)?));
            }
        }
        Ok(Self {
            kernel,
            ms: timed.map(|times| times.ms.median()),
            resources,
            occupancy_by_block,
        })
    }

    /// At the kernel's own block size.
    pub fn occupancy(&self) -> Option<f32> {
        let own = self
            .occupancy_by_block
            .iter()
            .find(|(block, _)| *block >= self.kernel.block);
        own.map(|&(_, occupancy)| occupancy)
    }
}

/// Of every module.
pub fn kernels() -> impl Iterator<Item = &'static Kernel> {
    MODULES.iter().flat_map(|module| module.kernels).copied()
}

/// The error suggests the nearest name.
pub fn kernel_named(name: &str) -> Result<&'static Kernel> {
    kernels()
        .find(|kernel| kernel.name == name)
        .with_context(|| {
            let nearest = params::nearest(name, kernels().map(|kernel| kernel.name));
            let hint = nearest.map_or(
                "`swarmfloor run` and `swarmfloor lab` list them".to_owned(),
                |name| format!("did you mean {name}?"),
            );
            format!("there is no kernel {name:?}; {hint}")
        })
}

/// One line of the analysis: a rung, or one kernel.
#[derive(Clone, Debug)]
pub struct Entry {
    /// The case or the scene.
    pub group: &'static str,
    /// The rung or the kernel.
    pub name: &'static str,
    /// As it is shown.
    pub size: String,
    /// None where it did not run.
    pub ms: Option<f32>,
    /// None where it is not counted.
    pub work: Option<Work>,
    /// Those that it launches.
    pub kernels: Vec<KernelFacts>,
    /// Why it has no time, or what else to know.
    pub note: Option<String>,
}

impl Entry {
    /// From a ladder.
    pub fn of_rung(measurement: &Measurement) -> Self {
        Self {
            group: measurement.case,
            name: measurement.rung.name,
            size: measurement.size_text(),
            ms: measurement.ms(),
            work: Some(measurement.work),
            kernels: measurement
                .timed()
                .map_or(Vec::new(), |timed| timed.kernels.clone()),
            note: measurement.note(),
        }
    }

    /// One for each kernel that was timed.
    pub fn of_timings(
        group: &'static str,
        size: &str,
        device: &Device,
        timings: &Timings,
    ) -> Result<Vec<Self>> {
        let entry = |times: &KernelTimes| {
            Ok(Self {
                group,
                name: times.kernel.name,
                size: size.to_owned(),
                ms: Some(times.ms.median()),
                work: times.work,
                kernels: vec![KernelFacts::of(device, times.kernel, timings)?],
                note: None,
            })
        };
        timings.kernels().iter().map(entry).collect()
    }

    /// Its work over its time.
    pub fn gigabytes_per_second(&self) -> Option<f64> {
        self.rate(self.work?.bytes)
    }

    /// Billions of operations a second.
    pub fn gigaflops(&self) -> Option<f64> {
        self.rate(self.work?.flops)
    }

    fn rate(&self, amount: f64) -> Option<f64> {
        let ms = f64::from(self.ms?);
        (ms > 0.0).then(|| amount / ms / 1e6)
    }
}

#[derive(Serialize)]
struct CsvRow<'a> {
    device: &'a str,
    group: &'a str,
    name: &'a str,
    size: &'a str,
    ms: Option<f32>,
    gb_per_s: Option<f32>,
    gflop_per_s: Option<f32>,
    kernel: Option<&'a str>,
    kernel_ms: Option<f32>,
    block: Option<u32>,
    registers: Option<u32>,
    shared_bytes: Option<u32>,
    local_bytes: Option<u32>,
    occupancy: Option<f32>,
    note: Option<&'a str>,
}

/// A row for each kernel of each entry, and one for an entry that has none.
pub fn write_csv(out: &mut dyn Write, device: &str, entries: &[Entry]) -> Result<()> {
    let mut table = csv::Writer::from_writer(out);
    for entry in entries {
        for index in 0..entry.kernels.len().max(1) {
            let facts = entry.kernels.get(index);
            let resources = facts.and_then(|facts| facts.resources);
            table.serialize(CsvRow {
                device,
                group: entry.group,
                name: entry.name,
                size: &entry.size.replace('×', "x"),
                ms: entry.ms,
                gb_per_s: entry.gigabytes_per_second().map(|rate| rate as f32),
                gflop_per_s: entry.gigaflops().map(|rate| rate as f32),
                kernel: facts.map(|facts| facts.kernel.name),
                kernel_ms: facts.and_then(|facts| facts.ms),
                block: facts.map(|facts| facts.kernel.block),
                registers: resources.map(|used| used.registers),
                shared_bytes: resources.map(|used| used.shared_bytes),
                local_bytes: resources.map(|used| used.local_bytes),
                occupancy: facts.and_then(KernelFacts::occupancy),
                note: entry.note.as_deref(),
            })?;
        }
    }
    Ok(table.flush()?)
}
