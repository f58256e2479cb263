//! The one check that every output passes, so that none replaces a file that the user needs.

use std::collections::HashSet;
use std::fs::{self, File};
use std::io::Read;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};

use crate::files::{Draft, MIB};

/// What an output holds, which decides what it may replace: an earlier file of its own kind.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Content {
    /// A particle state.
    State,
    /// A fleet's paths, as lines or as League output.
    Paths,
    /// A scenario with no recording.
    Scenario,
    /// A scenario with one.
    Recording,
    /// A ROS map's YAML file.
    RosMap,
    /// A MovingAI map.
    GridMap,
    /// The lab's table of kernels.
    KernelTable,
    /// A fleet's tracks, log of orders or series.
    FleetTable,
    /// A picture or a video.
    Image,
}

impl Content {
    /// Whether a file exists and holds this.
    pub fn is_in_file(self, path: &Path) -> bool {
        self.start_of(path).is_ok_and(|bytes| self.is_in(&bytes))
    }

    /// As much of a file as tells whether it holds this.
    fn start_of(self, path: &Path) -> Result<Vec<u8>> {
        // A scenario's recording comes last.
        let limit = if matches!(self, Self::Scenario | Self::Recording) {
            16 * MIB
        } else {
            4096
        };
        let mut bytes = Vec::new();
        File::open(path)?.take(limit).read_to_end(&mut bytes)?;
        Ok(bytes)
    }

    fn is_in(self, bytes: &[u8]) -> bool {
        let text = String::from_utf8_lossy(bytes);
        let text = text.trim_start_matches('\u{feff}');
        let has_line = |start: &str| {
            text.lines()
                .any(|line| line.trim_start().starts_with(start))
        };
        match self {
            Self::State => matches!(
                text.lines().next(),
                Some("x,y,vx,vy" | "x,y,z,vx,vy,vz,mass")
            ),
            Self::Paths => text.starts_with("0:(") || text.starts_with(r#"{"actionModel":"#),
            Self::Scenario => {
                has_line("version")
                    && ["scene", "plan", "built_in"].into_iter().any(has_line)
                    && !has_line("[recording]")
            }
            Self::Recording => has_line("[recording]"),
            Self::RosMap => text.starts_with("image: \"") && has_line("mode: "),
            Self::GridMap => text.starts_with("type octile"),
            Self::KernelTable => text.starts_with("device,group,"),
            Self::FleetTable => [
                "time,robot,type,level,",
                "order,robot,from,to,released,",
                "time,released,finished,backlog,",
            ]
            .iter()
            .any(|header| text.starts_with(header)),
            Self::Image => bytes.contains(&0) || text.starts_with("P6"),
        }
    }
}

/// Whether a file has a format, as a picture, a table or a configuration has. What has none is taken
/// for a placeholder, such as scripts put where an output will go.
fn has_a_format(bytes: &[u8]) -> bool {
    // The last line may have been cut.
    let whole = bytes
        .iter()
        .rposition(|&byte| byte == b'\n')
        .map_or(bytes, |end| &bytes[..end]);
    let mut lines = whole
        .split(|&byte| byte == b'\n')
        .map(<[u8]>::trim_ascii)
        .filter(|line| !line.is_empty());
    let first = lines.next().unwrap_or_default();
    bytes.contains(&0)
        || first.iter().any(|byte| b",;\t:={[<#".contains(byte))
        || lines.any(|line| line != first)
}

/// What one command reads and has claimed to write.
#[derive(Clone, Debug, Default)]
pub struct Guard {
    inputs: Vec<PathBuf>,
    outputs: HashSet<PathBuf>,
}

impl Guard {
    /// Adds files that the command reads.
    pub fn reading(mut self, inputs: impl IntoIterator<Item = PathBuf>) -> Self {
        self.inputs.extend(inputs);
        self
    }

    /// Lets an input be replaced, for a file that is opened in order to be saved again.
    pub fn except(mut self, input: Option<&Path>) -> Self {
        self.inputs
            .retain(|known| !input.is_some_and(|input| is_same(known, input)));
        self
    }

    /// The files that the command reads.
    pub fn inputs(&self) -> &[PathBuf] {
        &self.inputs
    }

    /// Whether the command reads this file, under any name.
    pub fn reads(&self, path: &Path) -> bool {
        self.inputs.iter().any(|input| is_same(input, path))
    }

    /// Claims a file that the user named.
    pub fn claim(&mut self, path: &Path, content: Content) -> Result<()> {
        self.claim_if(path, || {
            let bytes = content.start_of(path)?;
            Ok(content.is_in(&bytes) || !has_a_format(&bytes))
        })
    }

    /// Claims a file and starts it.
    pub fn draft(&mut self, path: &Path, content: Content) -> Result<Draft> {
        self.claim(path, content)?;
        Draft::create(path)
    }

    /// Claims a file that the program names. If it exists, `is_own` says whether the program wrote it.
    pub fn claim_if(&mut self, path: &Path, is_own: impl FnOnce() -> Result<bool>) -> Result<()> {
        let found = fs::metadata(path).ok();
        // A pipe or a device loses nothing by being written.
        if found.as_ref().is_some_and(|found| !found.is_file()) {
            return Ok(());
        }
        let place = place_of(path);
        let check = || {
            ensure!(
                !self.reads(path),
                "that would replace a file that is read as an input; choose another name"
            );
            ensure!(
                !self.outputs.contains(&place),
                "another output goes there too; choose another name"
            );
            ensure!(
                found.is_none() || is_own()?,
                "that would replace a file that is not an earlier output of this kind; choose \
                 another name, or remove it"
            );
            Ok(())
        };
        check().with_context(|| format!("cannot write {}", path.display()))?;
        self.outputs.insert(place);
        Ok(())
    }
}

/// Only for regular files, since opening a pipe would wait for its other end.
fn is_same(a: &Path, b: &Path) -> bool {
    a.is_file() && b.is_file() && same_file::is_same_file(a, b).unwrap_or(false)
}

/// One spelling for a file that need not exist yet.
fn place_of(path: &Path) -> PathBuf {
    let in_its_folder = || {
        let absolute = std::path::absolute(path).ok()?;
        Some(
            fs::canonicalize(absolute.parent()?)
                .ok()?
                .join(absolute.file_name()?),
        )
    };
    fs::canonicalize(path)
        .ok()
        .or_else(in_its_folder)
        .unwrap_or(path.to_owned())
}
