//! Where filmed frames go.

use std::fs;
use std::io::Write;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail};
use image::RgbImage;
use image::codecs::png::PngEncoder;
use image::codecs::pnm::{PnmEncoder, PnmSubtype, SampleEncoding};
use swarmfloor_base::files::{self, Draft};
use swarmfloor_base::guard::{Content, Guard};
use swarmfloor_map as map;
use swarmfloor_study::wording::counted;

use super::video::Video;

pub struct Sink {
    path: PathBuf,
    frames: usize,
    /// With None, each frame is a file.
    video: Option<Video>,
}

impl Sink {
    pub fn open(path: &Path, guard: &mut Guard) -> Result<Self> {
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
        if is_video {
            guard.claim(path, Content::Image)?;
        } else {
            for frame in earlier_frames(path) {
                guard.claim_if(&frame, || Ok(Content::Image.is_in_file(&frame)))?;
            }
        }
        // Found out now, before any work is done.
        let draft = Draft::create(path)?;
        Ok(Self {
            path: path.to_owned(),
            frames: 0,
            video: is_video.then(|| Video::start(draft)).transpose()?,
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
        match &mut self.video {
            Some(video) => video.add(encode)?,
            None => files::save(&self.numbered(self.frames), encode)?,
        }
        self.frames += 1;
        Ok(())
    }

    /// Says what was saved.
    pub fn finish(self) -> Result<String> {
        let (frames, first) = (counted(self.frames, "frame"), self.numbered(0));
        let Some(video) = self.video else {
            return Ok(format!("saved {frames}, from {} on", first.display()));
        };
        video.finish()?;
        Ok(format!("saved {frames} as {}", self.path.display()))
    }
}

/// The files that are named as frames of this film would be.
fn earlier_frames(path: &Path) -> impl Iterator<Item = PathBuf> {
    let start = format!("{}-", path.file_stem().unwrap_or_default().display());
    let end = format!(".{}", map::extension(path));
    let entries = fs::read_dir(path.with_file_name("."))
        .into_iter()
        .flatten()
        .flatten();
    let is_frame = move |name: &str| {
        let number = name
            .strip_prefix(&start)
            .and_then(|rest| rest.strip_suffix(&end));
        number.is_some_and(|number| number.len() >= 6 && number.parse::<u64>().is_ok())
    };
    entries
        .map(|entry| entry.file_name())
        .filter(move |name| is_frame(&name.to_string_lossy()))
        .map(|name| path.with_file_name(name))
}
