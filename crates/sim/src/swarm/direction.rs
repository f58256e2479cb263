//! Directions as the kernels store them.

use glam::Vec2;
use swarmfloor_kernels::abi::swarm::FIELD_DIRECTIONS;
use swarmfloor_map::Lane;

/// The four ways out of a pixel, as bits; two together make a diagonal.
pub(crate) const EAST: u8 = 1;
pub(crate) const NORTH: u8 = 2;
pub(crate) const WEST: u8 = 4;
pub(crate) const SOUTH: u8 = 8;

pub(crate) fn opposite(way: u8) -> u8 {
    (way << 2 | way >> 2) & 15
}

pub(crate) fn forbidden_by(lane: Lane) -> u8 {
    match lane {
        Lane::Any => 0,
        Lane::East => WEST,
        Lane::North => SOUTH,
        Lane::West => EAST,
        Lane::South => NORTH,
    }
}

/// The neighbours of a place that is not on the rim of a grid whose rows go up, with the way to each.
pub(crate) fn neighbours(index: usize, width: usize) -> [(u8, usize); 4] {
    [
        (EAST, index + 1),
        (NORTH, index + width),
        (WEST, index - 1),
        (SOUTH, index - width),
    ]
}

/// The nearest of a field's directions, which never leaves the quadrant; see `number_of` in
/// `kernels/common/vector.cuh`.
pub(crate) fn number_of(direction: Vec2) -> u8 {
    let x = direction.x / direction.abs().element_sum().max(f32::MIN_POSITIVE);
    let quarters = if direction.y < 0.0 { 3.0 + x } else { 1.0 - x };
    ((quarters * (FIELD_DIRECTIONS / 4) as f32 + 0.5) as u32 % FIELD_DIRECTIONS) as u8
}

pub(crate) fn direction_of(number: u8) -> Vec2 {
    let quarters = f32::from(number) * 4.0 / FIELD_DIRECTIONS as f32;
    let x = (quarters - 2.0).abs() - 1.0;
    Vec2::new(x, (1.0 - x.abs()).copysign(2.0 - quarters)).normalize()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_direction_is_kept_to_within_fifteen_degrees() {
        for degrees in 0..360 {
            let direction = Vec2::from_angle((degrees as f32).to_radians());
            assert!(
                direction_of(number_of(direction)).angle_to(direction).abs() < 15f32.to_radians()
            );
        }
    }
}
