//! Choosing a back end.

use std::fmt;

use anyhow::{Context, Result, bail};
use clap::ValueEnum;
use serde::Serialize;

use super::{Device, cpu, cuda, hip};

/// In order of preference.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, ValueEnum)]
#[serde(rename_all = "lowercase")]
#[allow(missing_docs, reason = "clap would put them in the help")]
pub enum BackendName {
    Cuda,
    Hip,
    Cpu,
}

/// A back end that was opened.
pub struct Chosen {
    /// Its first stream.
    pub device: Device,
    /// Why each preferred back end was passed over.
    pub(crate) passed_over: Vec<String>,
}

impl BackendName {
    /// In order of preference.
    pub const ALL: [Self; 3] = [Self::Cuda, Self::Hip, Self::Cpu];

    /// The error is the reason why it is not available.
    pub fn open(self) -> Result<Device> {
        match self {
            Self::Cuda => cuda::open(),
            Self::Hip => hip::open(),
            Self::Cpu => Ok(cpu::open()),
        }
    }
}

impl fmt::Display for BackendName {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(self.to_possible_value().ok_or(fmt::Error)?.get_name())
    }
}

impl Chosen {
    /// The named back end, or without a name the first that works.
    pub fn open(wanted: Option<BackendName>) -> Result<Self> {
        let mut passed_over = Vec::new();
        if let Some(name) = wanted {
            let device = name
                .open()
                .with_context(|| format!("the {name} back end is not available"))?;
            return Ok(Self {
                device,
                passed_over,
            });
        }
        for name in BackendName::ALL {
            match name.open() {
                Ok(device) => {
                    return Ok(Self {
                        device,
                        passed_over,
                    });
                }
                Err(reason) => passed_over.push(format!("{name}: {reason:#}")),
            }
        }
        bail!("no back end is available ({})", passed_over.join("; "))
    }
}

impl fmt::Display for Chosen {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let info = self.device.info();
        write!(f, "using {} on {}", info.backend, info.name)?;
        if !self.passed_over.is_empty() {
            write!(f, " ({})", self.passed_over.join("; "))?;
        }
        Ok(())
    }
}
