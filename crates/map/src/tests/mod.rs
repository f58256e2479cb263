mod cad;
mod edits;
mod furnishing;
mod importing;
mod levels;
mod pdf;
mod reading;
mod svg;
mod turning;
mod warnings;

use std::path::{Path, PathBuf};

use image::{DynamicImage, Rgba, RgbaImage};
use tempfile::TempDir;

use super::*;

fn settings(values: &[(&str, &str)]) -> Params {
    let mut params = Params::defaults(&[PARAMS]);
    for (name, value) in values {
        params.set_text(name, value).unwrap();
    }
    params
}

fn import(path: &Path, values: &[(&str, &str)]) -> Imported {
    let (params, progress) = (settings(values), Progress::default());
    let source = Plan::read(path, &params, &progress).unwrap();
    source.import(&params, &progress).unwrap()
}

fn load(path: &Path, params: &Params, progress: &Progress) -> Result<Floor> {
    Plan::read(path, params, progress)?.floor(params, progress)
}

/// What importing warns of, a line each.
fn warnings(path: &Path, values: &[(&str, &str)]) -> String {
    import(path, values).floor.provenance.warnings.join("\n")
}

/// The value that a warning gives for a setting, as in "set threshold=200".
fn advised<'a>(warning: &'a str, name: &str) -> &'a str {
    let (_, rest) = warning.split_once(&format!("{name}=")).expect(warning);
    rest.split([' ', ',', ';', ':', '\n']).next().unwrap()
}

fn refusal(path: &Path, values: &[(&str, &str)]) -> String {
    let error = load(path, &settings(values), &Progress::default()).unwrap_err();
    format!("{error:#}")
}

/// The cells as `Floor::from_text` takes them.
fn text(floor: &Floor) -> Vec<String> {
    let mark = |cell: &Cell| ['.', '#', '?', 'x'][*cell as usize];
    let rows = floor.cells.chunks(floor.width as usize);
    rows.map(|row| row.iter().map(mark).collect()).collect()
}

fn picture(rows: &[&str]) -> DynamicImage {
    let (width, height) = (rows[0].len() as u32, rows.len() as u32);
    RgbaImage::from_fn(width, height, |x, y| {
        Rgba(match rows[y as usize].as_bytes()[x as usize] {
            b'#' => [0, 0, 0, 255],
            b'?' => [205, 205, 205, 255],
            b'P' => [0, 255, 0, 255],
            b'D' => [255, 0, 0, 255],
            b' ' => [0, 0, 0, 0],
            _ => [255; 4],
        })
    })
    .into()
}

/// A white plan with black rectangles, each as left, top, width and height.
fn drawing(width: u32, height: u32, boxes: &[[u32; 4]]) -> DynamicImage {
    let inked = |x, y| {
        (boxes.iter()).any(|&[l, t, w, h]| (l..l + w).contains(&x) && (t..t + h).contains(&y))
    };
    image::GrayImage::from_fn(width, height, |x, y| {
        [if inked(x, y) { 0 } else { 255 }].into()
    })
    .into()
}

struct Folder(TempDir);

impl Folder {
    fn new() -> Self {
        Self(tempfile::tempdir().unwrap())
    }

    fn path(&self, name: &str) -> PathBuf {
        self.0.path().join(name)
    }

    fn file(&self, name: &str, bytes: impl AsRef<[u8]>) -> PathBuf {
        std::fs::write(self.path(name), bytes).unwrap();
        self.path(name)
    }

    fn image(&self, name: &str, image: &DynamicImage) -> PathBuf {
        image.save(self.path(name)).unwrap();
        self.path(name)
    }

    /// A ROS map of `image` with the usual thresholds, and `rest` for its other keys.
    fn ros(&self, name: &str, image: &DynamicImage, rest: &str) -> PathBuf {
        self.image(&format!("{name}.png"), image);
        let thresholds = "occupied_thresh: 0.65\nfree_thresh: 0.196";
        let yaml = format!("image: {name}.png\n{thresholds}\n{rest}\n");
        self.file(&format!("{name}.yaml"), yaml)
    }
}

const AT_ORIGIN: &str = "resolution: 1\norigin: [0, 0, 0]";
