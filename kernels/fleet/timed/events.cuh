// The log of what happens to orders. The host sorts it, so the order of its entries does not show.
#pragma once

#include "abi/fleet_timed.h"
#include "fleet/jobs.cuh"

SF_FN void log_event(const Timed& timed, const Event& event) {
  if (timed.event_room == 0) return;
  const u32 index = atomic_add(timed.event_count, 1u);
  if (index < timed.event_room) timed.events[index] = event;
}
