// Execution that keeps each cell's order of visits, as in an action dependency graph (Hönig et al.
// 2019). The planner's steps hold no loop, so that order has no cycle and no delay can deadlock it.
#pragma once

#include "fleet/timed/events.cuh"
#include "fleet/timed/kinematics.cuh"

// A robot is cleared for a cell once all earlier visits are over. If only one is left, and that
// robot is driving on the same way, it may follow a pitch behind.
SF_FN void look_ahead(const Timed& timed, u32 id) {
  Drive& drive = timed.drives[id];
  const u32 run = timed.state.motions[id].run;
  f64 leeway = 0;
  u32 number = drive.uncleared;
  for (; number != drive.end_leg; ++number) {
    const Leg& leg = leg_of(timed, id, number);
    if (leg.kind != LEG_MOVE) continue;
    const Visits& visits = visits_of(timed, run, leg.place);
    if (visits.over == leg.ticket) continue;
    if (visits.over + 1 == leg.ticket && visits.leaving == leg.way + 1u) {
      leeway = larger(leg.length - timed.pitch + visits.progress, 0.0);
    }
    break;
  }
  drive.uncleared = number, drive.leeway = leeway;
}

struct NoEffects {
  SF_FN void leave(u32, u32, f64, bool) const {}
  SF_FN void enter(u32) const {}
  SF_FN void serve(const Leg&, f64) const {}
};

SF_FN void sample_pose(const Sample& args, u32 id) {
  Drive drive = args.timed.drives[id];
  Driver<NoEffects>{args.timed, id, drive, {}, args.after}.run();
  args.poses[args.first_pose + id] = pose_of(args.timed, id, drive);
}

// Its bins are exact up to 2^(LEAD_BIN_BITS + 1) ms, and from there keep their share of the value.
SF_FN u32 lead_bin(u64 time) {
  u32 doublings = 0;
  for (; time >> (LEAD_BIN_BITS + 1) != 0; time >>= 1) ++doublings;
  return smaller((doublings << LEAD_BIN_BITS) + u32(time), LEAD_BINS - 1);
}

struct RealEffects {
  const DriveOn& args;
  u32 id, run;

  SF_FN u32* cell_counts(u32 place) const {
    const FleetGrid& grid = args.timed.grid;
    return args.tallies.cells + (u64(run) * grid.count + cell_of(grid, place)) * 2;
  }

  SF_FN void count_at_station(const Leg& leg, u32 counter) const {
    if (leg.place >= args.tallies.station_count) return;
    const u64 station = u64(run) * args.tallies.station_count + leg.place;
    atomic_add(args.tallies.stations + station * 2 + counter, 1u);
  }

  SF_FN void leave(u32 place, u32 way, f64 progress, bool has_left) const {
    Visits& visits = visits_of(args.timed, run, place);
    visits.leaving = has_left ? 0 : way + 1, visits.progress = progress;
    visits.over += has_left;
  }

  SF_FN void enter(u32 place) const { atomic_add(cell_counts(place), 1u); }

  SF_FN void serve(const Leg& leg, f64 seconds_into_tick) const {
    const Timed& timed = args.timed;
    const u64 time = *timed.now - timed.step_time + timed.step_time * args.tick / TICKS +
                     u64(product(seconds_into_tick, 1000) + 0.5);
    count_at_station(leg, 0);
    if (leg.event != EVENT_NONE) log_event(timed, {time, leg.event, leg.ticket, {id, 0}});
    if (leg.event != EVENT_FINISHED) return;
    count_task(timed.state, args.tallies, run, leg.age);
    Ledger& ledger = timed.ledgers[run];
    atomic_add(&ledger.lead_time_sum, time - leg.released);
    if (time > leg.due) atomic_add(&ledger.late, u64(1));
    atomic_add(args.lead_times + (u64(run) * LEAD_BINS + lead_bin(time - leg.released)), 1u);
  }
};

SF_FN void drive_on(const DriveOn& args, u32 id) {
  const Timed& timed = args.timed;
  Drive& drive = timed.drives[id];
  Motion& motion = timed.state.motions[id];
  const RealEffects effects{args, id, motion.run};
  Driver<RealEffects> driver{timed, id, drive, effects, timed.step_time / (1000.0 * TICKS)};
  driver.run();

  drive.battery -= product(driver.worked, timed.limits[drive.kind].drain);
  if (drive.battery < 0) {
    if (!drive.is_flat) atomic_add(&timed.ledgers[motion.run].flat_batteries, u64(1));
    drive.battery = 0, drive.is_flat = 1;
  }
  const Pose pose = pose_of(timed, id, drive);
  const f32 reached[3] = {f32(pose.x), f32(pose.y), f32(pose.heading)};
  for (u32 axis = 0; axis < 3; ++axis) {
    if (args.tick == 0) drive.trail[0][axis] = drive.trail[TICKS][axis];
    drive.trail[args.tick + 1][axis] = reached[axis];
  }
  if (args.tick + 1 < TICKS) return;

  drive.backlog = backlog_of(timed, id, drive);
  motion.activity = drive.activity;
  ++args.tallies.activity[u64(drive.activity) * timed.state.count + id];
  if (drive.activity == WAITING) atomic_add(effects.cell_counts(drive.place) + 1, 1u);
  const Leg& leg = leg_of(timed, id, drive.first_leg);
  if (drive.first_leg != drive.end_leg && leg.kind == LEG_SERVICE) effects.count_at_station(leg, 1);
}
