//! Checking that robots' tracks could be driven, from their poses and the floor's pixels alone.

use std::f64::consts::{PI, TAU};

use anyhow::{Context, Result, ensure};
use glam::DVec2;
use swarmfloor_kernels::abi::fleet_timed::Pose;
use swarmfloor_map::Floor;

use crate::engine::Engine;
use crate::robots::{RobotType, types_in_turn};

const SAMPLES_PER_STEP: u32 = 3;
/// In metres: what bodies may touch by.
const GRAZE: f64 = 0.005;
const SLACK: f64 = 1.001;

struct Outline {
    centre: DVec2,
    /// From the centre to the front, and to the left side.
    arms: [DVec2; 2],
}

impl Outline {
    fn new(pose: &Pose, robot: &RobotType) -> Self {
        let ahead = DVec2::from_angle(pose.heading);
        Self {
            centre: DVec2::new(pose.x, pose.y),
            arms: [
                ahead * (robot.length / 2.0 - GRAZE),
                ahead.perp() * (robot.width / 2.0 - GRAZE),
            ],
        }
    }

    /// By the theorem of the separating axis.
    fn overlaps(&self, other: &Self) -> bool {
        let arms = [self.arms, other.arms].concat();
        let reach = |axis: DVec2| arms.iter().map(|arm| arm.dot(axis).abs()).sum::<f64>();
        arms.iter()
            .all(|&axis| (other.centre - self.centre).dot(axis).abs() < reach(axis))
    }

    fn touches_wall(&self, floor: &Floor) -> bool {
        let parts = (2.0 * self.arms[0].length().max(self.arms[1].length()) / floor.resolution)
            .ceil() as i32;
        let shares = (-parts..=parts).map(|part| f64::from(part) / f64::from(parts));
        let edges =
            shares.flat_map(|share| [[share, 1.0], [share, -1.0], [1.0, share], [-1.0, share]]);
        edges
            .map(|[ahead, left]| self.centre + ahead * self.arms[0] + left * self.arms[1])
            .any(|point| {
                floor
                    .pixel_at(point.into())
                    .is_none_or(|pixel| floor.cells[pixel] != swarmfloor_map::Cell::Free)
            })
    }
}

/// Takes steps of an engine that has one run of typed robots, and fails at the first pose that they
/// could not be in. `watch` sees the engine after each step, with the step's last poses.
pub(crate) fn checked_driving(
    engine: &mut Engine,
    steps: u32,
    mut watch: impl FnMut(&Engine, &[Pose]) -> Result<()>,
) -> Result<()> {
    let world = engine.world().clone();
    let (site, count) = (world.site(), engine.count() as usize);
    let types = site
        .workplace
        .as_ref()
        .map(|workplace| &workplace.types)
        .filter(|types| !types.is_empty());
    let types = types.context("only robots of a type have limits to check")?;
    let robots: Vec<_> = types_in_turn(types)
        .take(count)
        .map(|kind| &types[kind])
        .collect();
    let interval = engine.tuning().step_seconds / f64::from(SAMPLES_PER_STEP);
    let times: Vec<_> = (0..SAMPLES_PER_STEP)
        .map(|sample| f64::from(sample) * interval)
        .collect();
    let longest = types
        .iter()
        .map(|robot| robot.length.hypot(robot.width))
        .fold(0.0, f64::max);
    let mut last: Vec<Option<(Pose, Option<DVec2>)>> = vec![None; count];
    for _ in 0..steps {
        let samples = engine.step_and_sample(&times)?;
        let fault = |id: usize, what| format!("step {}: robot {id} {what}", engine.steps());
        for poses in samples.chunks(count) {
            let mut outlines: Vec<_> = (0..count)
                .map(|id| (id, Outline::new(&poses[id], robots[id])))
                .collect();
            outlines.sort_by(|a, b| a.1.centre.x.total_cmp(&b.1.centre.x));
            for (index, &(id, ref outline)) in outlines.iter().enumerate() {
                let (pose, robot) = (poses[id], robots[id]);
                let mut near = outlines[index + 1..]
                    .iter()
                    .take_while(|(_, other)| other.centre.x - outline.centre.x < longest);
                ensure!(
                    !near.any(
                        |(_, other)| (other.centre.y - outline.centre.y).abs() < longest
                            && outline.overlaps(other)
                    ),
                    fault(id, "overlaps another")
                );
                ensure!(
                    !outline.touches_wall(&site.floor),
                    fault(id, "touches a wall")
                );
                let mut velocity = None;
                if let Some((before, earlier)) = last[id] {
                    let now = *velocity
                        .insert((outline.centre - DVec2::new(before.x, before.y)) / interval);
                    let turn = ((pose.heading - before.heading + PI).rem_euclid(TAU) - PI).abs();
                    let top_speed = robot.speed.max(robot.loaded_speed.unwrap_or(0.0));
                    ensure!(now.length() <= SLACK * top_speed, fault(id, "is too fast"));
                    ensure!(
                        turn <= SLACK * robot.turn_rate.to_radians() * interval,
                        fault(id, "turns too fast")
                    );
                    let sideways = now.dot(outline.arms[1].normalize()).abs();
                    ensure!(
                        sideways <= now.length() * turn + 1e-6,
                        fault(id, "slides sideways")
                    );
                    let change = earlier.map_or(0.0, |earlier| earlier.distance(now));
                    ensure!(
                        change <= SLACK * robot.acceleration * interval,
                        fault(id, "speeds up or brakes too hard")
                    );
                }
                last[id] = Some((pose, velocity));
            }
        }
        watch(engine, &samples[samples.len() - count..])?;
    }
    Ok(())
}
