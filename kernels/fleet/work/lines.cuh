// The line at a desk: first come, first served, with a place out of the way for each robot in it.
#pragma once

#include "fleet/work/duties.cuh"

// Joiners go to the end of the line by their numbers, so the order in which they came does not
// show.
template <class Links>
SF_FN void line_up_joiners(Line& line, Links next_of) {
  u32* end = &line.first;
  while (*end != 0) end = &next_of(*end);
  while (const u32 joiner = line.joiners) {
    u32* before = end;
    while (*before != 0 && *before < joiner) before = &next_of(*before);
    u32& next = next_of(joiner);
    line.joiners = next, next = *before, *before = joiner;
  }
}

SF_FN void leave_spot(Line& line, u32& spot) {
  if (spot != 0) line.spots &= ~(1u << (spot - 1));
  spot = 0;
}

// The first in line moves up to the nearest place. The others keep theirs.
SF_FN void take_spot(Line& line, u32& spot, u32 spots, bool is_first) {
  const u32 free = trailing_zeros(~u64(line.spots));
  if (free < spots && (spot == 0 || (is_first && free + 1 < spot))) {
    leave_spot(line, spot);
    spot = free + 1, line.spots |= 1u << free;
  }
}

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
      const u32 distance = rough_distance(works, place, aim);
      if (distance < least) least = distance, best = bay;
    }
    return best;
  }

  // A parking place is not a desk's, so giving one up here touches nothing of another thread's.
  SF_FN bool call(Agent& agent) {
    const u32 bay =
        line.held_bays < desk.bays.count && !agent.drive.is_broken ? free_bay(agent) : NO_BERTH;
    if (bay == NO_BERTH) return false;
    if (distance_between(works, agent.motion.place, agent.goal_for(bay)) == NO_DISTANCE)
      return false;
    leave_spot(line, agent.duty.spot);
    agent.give_up(agent.duty.berth);
    holders[bay] = agent.id + 1, ++line.held_bays;
    agent.duty.stage = STAGE_CALLED, agent.duty.berth = bay;
    agent.drive.is_resting = agent.drive.is_idle = 0;
    agent.head_for(bay);
    return true;
  }

  SF_FN void place(Agent& agent, bool is_first) {
    Duty& duty = agent.duty;
    take_spot(line, duty.spot, desk.spots.count, is_first);
    if (duty.stage == STAGE_JOINING) agent.give_up(duty.berth);
    duty.stage = STAGE_IN_LINE;
    agent.head_for(duty.spot ? desk.spots.first + duty.spot - 1 : NO_BERTH);
  }

  SF_FN void serve() {
    line_up_joiners(line, [&](u32 robot) -> u32& { return works.duties[robot - 1].next_in_line; });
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
