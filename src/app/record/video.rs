//! A video, which ffmpeg writes in a temporary folder so that it is saved whole or not at all.

use std::fs::File;
use std::io::{self, Write};
use std::path::PathBuf;
use std::process::{Child, Command, Stdio};

use anyhow::{Context, Result, ensure};
use swarmfloor_base::files::{self, Draft, MIB};
use swarmfloor_map as map;
use tempfile::TempDir;

const FRAMES_PER_SECOND: &str = "30";
/// It takes ffmpeg's messages, which a pipe would have to be drained of.
const LOG: &str = "log";

pub struct Video {
    draft: Draft,
    ffmpeg: Process,
    encoded: PathBuf,
    folder: TempDir,
}

/// One that does not outlive its owner.
struct Process(Child);

impl Video {
    pub fn start(draft: Draft) -> Result<Self> {
        let folder = tempfile::tempdir().context("cannot make a temporary folder for the video")?;
        let name = format!("video.{}", map::extension(draft.path()));
        let child = Command::new("ffmpeg")
            .args(["-loglevel", "error"])
            .args(["-f", "image2pipe", "-c:v", "ppm"])
            .args(["-framerate", FRAMES_PER_SECOND, "-i", "-"])
            // What every player reads, which needs sides of even length.
            .args(["-pix_fmt", "yuv420p"])
            .args(["-vf", "pad=ceil(iw/2)*2:ceil(ih/2)*2"])
            .arg(folder.path().join(&name))
            .stdin(Stdio::piped())
            .stdout(Stdio::null())
            .stderr(File::create(folder.path().join(LOG))?)
            .spawn();
        let child = child.with_context(|| {
            format!(
                "{} needs ffmpeg, which did not start; install it, or film to .png",
                draft.path().display()
            )
        })?;
        Ok(Self {
            draft,
            ffmpeg: Process(child),
            encoded: folder.path().join(name),
            folder,
        })
    }

    /// `encode` writes a frame as a PPM.
    pub fn add(&mut self, encode: impl FnOnce(&mut dyn Write) -> Result<()>) -> Result<()> {
        let pipe = self.ffmpeg.0.stdin.as_mut().context("ffmpeg has ended")?;
        // ffmpeg's own reason for ending says more than the broken pipe does.
        encode(pipe).or_else(|error| self.wait().and(Err(error)))
    }

    pub fn finish(mut self) -> Result<()> {
        self.wait()?;
        let copy =
            |out: &mut dyn Write| Ok(io::copy(&mut File::open(&self.encoded)?, out).map(drop)?);
        self.draft.add(copy)?;
        self.draft.finish()
    }

    fn wait(&mut self) -> Result<()> {
        let status = self.ffmpeg.0.wait()?;
        let said = files::read_text(&self.folder.path().join(LOG), MIB).unwrap_or_default();
        ensure!(
            status.success(),
            "ffmpeg could not write {}: {}",
            self.draft.path().display(),
            said.lines().next().unwrap_or("it gave no reason")
        );
        Ok(())
    }
}

impl Drop for Process {
    fn drop(&mut self) {
        let _ = self.0.kill().and_then(|()| self.0.wait());
    }
}
