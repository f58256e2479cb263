//! What to tell the user of robots that get nowhere.

use swarmfloor_kernels::abi::fleet::FleetStats;

use super::engine::PATIENCE;
use super::grid::column_and_row;
use super::site::Site;

/// What keeps robots from their goals, and where, in floor metres.
pub fn troubles(site: &Site, stats: &FleetStats) -> Vec<(String, [f32; 2])> {
    let robots = |count| {
        if count == 1 {
            "1 robot has".to_owned()
        } else {
            format!("{count} robots have")
        }
    };
    let at = |place, text: String| {
        let [x, y] = column_and_row(place);
        (
            format!("{text} at column {x}, row {y}"),
            site.grid.centre(site.grid.cell(place)),
        )
    };
    let lost = (stats.lost > 0).then(|| {
        at(
            stats.lost_place,
            format!(
                "{} an unreachable goal; one such goal is",
                robots(stats.lost)
            ),
        )
    });
    let stuck = (stats.stuck > 0).then(|| {
        let text = format!(
            "{} made no progress for {PATIENCE} steps or more; the longest stuck is",
            robots(stats.stuck)
        );
        at(stats.most_stuck as u32, text)
    });
    lost.into_iter().chain(stuck).collect()
}
