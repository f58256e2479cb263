//! Saving what the window shows.

use std::path::{Path, PathBuf};
use std::thread;

use anyhow::Result;
use crossbeam_channel::Sender;
use image::RgbImage;
use image::codecs::png::PngEncoder;

use crate::files::Draft;
use crate::ui::{Command, Severity};

pub fn save(image: &RgbImage, mut draft: Draft) -> Result<()> {
    draft.add(|out| Ok(image.write_with_encoder(PngEncoder::new(out))?))?;
    draft.finish()
}

/// The part inside a rectangle of pixels.
pub fn cropped(image: &RgbImage, part: egui::Rect) -> RgbImage {
    let [x, y, width, height] =
        [part.left(), part.top(), part.width(), part.height()].map(|pixels| pixels.round() as u32);
    image::imageops::crop_imm(image, x, y, width.max(1), height.max(1)).to_image()
}

/// Saves under the first free name in the working folder, off the window's thread, and says where.
pub fn save_numbered(image: RgbImage, commands: Sender<Command>) {
    thread::spawn(move || {
        let mut names = (1..).map(|number: u64| PathBuf::from(format!("swarmfloor-{number}.png")));
        let name = names.find(|name| !name.exists()).unwrap_or_default();
        let saved = Draft::create(&name).and_then(|draft| save(&image, draft));
        let _ =
            commands.send(saved.map_or_else(|error| Command::error(&error), |()| announce(&name)));
    });
}

fn announce(name: &Path) -> Command {
    let path = std::path::absolute(name).unwrap_or_else(|_| name.to_owned());
    Command::notify(Severity::Done, format!("Saved {}", path.display()))
}
