// Demand: releasing orders, and offering the first of each priority to dispatch. The orders behind
// those are only counted, so a backlog takes no memory.
#pragma once

#include "fleet/work/range.cuh"

constexpr f64 SECONDS_PER_HOUR = 3600;

SF_FN u64 milliseconds(f64 seconds) { return u64(ceil(product(seconds, 1000))); }

// A Poisson process whose rate changes by the hour, by inversion (Çinlar 1975).
SF_FN Arrival next_arrival(const Works& works, const Run& run, Arrival last) {
  f64 due = works.quantiles[random_below(draw(run, ARRIVALS, last.count, 0), QUANTILES)];
  for (u64 hour = u64(last.time / SECONDS_PER_HOUR);; ++hour) {
    const f64 rate = works.rates[hour % works.rule.hours],
              end = product(f64(hour + 1), SECONDS_PER_HOUR);
    const f64 expected = product(rate, end - last.time);
    if (expected > due) return {last.time + due / rate, last.count + 1};
    due -= expected, last.time = end;
  }
}

SF_FN Offer* window_of(const Works& works, u32 run, u32 priority) {
  return works.offers + (u64(run) * works.rule.priorities + priority) * WINDOW;
}

struct OrderBook {
  const Works& works;
  const Run& run;
  Backlog& backlog;
  Ledger& ledger;

  SF_FN void release_generated() {
    if (backlog.unreleased.count == 0) {
      backlog.unoffered = backlog.unreleased = next_arrival(works, run, {});
    }
    for (u32 count = 0; count < MAX_RELEASES; ++count) {
      const u64 time = milliseconds(backlog.unreleased.time);
      if (time > *works.timed.now) break;
      const u32 number = u32(ledger.released++);
      const auto station = [&](u32 index) {
        return station_of(stop_of(works, run, number, 0, index));
      };
      if (works.timed.event_room != 0)
        log_event(works.timed, {time, EVENT_RELEASED, number, {station(0), station(1)}});
      backlog.unreleased = next_arrival(works, run, backlog.unreleased);
    }
  }

  SF_FN void release_listed(u32 priority) {
    const Span32 own = works.priorities[priority];
    const auto is_due = [&](u32 index) {
      return works.listed[own.first + index].released <= *works.timed.now;
    };
    u32 low = backlog.released[priority], high = own.count;
    if (low == high || !is_due(low)) return;
    while (low < high) {
      const u32 middle = low + (high - low) / 2;
      if (is_due(middle)) {
        low = middle + 1;
      } else {
        high = middle;
      }
    }
    ledger.released += low - backlog.released[priority], backlog.released[priority] = low;
  }

  // With no stops if none waits.
  SF_FN Consignment next_waiting(u32 priority) {
    if (works.rule.demand == DEMAND_LISTED) {
      if (backlog.offered[priority] == backlog.released[priority]) return {};
      return works.listed[works.priorities[priority].first + backlog.offered[priority]++];
    }
    const Arrival arrival = backlog.unoffered;
    if (arrival.count == backlog.unreleased.count) return {};
    backlog.unoffered = next_arrival(works, run, arrival);
    const u64 time = milliseconds(arrival.time);
    return {time, smaller(time + works.rule.allowance, NEVER), u32(arrival.count - 1),
            generated_stop_count(works.rule)};
  }

  // A window is kept in order of due times, and then of release.
  SF_FN void refill(Offer* window, u32 priority) {
    u32 count = 0;
    for (u32 index = 0; index < backlog.offers[priority]; ++index) {
      if (window[index].order.stop_count == 0) continue;
      if (count++ != index) window[count - 1] = window[index];
    }
    while (count < WINDOW) {
      Offer offer{next_waiting(priority)};
      if (offer.order.stop_count == 0) break;
      offer.since = *works.timed.state.clock;
      measure_order(works, offer,
                    [&](u32 index) { return stop_of(works, run, offer.order.number, 0, index); });
      u32 slot = count++;
      for (; slot > 0 && window[slot - 1].order.due > offer.order.due; --slot)
        window[slot] = window[slot - 1];
      window[slot] = offer;
    }
    backlog.offers[priority] = count;
  }
};

SF_FN void release_orders(const Works& works, u32 run) {
  OrderBook book{works, works.timed.state.runs[run], works.backlogs[run], works.timed.ledgers[run]};
  if (works.rule.demand == DEMAND_POISSON) book.release_generated();
  for (u32 priority = 0; priority < works.rule.priorities; ++priority) {
    if (works.rule.demand == DEMAND_LISTED) book.release_listed(priority);
    book.refill(window_of(works, run, priority), priority);
  }
}
