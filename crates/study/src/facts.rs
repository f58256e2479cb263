//! A layout in words, for the report to say what it assumes and how layouts differ.

use swarmfloor_base::duration::in_words;
use swarmfloor_fleet::lifts::Hoistway;
use swarmfloor_fleet::operations::Closure;
use swarmfloor_fleet::params::{BREAKDOWN_EVERY, CLOSURES, LOADS_RETURN, ORDER_RATE, REPAIR_TIME};
use swarmfloor_fleet::robots::RobotType;
use swarmfloor_fleet::site::Site;
use swarmfloor_map::{Service, Spread, StationKind};
use swarmfloor_sim::Setup;

use crate::wording::{counted, figure};

/// Of a longer list, only so many are spelt out.
const MAX_LISTED: usize = 6;

/// Each under a heading. Those that a layout has nothing of are left out.
pub(crate) fn of(setup: &Setup, site: &Site) -> Vec<(String, String)> {
    let (floor, params) = (&site.floor, &setup.params);
    let [width, height] = floor.size().map(figure);
    let of_kind = |kind: StationKind| {
        let own = floor
            .stations
            .iter()
            .zip(&site.stations)
            .filter(|(station, _)| station.kind == kind);
        let (stations, bays) = (
            own.clone().count(),
            own.map(|(_, bays)| bays.count as usize).sum(),
        );
        (stations > 0).then(|| {
            format!(
                "{} with {}",
                counted(stations, &format!("{} station", kind.label())),
                counted(bays, "bay")
            )
        })
    };
    let services = floor
        .stations
        .iter()
        .filter_map(|station| Some(format!("{}: {}", station.name, service(station.service)?)));
    let is_timed = site.is_timed();
    let types = site.workplace.iter().flat_map(|workplace| &workplace.types);
    let closures = setup
        .operations
        .closures
        .iter()
        .filter(|_| is_timed && params.flag(&CLOSURES));
    let breakdowns = Some(params.number(&BREAKDOWN_EVERY)).filter(|&hours| is_timed && hours > 0.0);
    let levels = floor.levels();
    let facts = [
        (
            "Floor",
            format!(
                "{width} × {height} m, of which {} m² is free, with {}",
                figure(floor.free_area()),
                counted(
                    setup
                        .edits
                        .iter()
                        .filter(|edit| !edit.is_of_stations())
                        .count(),
                    "edit"
                )
            ),
        ),
        (
            "Stations",
            listed(StationKind::EVERY.into_iter().filter_map(of_kind)),
        ),
        (
            "Levels",
            listed(
                levels
                    .iter()
                    .filter(|_| floor.has_levels())
                    .map(|level| level.name.clone()),
            ),
        ),
        ("Lifts", listed(site.lifts.hoistways.iter().map(lift))),
        ("Service", listed(services)),
        ("Robots", listed(types.map(robot))),
        ("Orders", orders(setup, site)),
        (
            "Loads",
            if is_timed && params.flag(&LOADS_RETURN) {
                "go back to where they came from"
            } else {
                ""
            }
            .to_owned(),
        ),
        (
            "Breakdowns",
            breakdowns.map_or(String::new(), |hours| {
                format!(
                    "each robot every {}, for {}, both on average",
                    in_words(hours * 3600.0),
                    in_words(params.number(&REPAIR_TIME))
                )
            }),
        ),
        ("Closures", listed(closures.map(closure))),
    ];
    facts
        .into_iter()
        .filter(|(_, text)| !text.is_empty())
        .map(|(heading, text)| (heading.to_owned(), text))
        .collect()
}

fn listed(items: impl Iterator<Item = String>) -> String {
    let mut items: Vec<_> = items.collect();
    if items.len() > MAX_LISTED {
        items[MAX_LISTED] = format!("and {} more", items.len() - MAX_LISTED);
        items.truncate(MAX_LISTED + 1);
    }
    items.join("; ")
}

fn lift(Hoistway { lift, capacity, .. }: &Hoistway) -> String {
    format!(
        "{}: {capacity} at once, doors {} s, {} s a level",
        lift.name,
        lift.door_time(),
        lift.travel_time()
    )
}

fn service(service: Service) -> Option<String> {
    let parts = [
        service
            .capacity
            .map(|capacity| format!("{capacity} at once")),
        service.time.map(in_words),
        match service.spread {
            Spread::Fixed => None,
            Spread::Exponential => Some("exponential".to_owned()),
            Spread::Lognormal(deviation) => Some(format!("lognormal ± {deviation} s")),
        },
        service.weight.map(|weight| format!("weight {weight}")),
    ];
    Some(parts.into_iter().flatten().collect::<Vec<_>>().join(", ")).filter(|text| !text.is_empty())
}

fn robot(robot: &RobotType) -> String {
    let RobotType {
        name,
        length,
        width,
        speed,
        acceleration,
        turn_rate,
        ..
    } = robot;
    let share = robot
        .count
        .map_or(String::new(), |count| format!(" ({count} parts)"));
    let loaded = robot
        .loaded_speed
        .map_or(String::new(), |speed| format!(" ({speed} loaded)"));
    let [low, high] = robot.charge_between();
    let battery = robot
        .run_time
        .zip(robot.charge_time)
        .map_or(String::new(), |(run, charge)| {
            format!(
                ", runs {} and charges in {}, from {low}% to {high}%",
                in_words(run),
                in_words(charge)
            )
        });
    format!(
        "{name}{share}, {length} × {width} m, {speed} m/s{loaded}, {acceleration} m/s², {turn_rate}°/s{battery}"
    )
}

fn orders(setup: &Setup, site: &Site) -> String {
    let (list, hours) = (
        site.workplace
            .as_ref()
            .and_then(|workplace| workplace.orders.as_ref()),
        setup.operations.profile.len(),
    );
    match list.zip(setup.order_file.as_ref()) {
        Some((list, file)) => {
            let span = in_words(list.orders[list.len() - 1].released as f64 / 1000.0);
            format!(
                "{} over {span}, from {}",
                counted(list.len(), "order"),
                file.path.file_name().unwrap_or_default().display()
            )
        }
        None if site.has_orders() => {
            let profile = if hours > 0 {
                format!(" on average over a profile of {}", counted(hours, "hour"))
            } else {
                String::new()
            };
            format!(
                "{} an hour{profile}, at random times",
                figure(setup.params.number(&ORDER_RATE))
            )
        }
        None => "there is always another task".to_owned(),
    }
}

fn closure(closure: &Closure) -> String {
    let until = closure.to.map_or("the end".to_owned(), in_words);
    format!(
        "{} from {} to {until}",
        closure.station.as_deref().unwrap_or("an area"),
        in_words(closure.from)
    )
}
