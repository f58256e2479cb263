//! From a table's rows to orders.

use std::collections::HashMap;
use std::hash::{BuildHasher, RandomState};
use std::ops::ControlFlow::Continue;

use anyhow::{Context, Result, ensure};
use csv::StringRecord;
use hashbrown::HashTable;
use swarmfloor_base::progress::Progress;

use crate::list::{NO_PLACE, NOT_DUE};
use crate::table::Table;
use crate::values::{self, Calendar, Kind, MonthComesFirst};
use crate::{
    DateOrder, Line, MAX_PRIORITIES, MAX_ROWS, Order, OrderFile, OrderList, Place, Urgent,
};

const MAX_LINES: u16 = 10_000;
const MAX_PLACES: usize = 1_000_000;
const MAX_NAME_BYTES: usize = 200;
const ROWS_PER_REPORT: u64 = 1 << 14;
/// In days: the numbers that a spreadsheet keeps for the dates from 1982 to 2064.
const SERIAL_DAYS: std::ops::Range<u64> = 30_000..60_000;

/// Where the columns are, in the order of `Columns::each_mut`.
type Found = [Option<usize>; 7];

struct Gathering<'a> {
    file: &'a OrderFile,
    separator: u8,
    calendar: Calendar,
    list: OrderList,
    /// The order of each line.
    owners: Vec<u32>,
    named: HashTable<u32>,
    hasher: RandomState,
    places: HashMap<String, u32>,
    has_numbered_priorities: bool,
    has_staggered_lines: bool,
}

impl OrderFile {
    /// Every row is an order's line, is counted in a note, or fails the whole file.
    pub fn read(&self, progress: &Progress) -> Result<OrderList> {
        progress.stage("Reading orders")?;
        let list = match self.read_as(self.dates, progress) {
            Err(error) if error.is::<MonthComesFirst>() => {
                self.read_as(Some(DateOrder::MonthFirst), progress)
            }
            other => other,
        };
        let mut list =
            list.with_context(|| format!("cannot read the orders in {}", self.path.display()))?;
        if let Some(locations) = &self.locations {
            let located = locations.locate(&mut list.places);
            located.with_context(|| {
                format!("cannot read the locations in {}", locations.path.display())
            })?;
        }
        Ok(list)
    }

    fn read_as(&self, dates: Option<DateOrder>, progress: &Progress) -> Result<OrderList> {
        let mut columns = self.columns.clone();
        let from = columns.from.get_or_insert("from".to_owned()).clone();
        let table = Table::open(&self.path, self.sheet.as_deref(), &[&from])?;
        let mut found: Found = [None; 7];
        for (found, (meaning, name)) in found.iter_mut().zip(columns.each_mut()) {
            *found = match name.as_deref() {
                Some("") if meaning != "from" => None,
                Some(name) => Some(table.column(name)?),
                None => table.find(meaning)?,
            };
        }
        let filter = self
            .filter
            .iter()
            .map(|(name, wanted)| Ok((table.column(name)?, wanted)));
        let filter = filter.collect::<Result<Vec<_>>>()?;
        let mut gathering = Gathering {
            file: self,
            separator: table.separator,
            calendar: Calendar::new(table.separator, dates),
            list: OrderList {
                source: self.path.display().to_string(),
                orders: Vec::new(),
                places: Vec::new(),
                notes: Vec::new(),
                lines: Vec::new(),
                names: String::new(),
                priorities: 1,
            },
            owners: Vec::new(),
            named: HashTable::new(),
            hasher: RandomState::new(),
            places: HashMap::new(),
            has_numbered_priorities: false,
            has_staggered_lines: false,
        };
        let (mut rows, mut passed_over) = (0, 0);
        table.rows(&mut |number, row| {
            rows += 1;
            ensure!(
                rows <= MAX_ROWS.into(),
                "it has more than the limit of {MAX_ROWS} rows"
            );
            if rows % ROWS_PER_REPORT == 0 {
                progress.advance(0, 0)?;
            }
            match filter
                .iter()
                .all(|(column, wanted)| wanted.accepts(row.get(*column).unwrap_or_default().trim()))
            {
                true => gathering.add(found, number, row)?,
                false => passed_over += 1,
            }
            Ok(Continue(()))
        })?;
        let wanted = self
            .filter
            .iter()
            .map(|(name, wanted)| format!("{name} is {wanted}"))
            .collect::<Vec<_>>()
            .join(" and ");
        ensure!(rows > 0, "it has no rows under its header");
        ensure!(rows > passed_over, "it has no row where {wanted}");
        let mut list = gathering.finish()?;
        let notes = [
            (passed_over > 0).then(|| format!("only the rows where {wanted} are orders, which leaves out {passed_over} of {rows}")),
            (found[0].is_none() && self.columns.time.is_none()).then(|| "the orders have no column named time, so all are released at the start".to_owned()),
        ];
        list.notes.extend(notes.into_iter().flatten());
        Ok(list)
    }
}

impl Gathering<'_> {
    fn add(&mut self, found: Found, number: u64, row: &StringRecord) -> Result<()> {
        let [time, clock, from, to, name, priority, due] =
            found.map(|column| Some(row.get(column?).unwrap_or_default().trim()));
        let released = match (time, clock) {
            (None, _) => 0,
            (Some(""), _) => anyhow::bail!("it has no time"),
            (Some(day), Some(clock)) => self.calendar.read(
                &format!("{} {clock}", day.trim_end_matches(" 00:00:00.000")),
                number,
            )?,
            (Some(time), None) => self.calendar.read(time, number)?,
        };
        let released = self.calendar.on_its_day(released);
        let due = due
            .filter(|due| !due.is_empty())
            .map_or(Ok(NOT_DUE), |due| {
                self.calendar.read_due(due, number, released)
            })?;
        ensure!(
            due >= released,
            "it is due before it is released; a due time is written as `time` is, and not as a length of time"
        );
        let text = priority.unwrap_or_default();
        self.has_numbered_priorities |= text.ends_with(|digit: char| digit.is_ascii_digit());
        let blank = if self.file.urgent == Urgent::Highest {
            0.0
        } else {
            f32::MIN
        };
        let priority = values::priority(text, self.separator, self.file.urgent)?.unwrap_or(blank);
        let from = from
            .filter(|from| !from.is_empty())
            .context("it names no place to pick up from")?;
        let line = Line {
            from: self.place(from, number)?,
            to: to
                .filter(|to| !to.is_empty())
                .map_or(Ok(NO_PLACE), |to| self.place(to, number))?,
        };
        let fresh = Order {
            released,
            due,
            first_line: 0,
            name: number as u32,
            priority,
            line_count: 0,
            name_length: 0,
        };
        let owner = self.order(name.unwrap_or_default(), fresh)?;
        let order = &mut self.list.orders[owner as usize];
        self.has_staggered_lines |= order.released != released;
        (order.released, order.due, order.priority) = (
            order.released.min(released),
            order.due.min(due),
            order.priority.max(priority),
        );
        order.line_count += 1;
        ensure!(
            order.line_count <= MAX_LINES,
            "its order has more than the limit of {MAX_LINES} lines"
        );
        self.list.lines.push(line);
        self.owners.push(owner);
        Ok(())
    }

    fn place(&mut self, name: &str, row: u64) -> Result<u32> {
        if let Some(&known) = self.places.get(name) {
            return Ok(known);
        }
        let places = &mut self.list.places;
        ensure!(
            name.len() <= MAX_NAME_BYTES,
            "the name of a place is longer than {MAX_NAME_BYTES} bytes"
        );
        ensure!(
            places.len() < MAX_PLACES,
            "the orders name more than the limit of {MAX_PLACES} places"
        );
        self.places.insert(name.to_owned(), places.len() as u32);
        places.push(Place {
            name: name.to_owned(),
            at: None,
            level: None,
            row,
        });
        Ok(places.len() as u32 - 1)
    }

    /// The index of the order of that name, which is `fresh` if there is none yet.
    fn order(&mut self, name: &str, mut fresh: Order) -> Result<u32> {
        let (next, list) = (self.list.orders.len() as u32, &mut self.list);
        if !name.is_empty() {
            ensure!(
                name.len() <= MAX_NAME_BYTES,
                "the name of an order is longer than {MAX_NAME_BYTES} bytes"
            );
            let hash = self.hasher.hash_one(name);
            if let Some(&known) = self
                .named
                .find(hash, |&known| list.name(known as usize) == name)
            {
                return Ok(known);
            }
            self.named.insert_unique(hash, next, |&known| {
                self.hasher.hash_one(&*list.name(known as usize))
            });
            (fresh.name, fresh.name_length) = (list.names.len() as u32, name.len() as u16);
            list.names.push_str(name);
        }
        list.orders.push(fresh);
        Ok(next)
    }

    fn finish(self) -> Result<OrderList> {
        self.calendar.settle()?;
        let mut list = self.list;
        let notes = [
            (
                self.has_staggered_lines,
                "the lines of some orders differ in their times, and each order is released with its first",
            ),
            (
                self.calendar.midnights > 0,
                "the orders have times of day, and each that is over 12 hours before the last is taken to be on the next day",
            ),
        ];
        list.notes.extend(
            notes
                .iter()
                .filter(|(applies, _)| *applies)
                .map(|(_, note)| note.to_string()),
        );
        let mut first_line = 0;
        for order in &mut list.orders {
            (order.first_line, first_line) = (first_line, first_line + u32::from(order.line_count));
        }
        if !self.owners.is_sorted() {
            let mut lines: Vec<_> = self.owners.iter().zip(list.lines).collect();
            lines.sort_by_key(|&(owner, _)| owner);
            list.lines = lines.into_iter().map(|(_, line)| line).collect();
        }
        list.orders
            .sort_unstable_by_key(|order| (order.released, order.due, order.first_line));
        let (first, last) = (
            list.orders[0].released,
            list.orders[list.len() - 1].released,
        );
        if self.calendar.kind.is_some_and(|kind| kind != Kind::Seconds) {
            ensure!(
                first > 0 || list.orders.iter().all(|order| order.due == NOT_DUE),
                "its due times are dates, but it has no time for the run to start at"
            );
            for order in &mut list.orders {
                order.released -= first;
                order.due -= if order.due == NOT_DUE { 0 } else { first };
            }
        } else if [first, last]
            .iter()
            .all(|time| SERIAL_DAYS.contains(&(time / 1000)))
            && last - first < 400_000
            && list.len() > 1
        {
            list.notes.push("the orders' times are read as seconds; if they are a spreadsheet's days, format them as dates".to_owned());
        }
        rank(
            &mut list,
            self.has_numbered_priorities.then_some(self.file.urgent),
        );
        list.orders.shrink_to_fit();
        list.lines.shrink_to_fit();
        list.names.shrink_to_fit();
        Ok(list)
    }
}

/// Turns priorities into ranks.
fn rank(list: &mut OrderList, numbered: Option<Urgent>) {
    let mut levels: Vec<f32> = list
        .orders
        .chunk_by(|a, b| a.priority == b.priority)
        .map(|run| run[0].priority)
        .collect();
    levels.sort_unstable_by(|a, b| b.total_cmp(a));
    levels.dedup();
    list.priorities = levels.len().min(MAX_PRIORITIES);
    for order in &mut list.orders {
        order.priority = (levels.partition_point(|&level| level > order.priority) * list.priorities
            / levels.len()) as f32;
    }
    if levels.len() > MAX_PRIORITIES {
        list.notes.push(format!(
            "the orders' {} priorities were merged into {MAX_PRIORITIES} ranks",
            levels.len()
        ));
    }
    if levels.len() > 1 && numbered == Some(Urgent::Highest) {
        list.notes.push("orders with a higher priority number go first; urgent = \"lowest\" under [orders] turns that round".to_owned());
    }
}
