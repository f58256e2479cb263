//! `--task-log`: a row for each order that was released, written when it is finished.

use std::collections::{BTreeMap, HashMap};
use std::path::Path;

use anyhow::Result;
use swarmfloor_fleet::engine::Engine;
use swarmfloor_fleet::site::Site;
use swarmfloor_kernels::abi::fleet_timed::{
    EVENT_ASSIGNED, EVENT_FINISHED, EVENT_PICKED, EVENT_RELEASED,
};

use super::Sheet;

pub(super) struct TaskLog {
    sheet: Sheet,
    /// The unfinished orders that anything has happened to.
    open: BTreeMap<u32, Entry>,
    /// For each listed order, whether it has its row.
    is_written: Vec<bool>,
    /// When each robot last finished an order.
    free_since: HashMap<u32, u64>,
}

/// Times are in milliseconds.
#[derive(Default)]
struct Entry {
    robot: Option<u32>,
    /// Of a generated order.
    stations: [u32; 2],
    released: u64,
    assigned: Option<u64>,
    picked: Option<u64>,
    finished: Option<u64>,
}

impl TaskLog {
    pub(super) fn create(path: &Path) -> Result<Self> {
        Ok(Self {
            sheet: Sheet::create(
                path,
                "order,robot,from,to,released,assigned,picked,finished",
            )?,
            open: BTreeMap::new(),
            is_written: Vec::new(),
            free_since: HashMap::new(),
        })
    }

    pub(super) fn note(&mut self, engine: &Engine) -> Result<()> {
        for event in engine.take_events()? {
            let (entry, robot) = (self.open.entry(event.order).or_default(), event.subjects[0]);
            match event.kind {
                EVENT_RELEASED => (entry.released, entry.stations) = (event.time, event.subjects),
                EVENT_ASSIGNED => (entry.robot, entry.assigned) = (Some(robot), Some(event.time)),
                EVENT_PICKED => entry.picked = Some(event.time),
                EVENT_FINISHED => {
                    entry.finished = Some(event.time);
                    self.write(engine.world().site(), event.order)?;
                }
                _ => {}
            }
        }
        Ok(())
    }

    fn write(&mut self, site: &Site, number: u32) -> Result<()> {
        let mut entry = self.open.remove(&number).unwrap_or_default();
        if let Some(robot) = entry.robot {
            // An order is given out a moment early, so that its robot need not stand and wait for one.
            let free_since = self.free_since.entry(robot).or_default();
            entry.assigned = entry.assigned.max(Some(*free_since));
            *free_since = entry.finished.unwrap_or(*free_since);
        }
        let station = |station: u32| site.floor.stations[station as usize].name.as_str();
        let (name, [from, to]) = match site
            .workplace
            .as_ref()
            .and_then(|workplace| Some((workplace, workplace.orders.as_ref()?)))
        {
            Some((workplace, list)) => {
                let (number, lines) = (number as usize, list.lines(number as usize));
                self.is_written.resize(list.len(), false);
                (self.is_written[number], entry.released) = (true, list.orders[number].released);
                let named = lines
                    .iter()
                    .rev()
                    .find_map(|line| line.to())
                    .map(|to| list.places[to].name.as_str());
                (
                    list.name(number),
                    [
                        &*list.places[lines[0].from()].name,
                        named.unwrap_or_else(|| station(workplace.last_drop_off(number))),
                    ],
                )
            }
            None => (
                (u64::from(number) + 1).to_string().into(),
                entry.stations.map(station),
            ),
        };
        let [name, from, to] = [Sheet::cell(&name)?, Sheet::cell(from)?, Sheet::cell(to)?];
        let times = [
            Some(entry.released),
            entry.assigned,
            entry.picked,
            entry.finished,
        ];
        let times = times
            .map(|time| time.map_or(String::new(), |time| (time as f64 / 1000.0).to_string()))
            .join(",");
        let robot = entry.robot.map_or(String::new(), |robot| robot.to_string());
        self.sheet
            .draft
            .add(|out| Ok(writeln!(out, "{name},{robot},{from},{to},{times}")?))
    }

    /// Adds the orders that are in hand or waiting.
    pub(super) fn close(mut self, engine: &Engine) -> Result<Sheet> {
        let site = engine.world().site();
        while let Some(&number) = self.open.keys().next() {
            self.write(site, number)?;
        }
        if site
            .workplace
            .as_ref()
            .is_some_and(|workplace| workplace.orders.is_some())
        {
            for number in 0..engine.order_counts()?[0].released as u32 {
                if self.is_written.get(number as usize) != Some(&true) {
                    self.write(site, number)?;
                }
            }
        }
        Ok(self.sheet)
    }
}
