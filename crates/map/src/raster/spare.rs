//! Rasters that wait to be used again. While a floor is edited, faulting in fresh pages for each
//! would take a quarter of the time.

use parking_lot::Mutex;

/// So at most 40 MiB are held.
const MAX_RASTERS: usize = 2;
const MAX_PIXELS: usize = 1 << 22;

/// Of distances, and the like.
pub static WORDS: Spares<u32> = Spares(Mutex::new(Vec::new()));
/// Of masks.
pub static MASKS: Spares<bool> = Spares(Mutex::new(Vec::new()));

/// The rasters of one type that were last given up.
pub struct Spares<T>(Mutex<Vec<Vec<T>>>);

impl<T: Clone + Default> Spares<T> {
    /// A raster whose values are arbitrary.
    pub fn take(&self, pixels: usize) -> Vec<T> {
        let mut spares = self.0.lock();
        match spares.iter().position(|spare| spare.len() == pixels) {
            Some(index) => spares.remove(index),
            None => vec![T::default(); pixels],
        }
    }

    /// Offers a raster to a later `take`, in place of the oldest.
    pub fn keep(&self, raster: Vec<T>) {
        if raster.capacity() <= MAX_PIXELS {
            let mut spares = self.0.lock();
            spares.truncate(MAX_RASTERS - 1);
            spares.insert(0, raster);
        }
    }
}
