//! An engine's step under timed motion.

use std::sync::Arc;

use anyhow::{Context, Result, ensure};
use swarmfloor_base::params::Params;
use swarmfloor_compute::{Buffer, Device};
use swarmfloor_kernels::abi::fleet_lifts::{OperateLifts, RestoreAims, SteerToLifts};
use swarmfloor_kernels::abi::fleet_timed::{
    self, Aim, Convoy, DriveOn, Event, FindLoops, Issue, Look, Pose, Queues, RankTimed, Sample,
    TICKS, TakeAim, Timed,
};
use swarmfloor_kernels::abi::fleet_work::{
    self, Advance, AwardBids, BIDDING_ROUNDS, Bid, Call, DEMAND_ENDLESS, DEMAND_LISTED,
    DEMAND_POISSON, MAX_RELEASES, ReleaseOrders, WorkRule, Works,
};

use super::disruptions::Disruptions;
use super::pace::Pace;
use super::tables::{LiveTables, Tables};
use crate::engine::Engine;
use crate::lifts::LiftTables;
use crate::params::LOADS_RETURN;
use crate::pibt;
use crate::state::State;
use crate::world::{Closed, World};

/// What a step costs in a plan.
const PLAN_STEP: f64 = 32.0;
/// A robot can be given an order, and end the services of all its legs, in one step.
const EVENTS_PER_ROBOT: u32 = 3 + fleet_timed::MAX_LEGS;

/// What an engine has under timed motion, besides its state.
pub(crate) struct Timing {
    pub(crate) params: Params,
    pub(crate) tables: Tables,
    pub(crate) lifts: LiftTables,
    pub(crate) live: LiveTables,
    /// The device's clock after the steps that are queued, in milliseconds.
    pub(crate) now: u64,
    disruptions: Disruptions,
    /// The world with what is closed now, if anything is.
    pub(crate) detours: Option<(Closed, Arc<World>)>,
    aims: Buffer<Aim>,
    convoys: Buffer<Convoy>,
    event_count: Buffer<u32>,
    events: Buffer<Event>,
    poses: Buffer<Pose>,
}

impl Timing {
    /// None on a world for lockstep.
    pub(crate) fn new(
        device: &Device,
        world: &World,
        params: &Params,
        [seed, now]: [u64; 2],
        state: &State,
    ) -> Result<Option<Self>> {
        let site = world.site();
        let Some((workplace, berths)) = site.workplace.as_ref().zip(world.berths()) else {
            return Ok(None);
        };
        device.load(&[&fleet_timed::MODULE, &fleet_work::MODULE])?;
        let pace = Pace::new(&workplace.types, params, site.grid.cell_size);
        Ok(Some(Self {
            params: params.clone(),
            tables: Tables::new(device, site, workplace, berths, params)?,
            lifts: LiftTables::new(device, site, berths, &pace)?,
            live: LiveTables::new(device, site, berths, pace, params)?,
            now,
            disruptions: Disruptions::new(params, seed, state.count()),
            detours: None,
            aims: device.zeros(state.count() as usize, "the robots' plans")?,
            convoys: device.zeros(
                state.runs.len() * site.grid.free.len() * 4,
                "the cells' reservations",
            )?,
            event_count: device.zeros(1, "the log of orders")?,
            events: device.zeros(0, "the log of orders")?,
            poses: device.zeros(0, "the tracks")?,
        }))
    }

    pub(crate) fn has_breakdowns(&self) -> bool {
        self.disruptions.has_breakdowns()
    }

    /// Takes in the live parameters.
    pub(crate) fn tune(&mut self, device: &Device, world: &World, params: &Params) -> Result<()> {
        let mut taken = self.params.clone();
        for (param, value) in params.iter().filter(|(param, _)| param.live) {
            taken.set(param.name, value)?;
        }
        if let Some((workplace, berths)) = world
            .site()
            .workplace
            .as_ref()
            .zip(world.berths())
            .filter(|_| taken != self.params)
        {
            let pace = Pace::new(&workplace.types, &taken, world.site().grid.cell_size);
            self.live = LiveTables::new(device, world.site(), berths, pace, &taken)?;
        }
        self.params = taken;
        Ok(())
    }

    /// For a clock that has been set to another time.
    pub(crate) fn set_clock(&mut self, now: u64, robots: u32) {
        (self.now, self.disruptions) = (now, self.disruptions.restarted(robots));
    }
}

impl Engine {
    /// Has the next steps keep what happens to orders, for `take_events`.
    pub fn log_events(&mut self) -> Result<()> {
        let room = (self.count() * EVENTS_PER_ROBOT + MAX_RELEASES) as usize;
        let timing = self
            .timing
            .as_mut()
            .context("only timed motion has a log of orders")?;
        timing.events = self.device.zeros(room, "the log of orders")?;
        Ok(())
    }

    /// Those of the last step, in order. Waits for the device.
    pub fn take_events(&self) -> Result<Vec<Event>> {
        let Some(timing) = &self.timing else {
            return Ok(Vec::new());
        };
        let count = timing.event_count.to_vec()?[0] as usize;
        ensure!(
            count <= timing.events.len(),
            "the log of orders was not read after each step"
        );
        let mut events = vec![bytemuck::Zeroable::zeroed(); count];
        if count > 0 {
            timing.events.read(0, &mut events)?;
            timing.event_count.fill(0)?;
        }
        events.sort_by_key(|event: &Event| (event.kind, event.time, event.order, event.subjects));
        Ok(events)
    }

    /// Takes a step, and returns every robot's pose at each of some times in it, which are seconds
    /// from its start, ascending. Waits for the device.
    pub fn step_and_sample(&mut self, times: &[f64]) -> Result<Vec<Pose>> {
        let wanted = times.len() * self.count() as usize;
        let timing = self
            .timing
            .as_mut()
            .context("only timed motion can be sampled")?;
        if timing.poses.len() < wanted {
            timing.poses = self.device.zeros(wanted, "the tracks")?;
        }
        self.step_with(times)?;
        let mut poses = vec![bytemuck::Zeroable::zeroed(); wanted];
        if let Some(timing) = self.timing.as_ref().filter(|_| wanted > 0) {
            timing.poses.read(0, &mut poses)?;
        }
        Ok(poses)
    }

    /// Breaks and mends robots, and routes the others round them and round closures.
    pub(crate) fn disrupt(&mut self) -> Result<()> {
        let (Some(timing), Some(state), Some(workplace)) = (
            &mut self.timing,
            &self.state.timed,
            &self.world.site().workplace,
        ) else {
            return Ok(());
        };
        let now = timing.now as f64 / 1000.0;
        if !timing.disruptions.advance(workplace, now) {
            return Ok(());
        }
        let (mut closed, mut has_changed) = (Closed::default(), false);
        for closure in timing.disruptions.closures_at(workplace, now) {
            if closure.bars_entry {
                &mut closed.barred
            } else {
                &mut closed.unserved
            }
            .extend(&closure.cells);
        }
        if timing.has_breakdowns() {
            let (mut drives, motions) = (state.drives.to_vec()?, self.state.motions.to_vec()?);
            for (robot, (drive, motion)) in drives.iter_mut().zip(motions).enumerate() {
                let is_broken = timing.disruptions.is_broken(robot);
                has_changed |= std::mem::replace(&mut drive.is_broken, is_broken.into())
                    != u8::from(is_broken);
                // It comes to a halt at the end of the legs that it has.
                if is_broken {
                    closed
                        .barred
                        .push(self.world.site().grid.cell(motion.place));
                }
            }
            state.drives.write(0, &drives)?;
        }
        timing.detours.take_if(|(known, _)| *known != closed);
        if timing.detours.is_none() && closed != Closed::default() {
            let world = self.world.with_closed(&self.device, &closed)?;
            timing.detours = Some((closed, world.into()));
        }
        // After a rewind the routes are only being restored, and progress must not start afresh.
        let since = now - f64::from(timing.live.pace.step_time) / 1000.0;
        let [before, after] = [since, now].map(|time| {
            timing
                .disruptions
                .closures_at(workplace, time)
                .map(std::ptr::from_ref)
                .collect::<Vec<_>>()
        });
        if has_changed || before != after {
            let mut jobs = self.state.jobs.to_vec()?;
            jobs.iter_mut().for_each(|job| job.goal_since = self.steps);
            self.state.jobs.write(0, &jobs)?;
        }
        Ok(())
    }

    pub(crate) fn works(&self) -> Option<Works<'_>> {
        let (timing, state, world) = (
            self.timing.as_ref()?,
            self.state.timed.as_ref()?,
            self.routes(),
        );
        let (workplace, berths, tables) = (
            world.site().workplace.as_ref()?,
            world.berths()?,
            &timing.tables,
        );
        let timed = Timed {
            state: self.state.arguments(),
            grid: world.grid(),
            roads: tables.roads.input(),
            limits: timing.live.limits.input(),
            drives: state.drives.output(),
            legs: state.legs.output(),
            visits: state.visits.output(),
            ledgers: state.ledgers.output(),
            now: state.now.output(),
            pitch: world.site().grid.cell_size,
            step_time: timing.live.pace.step_time,
            event_room: timing.events.len() as u32,
            event_count: timing.event_count.output(),
            events: timing.events.output(),
        };
        let rule = WorkRule {
            demand: match (&workplace.orders, workplace.has_orders) {
                (Some(_), _) => DEMAND_LISTED,
                (None, true) => DEMAND_POISSON,
                (None, false) => DEMAND_ENDLESS,
            },
            dispatch: self.tuning.dispatch,
            is_fair: self.tuning.is_fair.into(),
            loads_return: timing.params.flag(&LOADS_RETURN).into(),
            has_closures: timing.detours.is_some().into(),
            priorities: tables.priorities.len() as u32,
            loaded_goals: world.loaded_goals(),
            desk_count: berths.desks.len() as u32,
            berth_count: berths.goals.len() as u32,
            landing_count: timing.lifts.landings.len() as u32,
            parking: berths.parking,
            marked_parking: berths.marked_parking,
            hours: tables.rates.len() as u32,
            allowance: tables.allowance,
        };
        Some(Works {
            timed,
            rule,
            heuristic: world.heuristic(),
            tasks: world.tasks(self.tuning.dwell),
            tallies: self.tallies.arguments(),
            desks: timing.live.desks.input(),
            landings: timing.lifts.landings.input(),
            onward: timing.lifts.onward.input(),
            berth_desks: tables.berth_desks.input(),
            charger_desks: tables.charger_desks.input(),
            thresholds: tables.thresholds.input(),
            quantiles: timing.live.quantiles.input(),
            rates: tables.rates.input(),
            listed: tables.listed.input(),
            priorities: tables.priorities.input(),
            first_stops: tables.first_stops.input(),
            stops: tables.stops.input(),
            duties: state.duties.output(),
            backlogs: state.backlogs.output(),
            offers: state.offers.output(),
            lines: state.lines.output(),
            holders: state.holders.output(),
            berth_bids: state.berth_bids.output(),
        })
    }

    /// Queues dispatch, planning and execution, with samples of the poses at `times`.
    pub(crate) fn queue_timed_step(
        &self,
        works: Works<'_>,
        timing: &Timing,
        times: &[f64],
    ) -> Result<()> {
        let (device, count, timed) = (&self.device, self.count(), works.timed);
        let (world, runs, pace) = (
            self.routes(),
            self.state.runs.len() as u32,
            &timing.live.pace,
        );
        let planner = self
            .planning
            .arguments(world, &self.state, self.tuning.rule(world));
        let drives = self
            .state
            .timed
            .as_ref()
            .context("timed motion has a state")?
            .drives
            .input();
        let lifts = self.lifts(works);
        let queues = Queues {
            planner,
            drives,
            roads: timed.roads,
            has_lifts: lifts.is_some().into(),
            aims: timing.aims.output(),
            convoys: timing.convoys.output(),
            turn_cost: world.turn_cost() / 4,
            second_cost: (PLAN_STEP / pace.cell_time) as u32,
        };
        let (desks, tick_time) = (
            runs * works.rule.desk_count,
            f64::from(pace.step_time) / 1000.0 / f64::from(TICKS),
        );
        let mut samples = (0..).zip(times).peekable();
        // SAFETY: the state and the tables were made for this world and these runs, and `poses` has
        // room for every sample.
        unsafe {
            if let Some(lifts) = lifts {
                device.launch(count, RestoreAims { lifts })?;
            }
            device.launch(count, Advance { works })?;
            if works.rule.demand != DEMAND_ENDLESS {
                for _ in 0..BIDDING_ROUNDS {
                    device.launch(count, Bid { works })?;
                    device.launch(count, AwardBids { works })?;
                }
            }
            device.launch(
                desks,
                Call {
                    works,
                    count: desks,
                },
            )?;
            if let Some(lifts) = lifts {
                let cabins = runs * lifts.shaft_count;
                device.launch(count, SteerToLifts { lifts })?;
                device.launch(
                    cabins,
                    OperateLifts {
                        lifts,
                        count: cabins,
                    },
                )?;
            }

            self.planning.begin(planner, self.steps)?;
            device.launch(count, TakeAim { queues })?;
            device.launch(count, RankTimed { queues })?;
            pibt::settle(device, planner, self.tuning.rounds)?;
            device.launch(count, FindLoops { planner })?;
            device.launch(count, Issue { queues, timed })?;

            for tick in 0..TICKS {
                device.launch(count, Look { timed, tick })?;
                let start = f64::from(tick) * tick_time;
                while let Some((index, time)) =
                    samples.next_if(|&(_, &time)| time < start + tick_time || tick + 1 == TICKS)
                {
                    device.launch(
                        count,
                        Sample {
                            timed,
                            after: time - start,
                            poses: timing.poses.output(),
                            first_pose: index * count,
                        },
                    )?;
                }
                let (tallies, lead_times) = (works.tallies, self.tallies.lead_times.output());
                device.launch(
                    count,
                    DriveOn {
                        timed,
                        tick,
                        tallies,
                        lead_times,
                    },
                )?;
            }
            if works.rule.demand != DEMAND_ENDLESS {
                device.launch(runs, ReleaseOrders { works })?;
            }
        }
        Ok(())
    }
}
