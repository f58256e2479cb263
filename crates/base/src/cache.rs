//! Keeping something costly from one frame to the next.

use anyhow::Result;

/// The value in `slot`, made anew if there is none or it no longer `suits`.
pub fn kept<T>(
    slot: &mut Option<T>,
    suits: impl FnOnce(&T) -> bool,
    make: impl FnOnce() -> Result<T>,
) -> Result<&mut T> {
    // The old value goes first, as both may not fit in memory.
    let value = slot.take().filter(suits);
    Ok(slot.insert(value.map_or_else(make, Ok)?))
}
