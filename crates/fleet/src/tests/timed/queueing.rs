//! Stations, orders and batteries against queueing theory.

use swarmfloor_compute::testing::cpu;
use swarmfloor_kernels::abi::fleet::CHARGING;
use swarmfloor_kernels::abi::fleet_timed::{EVENT_ASSIGNED, EVENT_RELEASED};
use swarmfloor_map::Spread;

use super::*;

fn mean(values: impl IntoIterator<Item = f64>) -> f64 {
    let (sum, count) = values
        .into_iter()
        .fold((0.0, 0.0), |(sum, count), value| (sum + value, count + 1.0));
    sum / count
}

/// For the first orders: the seconds at which one thing happened to each.
fn by_order(events: &[Event], kind: u32, orders: usize) -> Vec<f64> {
    let mut events = events.to_vec();
    events.sort_by_key(|event| event.order);
    times_of(&events, kind)[..orders].to_vec()
}

#[test]
fn a_busy_station_serves_its_capacity() {
    for capacity in 1..=3 {
        let mut floor = furnished(HALL);
        floor.stations[1].service.capacity = Some(capacity);
        let settings = [("pick_up_time", "0"), ("drop_off_time", "100")];
        let mut engine = working(&cpu(), &floor, &fleet_of(nimble()), 10, &settings);
        let each = period(&mut engine, 20_000.0) * f64::from(capacity);
        // The next robot needs some seconds to drive in, round those that are being served.
        let changeover = 5.0 * f64::from(capacity);
        assert!(
            (99.5..100.0 + changeover).contains(&each),
            "{capacity}: {each}"
        );
    }
}

#[test]
fn orders_wait_for_robots_as_erlang_c_and_little_say() {
    let (robots, orders, rate) = (3, 4000, 1.0 / 50.0);
    let mut floor = furnished(HALL);
    floor.stations[1].service.spread = Spread::Exponential;
    let settings = [
        ("pick_up_time", "0"),
        ("drop_off_time", "90"),
        ("order_rate", "72"),
        ("dispatch", "round_robin"),
    ];
    let mut engine = working(&cpu(), &floor, &fleet_of(nimble()), robots, &settings);
    let (mut events, mut backlogs) = (Vec::new(), Vec::new());
    while engine.seconds().unwrap() < 1.1 * orders as f64 / rate {
        let next = engine.seconds().unwrap() + 60.0;
        events.extend(events_until(&mut engine, next));
        let counts = engine.order_counts().unwrap()[0];
        backlogs.push((counts.released - counts.finished) as f64);
    }
    let [released, assigned, finished] = [EVENT_RELEASED, EVENT_ASSIGNED, EVENT_FINISHED]
        .map(|kind| by_order(&events, kind, orders));
    let between = |from: &[f64], to: &[f64]| -> Vec<f64> {
        from.iter().zip(to).map(|(from, to)| to - from).collect()
    };
    assert_within(0.04, orders as f64 / released[orders - 1], rate);
    let (rate, jobs) = (
        orders as f64 / released[orders - 1],
        between(&assigned, &finished),
    );
    let job = mean(jobs.clone());
    assert!((90.0..120.0).contains(&job), "{job}");

    let (load, servers) = (rate * job, f64::from(robots));
    let blocking = (1..=robots).fold(1.0, |erlang_b, k| {
        load * erlang_b / (f64::from(k) + load * erlang_b)
    });
    let erlang_c = servers * blocking / (servers - load * (1.0 - blocking));
    let waits = between(&released, &assigned);
    // Waits come in long spells, so 4,000 orders give this share only to about 5%.
    assert_within(
        0.15,
        mean(waits.iter().map(|&wait| f64::from(wait > 1.5))),
        erlang_c,
    );
    // Driving makes a job less variable than an exponential one (Allen and Cunneen).
    let variability = mean(jobs.iter().map(|time| (time / job).powi(2))) / 2.0;
    assert_within(
        0.2,
        mean(waits),
        variability * erlang_c * job / (servers - load),
    );

    let counts = engine.order_counts().unwrap()[0];
    let lead_time = counts.lead_time_sum as f64 / 1000.0 / counts.finished as f64;
    assert_within(
        0.01,
        mean(backlogs),
        counts.finished as f64 / engine.seconds().unwrap() * lead_time,
    );
    let released = by_order(&events, EVENT_RELEASED, counts.released as usize);
    let finishes = events.iter().filter(|event| event.kind == EVENT_FINISHED);
    let mut lead_times: Vec<_> = finishes
        .map(|event| event.time as f64 / 1000.0 - released[event.order as usize])
        .collect();
    lead_times.sort_by(f64::total_cmp);
    assert_within(
        0.002,
        engine.lead_times().unwrap()[0].quantile(0.95).unwrap(),
        lead_times[(lead_times.len() * 95).div_ceil(100) - 1],
    );
}

#[test]
fn a_fleet_that_shares_one_station_agrees_with_mean_value_analysis() {
    let mut floor = furnished(HALL);
    floor.stations[1].service.capacity = Some(1);
    floor.stations[1].service.spread = Spread::Exponential;
    let settings = [("pick_up_time", "200"), ("drop_off_time", "80")];
    let (away, service, mut queue) = (200.0 + 6.0, 80.0 + 3.0, 0.0);
    for robots in 1..=5 {
        let stay = service * (1.0 + queue);
        let throughput = f64::from(robots) / (away + stay);
        queue = throughput * stay;
        if robots % 2 == 1 {
            let mut engine = working(&cpu(), &floor, &fleet_of(nimble()), robots, &settings);
            assert_within(0.06, period(&mut engine, 100_000.0), throughput.recip());
        }
    }
}

#[test]
fn a_robot_charges_for_its_share_of_the_duty_cycle() {
    let floor = furnished(&["P.....D", ".......", "...C..."]);
    for [run_time, charge_time] in [[3000.0, 1000.0], [2000.0, 250.0]] {
        let robot = RobotType {
            run_time: Some(run_time),
            charge_time: Some(charge_time),
            ..nimble()
        };
        let mut engine = working(&cpu(), &floor, &fleet_of(robot), 1, &[]);
        events_until(&mut engine, 40_000.0);
        let steps = engine.tallies().activity_sums().unwrap();
        assert_within(
            0.06,
            steps[CHARGING as usize] as f64 / f64::from(engine.steps()),
            charge_time / (run_time + charge_time),
        );
        assert_eq!(engine.order_counts().unwrap()[0].flat_batteries, 0);
    }
}

#[test]
fn generated_orders_follow_the_profile_and_the_weights() {
    let mut floor = furnished(&["A..B", "....", "P..D"]);
    for (station, weight) in floor.stations.iter_mut().zip([1.0, 1.0, 3.0, 0.0]) {
        station.service.weight = Some(weight);
    }
    let operations = Operations {
        profile: vec![1.0, 0.0, 3.0],
        ..fleet_of(nimble())
    };
    let mut engine = working(&cpu(), &floor, &operations, 1, &[("order_rate", "4000")]);
    let mut events = events_until(&mut engine, 3.0 * 3600.0);
    events.retain(|event| event.kind == EVENT_RELEASED);
    let count =
        |test: &dyn Fn(&Event) -> bool| events.iter().filter(|event| test(event)).count() as f64;
    let hours = [0, 1, 2].map(|hour| count(&|event| event.time / 3_600_000 == hour));
    assert_within(0.05, hours[0], 3000.0);
    assert_within(0.05, hours[2], 9000.0);
    let from = [0, 2, 3].map(|station| count(&|event| event.subjects[0] == station));
    assert_within(0.07, from[1], 3.0 * from[0]);
    assert_eq!([hours[1], from[2]], [0.0; 2]);
}

#[test]
fn urgent_orders_go_first_and_late_ones_are_counted() {
    let table =
        "order,time,from,to,priority,due\na,0,P,D,1,\nb,0,P,D,1,500\nc,0,P,D,5,\nd,0,P,D,1,10\n";
    let operations = Operations {
        orders: orders(table),
        ..fleet_of(nimble())
    };
    let mut engine = working(&cpu(), &furnished(HALL), &operations, 1, &[]);
    let events = events_until(&mut engine, 400.0);
    let finished: Vec<_> = events
        .iter()
        .filter(|event| event.kind == EVENT_FINISHED)
        .map(|event| {
            operations
                .orders
                .as_ref()
                .unwrap()
                .name(event.order as usize)
        })
        .collect();
    assert_eq!(finished, ["c", "d", "b", "a"]);
    assert_eq!(engine.order_counts().unwrap()[0].late, 1);
}

#[test]
fn orders_for_a_closed_station_hold_up_no_others_and_count_as_late() {
    let rows: String = (0..200)
        .map(|row| {
            format!(
                "{},P,{},{}\n",
                row * 30,
                ["D", "A"][usize::from(row % 4 == 0)],
                row * 30 + 100
            )
        })
        .collect();
    let closure = crate::operations::Closure {
        area: Vec::new(),
        level: None,
        station: Some("A".to_owned()),
        from: 0.0,
        to: None,
    };
    let operations = Operations {
        orders: orders(&format!("time,from,to,due\n{rows}")),
        closures: vec![closure],
        ..fleet_of(nimble())
    };
    let mut engine = working(
        &cpu(),
        &furnished(&["P....D", "......", ".....A"]),
        &operations,
        2,
        &[],
    );
    assert_eq!(
        times_of(&events_until(&mut engine, 6200.0), EVENT_FINISHED).len(),
        150
    );
    let open = engine.open_orders().unwrap().remove(0);
    assert_eq!(open.overdue, 50);
    // The tenth oldest of 200 has waited since 40 × 30 s.
    assert_within(0.003, open.lead_time_p95.unwrap(), 6200.0 - 1200.0);
}

#[test]
fn an_order_beyond_any_battery_sends_no_robot_to_charge() {
    let floor = furnished(&[&format!("PD.C{}A", ".".repeat(200)), &".".repeat(205)]);
    let robot = RobotType {
        run_time: Some(180.0),
        charge_time: Some(100.0),
        ..nimble()
    };
    let operations = Operations {
        orders: orders("from,to\nA,D\n"),
        ..fleet_of(robot)
    };
    let mut engine = working(&cpu(), &floor, &operations, 1, &[]);
    events_until(&mut engine, 1000.0);
    engine.tallies().clear().unwrap();
    events_until(&mut engine, 2000.0);
    assert_eq!(
        engine.tallies().activity_sums().unwrap()[CHARGING as usize],
        0
    );
    assert!(engine.order_counts().unwrap()[0].is_beyond_range);
}
