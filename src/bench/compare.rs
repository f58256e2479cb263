//! Saved `bench --json` files, lined up measurement by measurement.

use std::collections::HashMap;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use serde::{Deserialize, Serialize};
use swarmfloor_base::files;
use swarmfloor_lab::ceilings::Ceilings;

const MAX_FILE_BYTES: u64 = 4 * files::MIB;
pub const MAX_FILES: usize = 8;

/// A `Row` as it is read back. Files from other versions may have more keys, or fewer.
#[derive(Deserialize)]
struct SavedRow {
    #[serde(flatten)]
    job: Job,
    ms: Option<f64>,
    verified: bool,
    ceiling_share: Option<f64>,
    ceilings: Option<Ceilings>,
    #[serde(default)]
    note: String,
    backend: String,
    device: String,
}

/// What must be the same for two times to be compared.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Job {
    pub suite: String,
    pub case: String,
    pub agents: Option<u32>,
    pub workload: Option<String>,
    pub variant: String,
}

#[derive(Debug, Serialize)]
pub struct Machine {
    pub file: String,
    pub device: String,
    pub backend: String,
    pub ceilings: Option<Ceilings>,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize)]
pub struct Figure {
    /// None where the job did not run or gave a wrong result, and `note` says which.
    pub ms: Option<f64>,
    pub ceiling_share: Option<f64>,
    /// The first machine's time over this one's.
    pub speedup: Option<f64>,
    pub note: String,
}

#[derive(Debug, Serialize)]
pub struct Line {
    #[serde(flatten)]
    pub job: Job,
    /// One for each machine.
    pub figures: Vec<Figure>,
}

#[derive(Debug, Default, Serialize)]
pub struct Comparison {
    pub machines: Vec<Machine>,
    pub rows: Vec<Line>,
}

impl Comparison {
    pub fn read(paths: &[PathBuf]) -> Result<Self> {
        ensure!(
            paths.len() <= MAX_FILES,
            "at most {MAX_FILES} files can be compared, not {}",
            paths.len()
        );
        let absent = Figure {
            note: "not in this file".to_owned(),
            ..Figure::default()
        };
        let (mut this, mut places) = (Self::default(), HashMap::new());
        for (column, path) in paths.iter().enumerate() {
            let (machine, rows) = read_file(path)?;
            this.machines.push(machine);
            for row in rows {
                let place = *places.entry(row.job.clone()).or_insert_with(|| {
                    this.rows.push(Line {
                        job: row.job.clone(),
                        figures: vec![absent.clone(); paths.len()],
                    });
                    this.rows.len() - 1
                });
                let figures = &mut this.rows[place].figures;
                figures[column] = row.figure();
                figures[column].speedup = figures[0]
                    .ms
                    .zip(figures[column].ms)
                    .map(|(first, own)| first / own);
            }
        }
        Ok(this)
    }

    /// The geometric mean of a machine's speed-ups over the first, and how many there are.
    pub fn mean_speedup(&self, machine: usize) -> Option<(f64, usize)> {
        let speedups = self
            .rows
            .iter()
            .filter_map(|line| line.figures[machine].speedup);
        let (sum, count) = speedups.fold((0.0, 0), |(sum, count), speedup| {
            (sum + speedup.ln(), count + 1)
        });
        (count > 0).then(|| ((sum / count as f64).exp(), count))
    }
}

fn read_file(path: &Path) -> Result<(Machine, Vec<SavedRow>)> {
    let text = files::read_text(path, MAX_FILE_BYTES)?;
    let parse = || {
        let rows: Vec<SavedRow> = serde_json::from_str(&text)
            .context("it is not the output of `swarmfloor bench --json`")?;
        let first = rows.first().context("it has no measurements")?;
        for row in &rows {
            ensure!(
                (&row.device, &row.backend) == (&first.device, &first.backend),
                "it mixes {} and {}; save a file for each",
                first.device,
                row.device
            );
        }
        let machine = Machine {
            file: path.display().to_string(),
            device: first.device.clone(),
            backend: first.backend.clone(),
            ceilings: first.ceilings,
        };
        Ok((machine, rows))
    };
    parse().with_context(|| format!("cannot read {}", path.display()))
}

impl SavedRow {
    fn figure(self) -> Figure {
        let ms = self.ms.filter(|&ms| self.verified && ms > 0.0);
        let note = match (ms, self.ms) {
            (Some(_), _) => String::new(),
            (None, Some(_)) if !self.verified => "wrong".to_owned(),
            (None, _) => self.note,
        };
        Figure {
            ms,
            ceiling_share: ms.and(self.ceiling_share),
            speedup: None,
            note,
        }
    }
}

impl Job {
    /// Such as "16384 agents, Warehouse" or "8192×8192".
    pub fn size(&self) -> String {
        let agents = self.agents.map(|agents| format!("{agents} agents"));
        let parts: Vec<_> = agents.into_iter().chain(self.workload.clone()).collect();
        parts.join(", ")
    }
}

impl Machine {
    /// Its device and its ceilings, in a line.
    pub fn describe(&self) -> String {
        let ceilings = self.ceilings.map_or(String::new(), |ceilings| {
            format!(
                ", {:.0} GB/s, {:.0} GFLOP/s",
                ceilings.gigabytes_per_second, ceilings.gigaflops
            )
        });
        format!("{} ({}){ceilings}", self.device, self.backend)
    }
}
