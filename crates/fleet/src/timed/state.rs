//! What timed motion adds to a fleet's state.

use anyhow::Result;
use bytemuck::Zeroable;
use swarmfloor_compute::{Buffer, Device};
use swarmfloor_kernels::abi::fleet::{Robot, Run};
use swarmfloor_kernels::abi::fleet_lifts::{Cabin, Transit};
use swarmfloor_kernels::abi::fleet_timed::{
    Drive, LEG_SERVICE, Ledger, Leg, MAX_LEGS, NO_STATION, Visits,
};
use swarmfloor_kernels::abi::fleet_work::{
    Backlog, Duty, FOR_ORDER, Line, NO_BERTH, Offer, STAGE_IDLE, STAGE_RESUMING, STAGE_SERVED,
    WINDOW,
};

use crate::robots::types_in_turn;
use crate::world::World;

macro_rules! timed_state {
    ($($field:ident: $type:ty,)*) => {
        /// `Timed` and `Works` describe these.
        pub(crate) struct TimedState {
            $(pub(crate) $field: Buffer<$type>,)*
        }

        /// The same, on the host.
        #[derive(Default)]
        pub(crate) struct TimedParts {
            $(pub(crate) $field: Vec<$type>,)*
        }

        impl TimedState {
            pub(crate) fn new(device: &Device, parts: &TimedParts) -> Result<Self> {
                Ok(Self { $($field: device.upload(&parts.$field, "the robots' motion")?,)* })
            }

            pub(crate) fn parts(&self) -> Result<TimedParts> {
                Ok(TimedParts { $($field: self.$field.to_vec()?,)* })
            }

            pub(crate) fn blank(&self) -> Result<Self> {
                Ok(Self { $($field: self.now.device().zeros(self.$field.len(), "the history")?,)* })
            }

            pub(crate) fn copy_from(&self, other: &Self) -> Result<()> {
                $(self.$field.copy_from(&other.$field)?;)*
                Ok(())
            }

            pub(crate) fn bytes(&self) -> usize {
                0 $(+ self.$field.len() * size_of::<$type>())*
            }
        }
    };
}

timed_state! {
    now: u64,
    drives: Drive,
    legs: Leg,
    visits: Visits,
    ledgers: Ledger,
    duties: Duty,
    backlogs: Backlog,
    offers: Offer,
    lines: Line,
    holders: u32,
    berth_bids: u64,
    transits: Transit,
    cabins: Cabin,
    landing_lines: Line,
}

impl TimedParts {
    pub(crate) const BYTES_PER_ROBOT: usize =
        size_of::<Drive>() + size_of::<Duty>() + MAX_LEGS as usize * size_of::<Leg>();

    /// Robots at rest on their cells, with full batteries and nothing to do. Each is turned to face
    /// along a lane.
    pub(crate) fn at_rest(world: &World, runs: &[Run], robots: &mut [Robot]) -> Option<Self> {
        let (site, berths) = (world.site(), world.berths()?);
        let (grid, streets, workplace) = (
            &site.grid,
            site.grid.streets.as_ref()?,
            site.workplace.as_ref()?,
        );
        let priorities = workplace
            .orders
            .as_ref()
            .map_or(1, |list| list.priorities());
        let each_run = |count: usize| runs.len() * count;
        let mut parts = Self {
            now: vec![0],
            drives: Vec::with_capacity(robots.len()),
            legs: vec![Leg::zeroed(); robots.len() * MAX_LEGS as usize],
            visits: vec![Visits::zeroed(); each_run(grid.free.len())],
            ledgers: vec![Ledger::zeroed(); runs.len()],
            duties: vec![
                Duty {
                    berth: NO_BERTH,
                    last_bay: NO_BERTH,
                    home_bay: NO_BERTH,
                    ..Duty::zeroed()
                };
                robots.len()
            ],
            backlogs: vec![Backlog::zeroed(); runs.len()],
            offers: vec![Offer::zeroed(); each_run(priorities * WINDOW as usize)],
            lines: vec![Line::zeroed(); each_run(berths.desks.len())],
            holders: vec![0; each_run(berths.goals.len())],
            berth_bids: vec![0; each_run(berths.goals.len())],
            transits: vec![
                Transit::zeroed();
                if site.lifts.landings.is_empty() {
                    0
                } else {
                    robots.len()
                }
            ],
            cabins: vec![Cabin::zeroed(); each_run(site.lifts.hoistways.len())],
            landing_lines: vec![Line::zeroed(); each_run(site.lifts.landings.len())],
        };
        for (index, run) in runs.iter().enumerate() {
            let own = &mut robots[run.first_robot as usize..][..run.robots as usize];
            for (Robot { motion, .. }, kind) in own.iter_mut().zip(types_in_turn(&workplace.types))
            {
                let cell = grid.cell(motion.place);
                let turned = (0..4).map(|turns| (motion.heading + turns) % 4);
                let fits =
                    |&way: &u8| streets.can_turn[cell as usize] || grid.joined(cell, way).is_some();
                motion.heading = { turned }.find(fits).unwrap_or(0);
                let (at, facing) = (streets.ports[cell as usize][0], motion.heading);
                parts.visits[index * grid.free.len() + cell as usize].planned = 1;
                parts.drives.push(Drive {
                    corner: at,
                    last_corner: at,
                    battery: 1.0,
                    trail: [[
                        at[0] as f32,
                        at[1] as f32,
                        -f32::from(facing) * std::f32::consts::FRAC_PI_2,
                    ]; 5],
                    place: motion.place,
                    facing,
                    last_facing: facing,
                    last_way: facing,
                    kind: kind as u8,
                    ..Drive::zeroed()
                });
            }
        }
        Some(parts)
    }

    /// Takes over the first run's time, orders and batteries, and the services that were under way.
    pub(crate) fn carry_on_from(&mut self, old: &Self) {
        (self.now[0], self.ledgers[0], self.backlogs[0]) =
            (old.now[0], old.ledgers[0], old.backlogs[0]);
        let offers = self.offers.len();
        self.offers.copy_from_slice(&old.offers[..offers]);
        for (id, (drive, duty)) in self
            .drives
            .iter_mut()
            .zip(&mut self.duties)
            .enumerate()
            .take(old.drives.len())
        {
            let (before, had) = (old.drives[id], old.duties[id]);
            (drive.battery, drive.is_flat) = (before.battery, before.is_flat);
            for number in (0..before.end_leg.wrapping_sub(before.first_leg))
                .map(|index| before.first_leg.wrapping_add(index))
            {
                let leg = old.legs[id * MAX_LEGS as usize + (number % MAX_LEGS) as usize];
                if u32::from(leg.kind) == LEG_SERVICE {
                    let length = leg.length
                        - if number == before.first_leg {
                            before.spent
                        } else {
                            0.0
                        };
                    self.legs[id * MAX_LEGS as usize + drive.end_leg as usize] = Leg {
                        length,
                        place: NO_STATION,
                        ..leg
                    };
                    (drive.end_leg, drive.backlog) = (drive.end_leg + 1, drive.backlog + length);
                }
            }
            if had.order.stop_count != 0 {
                (duty.order, duty.stop) = (
                    had.order,
                    had.stop + u32::from(u32::from(had.stage) == STAGE_SERVED),
                );
                (duty.stage, duty.purpose) = (STAGE_RESUMING as u8, FOR_ORDER as u8);
            } else {
                (duty.stage, duty.idle_since) = (STAGE_IDLE as u8, had.idle_since);
            }
        }
    }
}
