//! MovingAI `.map` and `.scen` files.

use std::io::Write;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail, ensure};
use swarmfloor_base::files;
use swarmfloor_base::progress::Progress;

use super::{
    MAX_FILE_BYTES, Problem, Taken, at_line, content_lines, ensure_not_too_many, named_by,
};
use crate::{Cell, Floor, StationKind, stations};

/// The format has no scale, so a cell is taken to be this many metres.
const CELL_METRES: f64 = 1.0;
const MAX_SIDE: u32 = 32_767;
const MAX_CELLS: u64 = 1 << 26;

/// A floor with a pixel for each cell. `S` marks pick-ups and `E` drop-offs; there may be none.
/// The League stops at the stated height, so its problems pass `surplus_rows` to be warned of more.
pub(crate) fn read_map(path: &Path, surplus_rows: Option<&Progress>) -> Result<Floor> {
    let text = files::read_text(path, MAX_FILE_BYTES)?;
    let mut lines = content_lines(&text);
    let [width, height] = read_header(path, &mut lines)?;
    let mut marks = Vec::new();
    let mut last_line = 0;
    for (row, (number, line)) in (0..).zip(lines) {
        let at = || at_line(path, number);
        if let Some(progress) = surplus_rows.filter(|_| row == height) {
            progress.warn(format!(
                "{}: the rows past the map's stated height of {height} are left out, as the \
                 League leaves them",
                at()
            ));
            break;
        }
        ensure!(
            row < height,
            "{}: the header promises only {height} rows",
            at()
        );
        if let Some(odd) = line
            .chars()
            .find(|mark| !".GSE@OTW".contains(mark.to_ascii_uppercase()))
        {
            bail!(
                "{}: {odd:?} is not a kind of cell; those are . G S E @ O T W",
                at()
            );
        }
        let cells = line.len();
        ensure!(
            cells == width as usize,
            "{}: the row has {cells} cells, but the width is {width}",
            at()
        );
        marks.extend(line.bytes().map(|mark| mark.to_ascii_uppercase()));
        last_line = number;
    }
    let rows = marks.len() / width as usize;
    ensure!(
        rows == height as usize,
        "{}: the map ends after {rows} of its {height} rows",
        at_line(path, last_line.max(1))
    );
    let cell = |mark| {
        if b"@OTW".contains(mark) {
            Cell::Wall
        } else {
            Cell::Free
        }
    };
    let mut floor = Floor::new(width, height, CELL_METRES, marks.iter().map(cell).collect());
    for (kind, letter) in StationKind::ALL.into_iter().zip(b"SE") {
        stations::add_painted(
            &mut floor,
            kind,
            marks.iter().map(|mark| mark == letter).collect(),
        );
    }
    Ok(floor)
}

fn read_header<'a>(path: &Path, lines: impl Iterator<Item = (usize, &'a str)>) -> Result<[u32; 2]> {
    let mut sides = [None; 2];
    for (number, line) in lines {
        let (key, value) = line.split_once([' ', '\t', ':', '=']).unwrap_or((line, ""));
        let at = || at_line(path, number);
        let side = match key.to_ascii_lowercase().as_str() {
            "width" => &mut sides[0],
            "height" => &mut sides[1],
            "map" if value.is_empty() => {
                let [Some(width), Some(height)] = sides else {
                    bail!(
                        "{}: the rows begin before the width and height are given",
                        at()
                    );
                };
                ensure!(
                    u64::from(width) * u64::from(height) <= MAX_CELLS,
                    "{}: {width}×{height} is more than the limit of {MAX_CELLS} cells",
                    at()
                );
                return Ok([width, height]);
            }
            _ => continue,
        };
        let cells = value
            .trim()
            .parse()
            .ok()
            .filter(|cells| (1..=MAX_SIDE).contains(cells));
        *side = Some(cells.with_context(|| {
            format!(
                "{}: the {key} must be a whole number from 1 to {MAX_SIDE}",
                at()
            )
        })?);
    }
    bail!(
        "{} is not a MovingAI map: no line says \"map\"",
        path.display()
    )
}

/// Writes a floor that has a pixel for each cell.
pub fn write_map(floor: &Floor, out: &mut dyn Write) -> Result<()> {
    let mark = |&cell| if cell == Cell::Free { b'.' } else { b'@' };
    let mut marks: Vec<u8> = floor.cells.iter().map(mark).collect();
    for station in &floor.stations {
        for &pixel in &station.pixels {
            marks[pixel as usize] = if station.kind == StationKind::PickUp {
                b'S'
            } else {
                b'E'
            };
        }
    }
    writeln!(
        out,
        "type octile\nheight {}\nwidth {}\nmap",
        floor.height, floor.width
    )?;
    for row in marks.chunks(floor.width as usize) {
        out.write_all(row)?;
        writeln!(out)?;
    }
    Ok(())
}

struct Row<'a> {
    map: &'a str,
    size: [u64; 2],
    start: [u64; 2],
    goal: [u64; 2],
}

/// Fields are counted from the right, because a map's name may hold any separator.
fn parse_row(line: &str) -> Result<Row<'_>> {
    const SHAPE: &str = "a row is: bucket, map, width, height, start x and y, goal x and y, length";
    let separator = ['\t', ';', ',']
        .into_iter()
        .find(|&mark| line.matches(mark).count() >= 8);
    let is_separator = |mark: char| separator.map_or(mark.is_whitespace(), |it| it == mark);
    let mut rest = line;
    let mut fields = [""; 7];
    for field in fields.iter_mut().rev() {
        (rest, *field) = rest.trim_end().rsplit_once(is_separator).context(SHAPE)?;
    }
    let (_bucket, map) = rest.split_once(is_separator).context(SHAPE)?;
    let number = |index: usize| {
        let field = fields[index].trim().trim_matches('"');
        field
            .parse::<u64>()
            .ok()
            .with_context(|| format!("{field:?} is not a whole number; {SHAPE}"))
    };
    Ok(Row {
        map: map.trim().trim_matches('"'),
        size: [number(0)?, number(1)?],
        start: [number(2)?, number(3)?],
        goal: [number(4)?, number(5)?],
    })
}

/// The lines after the version, and after any title above that.
fn rows_of(text: &str) -> impl Iterator<Item = (usize, &str)> + Clone {
    let is_version = |line: &str| {
        line.trim_start_matches('"')
            .get(..7)
            .is_some_and(|word| word.eq_ignore_ascii_case("version"))
    };
    let title_lines = content_lines(text)
        .take(8)
        .position(|(_, line)| is_version(line));
    content_lines(text).skip(title_lines.map_or(0, |lines| lines + 1))
}

fn map_named(path: &Path, name: &str) -> PathBuf {
    // The name is often a path on its author's machine.
    let beside = named_by(path, name.rsplit(['/', '\\']).next().unwrap_or(name));
    let as_named = named_by(path, name);
    if !beside.exists() && as_named.exists() {
        as_named
    } else {
        beside
    }
}

/// None if the scenario cannot be read.
pub(crate) fn map_of_scenario(path: &Path) -> Option<PathBuf> {
    let text = files::read_text(path, MAX_FILE_BYTES).ok()?;
    let (_, first) = rows_of(&text).next()?;
    Some(map_named(path, parse_row(first).ok()?.map))
}

pub(crate) fn read_scenario(path: &Path, robots: Option<u32>) -> Result<Problem> {
    let text = files::read_text(path, MAX_FILE_BYTES)?;
    let mut lines = rows_of(&text).peekable();
    let &(first, line) = lines
        .peek()
        .with_context(|| format!("{} lists no robots", path.display()))?;
    ensure_not_too_many(
        robots.map_or_else(|| lines.clone().count(), |robots| robots as usize),
        path,
    )?;
    let name = parse_row(line).with_context(|| at_line(path, first))?.map;
    let map = map_named(path, name);
    let floor = read_map(&map, None).with_context(|| at_line(path, first))?;

    let (mut starts, mut errands) = (Vec::new(), Vec::new());
    let (mut start_cells, mut goal_cells) = (Taken::default(), Taken::default());
    let mut last_line = first;
    for (number, line) in lines.take(robots.map_or(usize::MAX, |robots| robots as usize)) {
        let mut read = || {
            let row = parse_row(line)?;
            ensure!(
                row.map == name,
                "the map is {}, but it was {name} on line {first}",
                row.map
            );
            // Some generators leave the size at 0.
            let ([width, height], actual) = (row.size, [floor.width, floor.height]);
            ensure!(
                row.size == actual.map(u64::from) || row.size == [0, 0],
                "the row is for a {width}×{height} map, but {} is {}×{}",
                map.display(),
                actual[0],
                actual[1]
            );
            starts.push(start_cells.take(&floor, row.start, "start", number)?);
            errands.push(goal_cells.take(&floor, row.goal, "goal", number)?);
            Ok(())
        };
        read().with_context(|| at_line(path, number))?;
        last_line = number;
    }
    let listed = starts.len() as u32;
    let wanted = robots.unwrap_or(listed);
    ensure!(
        listed == wanted,
        "{}: the list ends after {listed} robots, but {wanted} were asked for",
        at_line(path, last_line)
    );
    Ok(Problem {
        floor,
        starts,
        errands,
        task_ends: (1..=listed).collect(),
        one_shot: true,
        pool_per_robot: None,
    })
}
