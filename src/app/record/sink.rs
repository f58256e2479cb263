//! Where filmed frames go.

use std::ffi::OsString;
use std::fs;
use std::io::Write;
use std::path::{Path, PathBuf};
use std::process::{Child, Command, Stdio};

use anyhow::{Context, Result, bail, ensure};
use image::RgbImage;
use image::codecs::png::PngEncoder;
use image::codecs::pnm::{PnmEncoder, PnmSubtype, SampleEncoding};
use tempfile::NamedTempFile;

use crate::files::{self, Draft, MIB};
use crate::map;
use crate::study::wording::counted;

const FRAMES_PER_SECOND: &str = "30";

pub struct Sink {
    path: PathBuf,
    frames: usize,
    /// With the file that takes its messages, which a pipe would have to be drained of.
    ffmpeg: Option<(Child, NamedTempFile)>,
}

impl Sink {
    pub fn open(path: &Path) -> Result<Self> {
        let is_video = match map::extension(path).as_str() {
            "png" | "ppm" => false,
            "mp4" | "mov" | "mkv" | "webm" => true,
            _ => bail!(
                "cannot film to {}: name a .png or .ppm to number, or an .mp4, .mov, .mkv or .webm",
                path.display()
            ),
        };
        if let Some(folder) = path.parent() {
            fs::create_dir_all(folder)
                .with_context(|| format!("cannot write {}", path.display()))?;
        }
        // Found out now, before any work is done.
        Draft::create(path)?;
        Ok(Self {
            path: path.to_owned(),
            frames: 0,
            ffmpeg: is_video.then(|| ffmpeg(path)).transpose()?,
        })
    }

    fn numbered(&self, frame: usize) -> PathBuf {
        let mut name = self.path.file_stem().unwrap_or_default().to_owned();
        name.push(format!("-{frame:06}.{}", map::extension(&self.path)));
        self.path.with_file_name(name)
    }

    pub fn write(&mut self, frame: &RgbImage) -> Result<()> {
        let is_png = map::extension(&self.path) == "png";
        let encode = |out: &mut dyn Write| {
            Ok(match is_png {
                true => frame.write_with_encoder(PngEncoder::new(out)),
                false => frame.write_with_encoder(
                    PnmEncoder::new(out).with_subtype(PnmSubtype::Pixmap(SampleEncoding::Binary)),
                ),
            }?)
        };
        match self
            .ffmpeg
            .as_mut()
            .and_then(|(child, _)| child.stdin.as_mut())
        {
            Some(pipe) => encode(pipe)?,
            None => files::save(&self.numbered(self.frames), encode)?,
        }
        self.frames += 1;
        Ok(())
    }

    /// Says what was saved.
    pub fn finish(self) -> Result<String> {
        let (frames, first) = (counted(self.frames, "frame"), self.numbered(0));
        let Some((mut child, log)) = self.ffmpeg else {
            return Ok(format!("saved {frames}, from {} on", first.display()));
        };
        let status = child.wait()?;
        let said = files::read_text(log.path(), MIB).unwrap_or_default();
        ensure!(
            status.success(),
            "ffmpeg could not write {}: {}",
            self.path.display(),
            said.lines().next().unwrap_or("it gave no reason")
        );
        Ok(format!("saved {frames} as {}", self.path.display()))
    }
}

fn ffmpeg(path: &Path) -> Result<(Child, NamedTempFile)> {
    // Without the prefix, a name could be read as an option or an address.
    let mut output = OsString::from("file:");
    output.push(path);
    let log = NamedTempFile::new()?;
    let child = Command::new("ffmpeg")
        .args([
            "-y",
            "-loglevel",
            "error",
            "-f",
            "image2pipe",
            "-c:v",
            "ppm",
        ])
        .args(["-framerate", FRAMES_PER_SECOND, "-i", "-"])
        // What every player reads, which needs sides of even length.
        .args([
            "-pix_fmt",
            "yuv420p",
            "-vf",
            "pad=ceil(iw/2)*2:ceil(ih/2)*2",
        ])
        .arg(output)
        .stdin(Stdio::piped())
        .stdout(Stdio::null())
        .stderr(log.reopen()?)
        .spawn();
    let child = child.with_context(|| {
        format!(
            "{} needs ffmpeg, which did not start; install it, or film to .png",
            path.display()
        )
    })?;
    Ok((child, log))
}
