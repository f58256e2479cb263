//! `--film`: the view as a sequence of pictures or as a video.

mod sink;
mod video;

use std::path::{Path, PathBuf};
use std::thread::{self, JoinHandle};

use anyhow::{Context, Result, anyhow};
use clap::{Args, value_parser};
use crossbeam_channel::Sender;
use image::RgbImage;
use image::imageops::{self, FilterType};
use swarmfloor_base::guard::Guard;
use swarmfloor_draw::Offscreen;
use swarmfloor_sim::Simulation;

use crate::api::simulation::PICTURE_SIDES as SIDES;
use sink::Sink;

const DEFAULT_SIZE: [u32; 2] = [1280, 720];
/// The scene waits when this many frames are still to be written.
const MAX_WAITING: usize = 4;

#[derive(Args)]
pub struct FilmOptions {
    /// Save the view as numbered .png or .ppm files, or with ffmpeg as .mp4, .mov, .mkv or .webm
    #[arg(long, value_name = "F.png|F.mp4")]
    film: Option<PathBuf>,
    /// Steps from one filmed frame to the next
    #[arg(long, value_name = "N", default_value_t = 1, requires = "film")]
    #[arg(value_parser = value_parser!(u64).range(1..))]
    film_every: u64,
    /// The size of a filmed frame [default: 1280x720, or in the window that of the view]
    #[arg(long, value_name = "WxH", requires = "film", value_parser = size)]
    film_size: Option<[u32; 2]>,
}

fn size(text: &str) -> Result<[u32; 2]> {
    let side = |text: &str| text.trim().parse().ok().filter(|side| SIDES.contains(side));
    let sides = text
        .split_once(['x', 'X', '×'])
        .and_then(|(width, height)| Some([side(width)?, side(height)?]));
    sides.with_context(|| {
        format!(
            "write it as WIDTHxHEIGHT, each from {} to {}",
            SIDES.start(),
            SIDES.end()
        )
    })
}

impl FilmOptions {
    pub fn open(&self, guard: &mut Guard) -> Result<Option<Film>> {
        let open = |path| Film::start(path, self.film_every, self.film_size, guard);
        self.film.as_deref().map(open).transpose()
    }
}

/// Frames are encoded on another thread, while the scene takes its next steps.
pub struct Film {
    every: u64,
    last_step: Option<u64>,
    offscreen: Offscreen,
    pub frames: u64,
    writer: Writer,
}

/// Dropping it waits for its thread, so that a film that was not finished is cleared away.
struct Writer(Option<(Sender<RgbImage>, JoinHandle<Result<Sink>>)>);

impl Film {
    /// With no `size`, every frame gets that of the first.
    pub fn start(
        path: &Path,
        every: u64,
        mut size: Option<[u32; 2]>,
        guard: &mut Guard,
    ) -> Result<Self> {
        let mut sink = Sink::open(path, guard)?;
        let (sender, frames) = crossbeam_channel::bounded::<RgbImage>(MAX_WAITING);
        let offscreen = Offscreen::new(size.unwrap_or(DEFAULT_SIZE));
        let thread = thread::spawn(move || {
            for frame in frames {
                let size = *size.get_or_insert(frame.dimensions().into());
                sink.write(&fitted(frame, size))?;
            }
            Ok(sink)
        });
        Ok(Self {
            every,
            last_step: None,
            offscreen,
            frames: 0,
            writer: Writer(Some((sender, thread))),
        })
    }

    pub fn is_due(&self, step: u64) -> bool {
        self.last_step
            .is_none_or(|last| step.abs_diff(last) >= self.every)
    }

    pub fn add(&mut self, step: u64, frame: RgbImage) -> Result<()> {
        (self.last_step, self.frames) = (Some(step), self.frames + 1);
        let sent = self.writer.0.as_ref().map(|(sender, _)| sender.send(frame));
        if !matches!(sent, Some(Ok(()))) {
            self.writer.join()?;
        }
        Ok(())
    }

    /// Draws a frame with no window, if one is due. Returns the steps until the next.
    pub fn observe(&mut self, simulation: &Simulation) -> Result<u64> {
        let step = simulation.steps();
        if self.is_due(step) {
            let frame = self.offscreen.draw(simulation)?;
            self.add(step, frame)?;
        }
        Ok(self.every - step.abs_diff(self.last_step.unwrap_or(step)))
    }

    /// Waits for the last frame to be written, and says what was saved.
    pub fn finish(mut self) -> Result<String> {
        self.writer.join()?.finish()
    }
}

impl Writer {
    fn join(&mut self) -> Result<Sink> {
        let (sender, thread) = self.0.take().context("the film has failed")?;
        drop(sender);
        let ended = thread.join();
        ended.unwrap_or_else(|_| Err(anyhow!("the film stopped on a bug")))
    }
}

impl Drop for Writer {
    fn drop(&mut self) {
        let _ = self.join();
    }
}

/// Scaled to fit, with black beside it.
fn fitted(frame: RgbImage, [width, height]: [u32; 2]) -> RgbImage {
    if frame.dimensions() == (width, height) {
        return frame;
    }
    let scale = (f64::from(width) / f64::from(frame.width()))
        .min(f64::from(height) / f64::from(frame.height()));
    let [across, down] =
        [frame.width(), frame.height()].map(|side| (f64::from(side) * scale).max(1.0) as u32);
    let mut canvas = RgbImage::new(width, height);
    let scaled = imageops::resize(&frame, across, down, FilterType::Triangle);
    imageops::replace(
        &mut canvas,
        &scaled,
        ((width - across) / 2).into(),
        ((height - down) / 2).into(),
    );
    canvas
}
