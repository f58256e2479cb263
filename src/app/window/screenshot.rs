//! Saving what the window shows.

use std::path::PathBuf;

use anyhow::Result;
use image::RgbImage;
use image::codecs::png::PngEncoder;
use parking_lot::Mutex;
use swarmfloor_base::files::Draft;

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

/// Saves under the first free name in the working folder, and returns it.
pub fn save_numbered(image: &RgbImage) -> Result<PathBuf> {
    // Two that are saved at once must not choose the same name.
    static TURN: Mutex<()> = Mutex::new(());
    let _turn = TURN.lock();
    let mut names = (1..).map(|number: u64| PathBuf::from(format!("swarmfloor-{number}.png")));
    let name = names.find(|name| !name.exists()).unwrap_or_default();
    save(image, Draft::create(&name)?).map(|()| name)
}
