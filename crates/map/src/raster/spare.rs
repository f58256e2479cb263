//! Rasters that wait to be used again. While a floor is edited, faulting in fresh pages for each
//! would take a quarter of the time.

use parking_lot::Mutex;

/// So at most 32 MiB are held.
const MAX_RASTERS: usize = 2;
const MAX_PIXELS: usize = 1 << 22;

static SPARES: Mutex<Vec<Vec<u32>>> = Mutex::new(Vec::new());

/// A raster whose values are arbitrary.
pub fn take(pixels: usize) -> Vec<u32> {
    let mut spares = SPARES.lock();
    match spares.iter().position(|spare| spare.len() == pixels) {
        Some(index) => spares.remove(index),
        None => vec![0; pixels],
    }
}

/// Offers a raster to a later `take`, in place of the oldest.
pub fn keep(raster: Vec<u32>) {
    if raster.capacity() <= MAX_PIXELS {
        let mut spares = SPARES.lock();
        spares.truncate(MAX_RASTERS - 1);
        spares.insert(0, raster);
    }
}
