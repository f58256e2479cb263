// The line at a desk: first come, first served, with a place out of the way for each robot in it.
#pragma once

#include "fleet/work/duties.cuh"

// One thread has a desk, its line and the robots in it to itself.
struct Clerk {
  const Works& works;
  const Desk& desk;
  Line& line;
  u32* holders;

  // The free bay that is nearest to where the robot was headed, or else to the robot.
  SF_FN u32 free_bay(const Agent& agent) const {
    const bool has_aim = agent.duty.stage == STAGE_JOINING && agent.duty.purpose == FOR_ORDER;
    const u32 aim = has_aim ? agent.job.goal_place : agent.motion.place;
    u32 best = NO_BERTH, least = ~0u;
    for (u32 bay = desk.bays.first; bay < desk.bays.first + desk.bays.count; ++bay) {
      const u32 place = works.tasks.goals[bay].place;
      if (holders[bay] != 0 || is_closed(flags_of(works.timed.grid, place))) continue;
      if (manhattan(place, aim) < least) least = manhattan(place, aim), best = bay;
    }
    return best;
  }

  SF_FN void leave_spot(Duty& duty) {
    if (duty.spot != 0) line.spots &= ~(1u << (duty.spot - 1));
    duty.spot = 0;
  }

  // A parking place is not a desk's, so giving one up here touches nothing of another thread's.
  SF_FN bool call(Agent& agent) {
    const u32 bay =
        line.held_bays < desk.bays.count && !agent.drive.is_broken ? free_bay(agent) : NO_BERTH;
    if (bay == NO_BERTH) return false;
    if (distance_between(works, agent.motion.place, agent.goal_for(bay)) == NO_DISTANCE)
      return false;
    leave_spot(agent.duty);
    agent.give_up(agent.duty.berth);
    holders[bay] = agent.id + 1, ++line.held_bays;
    agent.duty.stage = STAGE_CALLED, agent.duty.berth = bay;
    agent.drive.is_resting = agent.drive.is_idle = 0;
    agent.head_for(bay);
    return true;
  }

  // The first in line moves up to the nearest place. The others keep theirs.
  SF_FN void place(Agent& agent, bool is_first) {
    Duty& duty = agent.duty;
    const u32 free = trailing_zeros(~u64(line.spots));
    if (free < desk.spots.count && (duty.spot == 0 || (is_first && free + 1 < duty.spot))) {
      leave_spot(duty);
      duty.spot = free + 1, line.spots |= 1u << free;
    }
    if (duty.stage == STAGE_JOINING) agent.give_up(duty.berth);
    duty.stage = STAGE_IN_LINE;
    agent.head_for(duty.spot ? desk.spots.first + duty.spot - 1 : NO_BERTH);
  }

  // Joiners go to the end of the line by their numbers, so the order in which they came does not
  // show.
  SF_FN void line_up_joiners() {
    u32* end = &line.first;
    while (*end != 0) end = &works.duties[*end - 1].next_in_line;
    while (const u32 joiner = line.joiners) {
      u32* before = end;
      while (*before != 0 && *before < joiner) before = &works.duties[*before - 1].next_in_line;
      u32& next = works.duties[joiner - 1].next_in_line;
      line.joiners = next, next = *before, *before = joiner;
    }
  }

  SF_FN void serve() {
    line_up_joiners();
    line.length = 0;
    for (u32* link = &line.first; *link != 0;) {
      Agent agent(works, *link - 1);
      const bool is_called = call(agent);
      if (is_called || agent.duty.purpose == FOR_TOP_UP) {
        if (!is_called) agent.duty.stage = STAGE_IDLE;
        *link = agent.duty.next_in_line;
      } else {
        place(agent, line.length++ == 0);
        link = &agent.duty.next_in_line;
      }
    }
  }
};

SF_FN void attend_desk(const Works& works, u32 index) {
  Line& line = works.lines[index];
  const Desk& desk = works.desks[index % works.rule.desk_count];
  // With nobody new and no bay free, only the nearest place can have come free.
  const bool is_settled =
      line.held_bays >= desk.bays.count && (line.spots & 1 || desk.spots.count == 0);
  u32* holders = works.holders + u64(index / works.rule.desk_count) * works.rule.berth_count;
  if (line.joiners != 0 || (line.first != 0 && !is_settled))
    Clerk{works, desk, line, holders}.serve();
  line.is_full = line.held_bays >= desk.bays.count;
}
