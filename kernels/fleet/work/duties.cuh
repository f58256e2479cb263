// What all of dispatch needs: a robot's stops, its goal, and the berths that it holds.
#pragma once

#include "abi/fleet_work.h"
#include "common/random.cuh"
#include "fleet/timed/events.cuh"
#include "fleet/work/distances.cuh"

// In cells: how far before its place in the queue a robot joins the line.
constexpr u32 JOINING_REACH = 3;

// Streams of random numbers that must not depend on each other.
enum Stream : u64 { STATIONS = 1, BAYS, SERVICES, ARRIVALS, CHOICES };

SF_FN u64 draw(const Run& run, Stream stream, u64 subject, u64 counter) {
  return random_bits(random_bits(random_bits(run.seed, stream), subject), counter);
}

SF_FN u32 station_of(u32 stop) { return stop >> STOP_BITS; }
SF_FN u32 action_of(u32 stop) { return stop & 3; }

SF_FN u32 generated_stop_count(const WorkRule& rule) { return rule.loads_return ? 3 : 2; }

// A generated order's stations follow from `subject`, which names it within its run.
SF_FN u32 stop_of(const Works& works, const Run& run, u64 subject, u32 district, u32 index) {
  if (works.rule.demand == DEMAND_LISTED) return works.stops[works.first_stops[subject] + index];
  const Span32 stations = works.tasks.lists[2 * district + index % 2];
  const u32 drawn = u32(draw(run, STATIONS, subject, index % 2) >> 33);
  u32 low = stations.first, high = stations.first + stations.count - 1;
  while (low < high) {
    const u32 middle = (low + high) / 2;
    if (drawn < works.thresholds[middle]) {
      high = middle;
    } else {
      low = middle + 1;
    }
  }
  return works.tasks.items[low] << STOP_BITS | index | (index == STOP_DROP ? STOP_FINISHES : 0);
}

// One robot, as dispatch sees it.
struct Agent {
  const Works& works;
  u32 id;
  Duty& duty;
  Job& job;
  Motion& motion;
  Drive& drive;
  const Run& run;

  SF_FN Agent(const Works& works, u32 id)
      : works(works),
        id(id),
        duty(works.duties[id]),
        job(works.timed.state.jobs[id]),
        motion(works.timed.state.motions[id]),
        drive(works.timed.drives[id]),
        run(works.timed.state.runs[motion.run]) {}

  SF_FN u32 number() const { return id - run.first_robot; }
  SF_FN u32 step() const { return *works.timed.state.clock; }
  SF_FN const Limits& limits() const { return works.timed.limits[drive.kind]; }
  SF_FN u32 district() const {
    return works.tasks.districts[cell_of(works.timed.grid, motion.place)];
  }
  SF_FN Line& line(u32 desk) const {
    return works.lines[u64(motion.run) * works.rule.desk_count + desk];
  }
  SF_FN u64 berth_index(u32 berth) const {
    return u64(motion.run) * works.rule.berth_count + berth;
  }

  SF_FN bool is_endless() const { return works.rule.demand == DEMAND_ENDLESS; }
  SF_FN u64 subject(const Consignment& order) const {
    return is_endless() ? u64(number()) << 32 | job.order.number : order.number;
  }
  SF_FN u32 stop(const Consignment& order, u32 index) const {
    return stop_of(works, run, subject(order), is_endless() ? district() : 0, index);
  }

  SF_FN u32 goal_for(u32 berth) const {
    return berth == NO_BERTH ? NO_GOAL : berth + job.is_loaded * works.rule.loaded_goals;
  }

  SF_FN void head_for(u32 berth) {
    const u32 goal = goal_for(berth);
    if (goal == job.goal) return;
    job.goal = goal, job.goal_place = goal == NO_GOAL ? NO_GOAL : works.tasks.goals[goal].place;
    job.goal_since = step(), job.served = 0;
  }

  SF_FN void give_up(u32& berth) {
    if (berth == NO_BERTH) return;
    works.holders[berth_index(berth)] = 0;
    const u32 desk = works.berth_desks[berth];
    if (desk != NO_STATION) atomic_add(&line(desk).held_bays, ~0u);
    berth = NO_BERTH;
  }

  SF_FN void go_idle() {
    duty.stage = STAGE_IDLE, duty.idle_since = step(), job.age = job.errand = 0;
    job.is_loaded = 0;
    head_for(NO_BERTH);
  }

  // Sets off for the order's present stop.
  SF_FN void set_off() {
    const u32 next = stop(duty.order, duty.stop);
    const u32 before = duty.stop ? action_of(stop(duty.order, duty.stop - 1)) : STOP_RETURN;
    job.is_loaded = before == STOP_PICK || (before == STOP_DROP && action_of(next) != STOP_PICK);
    duty.purpose = FOR_ORDER, duty.desk = station_of(next), job.errand = u16(duty.stop);
    if (action_of(next) == STOP_RETURN && duty.home_bay != NO_BERTH) {
      duty.stage = STAGE_CALLED, duty.berth = duty.home_bay, duty.home_bay = NO_BERTH;
      return head_for(duty.berth);
    }
    const Span32 bays = works.desks[duty.desk].bays;
    duty.stage = STAGE_TRAVELLING;
    head_for(bays.first +
             random_below(draw(run, BAYS, subject(duty.order), duty.stop), bays.count));
  }

  SF_FN void take(const Consignment& order) {
    give_up(duty.berth);
    duty.order = order, duty.stop = 0, duty.seeks_order = 0, job.age = 0;
    log_event(works.timed, {*works.timed.now, EVENT_ASSIGNED, order.number, {id, 0}});
    set_off();
  }

  SF_FN void join(u32 desk) {
    duty.stage = STAGE_JOINING, duty.desk = desk, duty.seeks_order = 0;
    duty.next_in_line = atomic_exchange(&line(desk).joiners, id + 1);
  }
};
