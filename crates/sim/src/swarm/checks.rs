//! The swarm's promises, judged from a state and the plan's own pixels, apart from the kernels.

use swarmfloor_map::Floor;

use crate::state::State;

/// No disc overlaps a pixel that is not free.
pub fn are_clear_of_walls(floor: &Floor, state: &State, radius: f32) -> bool {
    let reach = f64::from(radius) / floor.resolution * 0.999;
    let touched = |at: f64| (at - reach).floor() as i64..=(at + reach) as i64;
    let gap = |at: f64, low: i64| (low as f64 - at).max(at - low as f64 - 1.0).max(0.0);
    state.rows().all(|row| {
        let [x, y] = floor.to_pixels(floor.from_world([row[0], row[1]]));
        let is_clear = |column, line| {
            floor.is_free(column, line) || gap(x, column).hypot(gap(y, line)) >= reach
        };
        (x + y).is_finite()
            && touched(x).all(|column| touched(y).all(|line| is_clear(column, line)))
    })
}

/// No two discs overlap by a tenth of their diameter.
pub fn keep_apart(state: &State, radius: f32) -> bool {
    let closest = 0.9 * 2.0 * f64::from(radius);
    let mut places: Vec<[f64; 2]> = state.rows().map(|row| [row[0], row[1]]).collect();
    places.sort_unstable_by(|a, b| a[0].total_cmp(&b[0]));
    places.iter().enumerate().all(|(index, [x, y])| {
        let mut within_reach = places[index + 1..]
            .iter()
            .take_while(|other| other[0] - x < closest);
        within_reach
            .all(|other| (other[0] - x).powi(2) + (other[1] - y).powi(2) >= closest * closest)
    })
}
