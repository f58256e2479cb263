//! `--tracks`: every robot's pose at even times.

use std::f64::consts::{FRAC_PI_2, PI, TAU};
use std::path::Path;

use anyhow::Result;
use glam::Vec2;
use swarmfloor_fleet::ACTIVITY_NAMES;
use swarmfloor_fleet::engine::Engine;
use swarmfloor_fleet::robots::types_in_turn;
use swarmfloor_kernels::abi::fleet::Robot;
use swarmfloor_kernels::abi::fleet_timed::Pose;

use super::Sheet;

pub(super) struct Tracks {
    pub(super) sheet: Sheet,
    /// In seconds.
    every: f64,
    samples: u64,
}

impl Tracks {
    pub(super) fn create(path: &Path, every: f64) -> Result<Self> {
        Ok(Self {
            sheet: Sheet::create(path, "time,robot,type,level,x,y,heading,state")?,
            every,
            samples: 0,
        })
    }

    /// Takes the step between two times.
    pub(super) fn step(&mut self, engine: &mut Engine, [start, end]: [f64; 2]) -> Result<()> {
        let times = (self.samples..).map(|sample| sample as f64 * self.every);
        let times: Vec<f64> = times.take_while(|&time| time <= end + 1e-9).collect();
        self.samples += times.len() as u64;
        let poses = if engine.world().site().is_timed() {
            engine.step_and_sample(
                &times
                    .iter()
                    .map(|time| time.min(end) - start)
                    .collect::<Vec<_>>(),
            )?
        } else {
            engine.step()?;
            let robots = if times.is_empty() {
                Vec::new()
            } else {
                engine.robots()?
            };
            let shares = times.iter().map(|time| (time - start) / (end - start));
            shares
                .flat_map(|share| robots.iter().map(move |robot| (robot, share)))
                .map(|(robot, share)| between_cells(engine, robot, share))
                .collect()
        };
        let site = engine.world().site();
        let types = site
            .workplace
            .as_ref()
            .map_or(&[][..], |workplace| &workplace.types);
        let names = types
            .iter()
            .map(|robot| Sheet::cell(&robot.name))
            .collect::<Result<Vec<_>>>()?;
        let levels = site.floor.levels();
        let level_names = levels.iter().map(|level| Sheet::cell(&level.name));
        let level_names = level_names.collect::<Result<Vec<_>>>()?;
        self.sheet.draft.add(|out| {
            for (time, poses) in times.iter().zip(poses.chunks(engine.count() as usize)) {
                for ((robot, pose), kind) in poses.iter().enumerate().zip(types_in_turn(types)) {
                    let index = site.floor.level_at([pose.x, pose.y]);
                    let (level, [x, y]) = (
                        &level_names[index],
                        levels[index].to_world([pose.x, pose.y]),
                    );
                    let heading =
                        PI - (PI - pose.heading - levels[index].origin[2]).rem_euclid(TAU);
                    let (name, (_, state)) = (
                        names.get(kind).map_or("robot", String::as_str),
                        ACTIVITY_NAMES[pose.activity as usize],
                    );
                    writeln!(
                        out,
                        "{time:.4},{robot},{name},{level},{x:.4},{y:.4},{heading:.4},{state}"
                    )?;
                }
            }
            Ok(())
        })
    }
}

/// In lockstep, some share of the way through a robot's last step.
fn between_cells(engine: &Engine, Robot { motion, .. }: &Robot, share: f64) -> Pose {
    let grid = &engine.world().site().grid;
    let [from, to] = [motion.previous_place, motion.place]
        .map(|place| Vec2::from(grid.centre(grid.cell(place))).as_dvec2());
    let (at, turns) = (
        from.lerp(to, share),
        f64::from((motion.heading + 5 - motion.previous_heading) % 4) - 1.0,
    );
    Pose {
        x: at.x,
        y: at.y,
        heading: -(f64::from(motion.previous_heading) + share * turns) * FRAC_PI_2,
        activity: motion.activity.into(),
    }
}
