//! The rows of a CSV file or a spreadsheet, and finding the header among them.

use std::fs::File;
use std::io::Read;
use std::ops::ControlFlow::{self, Break, Continue};
use std::path::Path;

use anyhow::{Context, Result, bail, ensure};
use calamine::{Data, Reader, Sheets};
use csv::StringRecord;
use swarmfloor_base::files::MIB;
use swarmfloor_base::params::nearest;

const MAX_TEXT_BYTES: u64 = 4096 * MIB;
const MAX_SPREADSHEET_BYTES: u64 = 256 * MIB;
/// How far down the header may be, under a title or notes.
const HEADER_ROWS: usize = 100;
const HEADER_BYTES: u64 = MIB;
const SEPARATORS: [u8; 4] = *b",;\t|";
const SPREADSHEETS: [&str; 4] = ["xlsx", "xlsm", "xls", "ods"];

/// Is given each row's number and its cells.
pub(crate) type Visitor<'a> = &'a mut dyn FnMut(u64, &StringRecord) -> Result<ControlFlow<()>>;

fn has_extension(path: &Path, extensions: &[&str]) -> bool {
    path.extension().is_some_and(|own| {
        extensions
            .iter()
            .any(|other| own.eq_ignore_ascii_case(other))
    })
}

/// By its extension.
pub fn is_table(path: &Path) -> bool {
    has_extension(path, &SPREADSHEETS) || has_extension(path, &["csv", "tsv"])
}

/// A table's first rows, for choosing what its columns mean.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Preview {
    /// The names of its columns.
    pub header: Vec<String>,
    /// Up to a hundred, from under the header.
    pub rows: Vec<Vec<String>>,
}

impl Preview {
    /// Reads only the start of the file.
    pub fn of(path: &Path, sheet: Option<&str>) -> Result<Self> {
        let table = Table::open(path, sheet, &[])
            .with_context(|| format!("cannot read {}", path.display()))?;
        let cells = |row: &StringRecord| row.iter().map(|cell| cell.trim().to_owned()).collect();
        Ok(Self {
            header: cells(&table.header),
            rows: table.first_rows.iter().map(cells).collect(),
        })
    }
}

pub(crate) struct Table<'a> {
    path: &'a Path,
    sheet: Option<&'a str>,
    pub(crate) separator: u8,
    header: StringRecord,
    header_row: u64,
    first_rows: Vec<StringRecord>,
}

/// Letter case, and spaces against underscores, do not tell columns apart.
fn is_named(cell: &str, name: &str) -> bool {
    let key = |text: &str| text.trim().to_lowercase().replace('_', " ");
    key(cell) == key(name)
}

fn is_blank(row: &StringRecord) -> bool {
    row.as_slice().trim().is_empty()
}

impl<'a> Table<'a> {
    /// The header is the first row with all of `names`, or else the first of the widest rows.
    pub(crate) fn open(path: &'a Path, sheet: Option<&'a str>, names: &[&str]) -> Result<Self> {
        let is_spreadsheet = has_extension(path, &SPREADSHEETS);
        let limit = if is_spreadsheet {
            MAX_SPREADSHEET_BYTES
        } else {
            MAX_TEXT_BYTES
        };
        ensure!(
            path.metadata()?.len() <= limit,
            "it is larger than the limit of {} MiB",
            limit / MIB
        );
        ensure!(
            is_spreadsheet || sheet.is_none(),
            "it is not a spreadsheet, so it has no sheets"
        );
        let mut best: Option<(_, Self)> = None;
        for &separator in &SEPARATORS[..if is_spreadsheet { 1 } else { SEPARATORS.len() }] {
            let mut rows = Vec::new();
            visit(path, sheet, separator, HEADER_BYTES, &mut |number, row| {
                rows.extend((!is_blank(row)).then(|| (number, row.clone())));
                Ok(if rows.len() < HEADER_ROWS {
                    Continue(())
                } else {
                    Break(())
                })
            })?;
            for (index, (number, row)) in rows.iter().enumerate() {
                let has_all = !names.is_empty()
                    && names
                        .iter()
                        .all(|name| row.iter().any(|cell| is_named(cell, name)));
                let is_title = row.iter().filter(|cell| !cell.trim().is_empty()).count() < 2;
                let alike = rows[index..]
                    .iter()
                    .filter(|(_, other)| other.len() == row.len())
                    .count();
                let merit = (has_all, !is_title, alike * row.len());
                if best.as_ref().is_none_or(|(known, _)| merit > *known) {
                    let first_rows = rows[index + 1..]
                        .iter()
                        .map(|(_, row)| row.clone())
                        .collect();
                    best = Some((
                        merit,
                        Self {
                            path,
                            sheet,
                            separator,
                            header: row.clone(),
                            header_row: *number,
                            first_rows,
                        },
                    ));
                }
            }
        }
        Ok(best.context("it is empty")?.1)
    }

    /// None if there is no such column.
    pub(crate) fn find(&self, name: &str) -> Result<Option<usize>> {
        let mut found = self
            .header
            .iter()
            .enumerate()
            .filter(|(_, cell)| is_named(cell, name));
        let first = found.next();
        ensure!(found.next().is_none(), "it has two columns named {name:?}");
        Ok(first.map(|(index, _)| index))
    }

    pub(crate) fn column(&self, name: &str) -> Result<usize> {
        self.find(name)?.with_context(|| {
            let names: Vec<_> = self
                .header
                .iter()
                .map(str::trim)
                .filter(|name| !name.is_empty())
                .take(40)
                .collect();
            match nearest(name, names.iter().copied()) {
                Some(near) => format!("it has no column named {name:?}; did you mean {near:?}?"),
                None => format!(
                    "it has no column named {name:?}; set `columns` to name one of {:.400}",
                    names.join(", ")
                ),
            }
        })
    }

    /// Those under the header, but for blank ones and repeats of it. An error gets the row's number.
    pub(crate) fn rows(&self, visitor: Visitor<'_>) -> Result<()> {
        let columns = self.header.len();
        visit(
            self.path,
            self.sheet,
            self.separator,
            MAX_TEXT_BYTES,
            &mut |number, row| {
                if number <= self.header_row || is_blank(row) || *row == self.header {
                    return Ok(Continue(()));
                }
                let mut checked = || {
                    let is_row = |line: &str| {
                        line.matches(char::from(self.separator)).count() + 1 >= columns.max(2)
                    };
                    ensure!(
                        !row.as_slice().lines().skip(1).any(is_row),
                        "a quotation mark is not closed, so the next rows would be lost"
                    );
                    let is_spreadsheet = has_extension(self.path, &SPREADSHEETS);
                    ensure!(
                        row.iter().skip(columns).all(|cell| cell.trim().is_empty())
                            || is_spreadsheet,
                        "it has {} values, and the header has {columns} columns",
                        row.len()
                    );
                    visitor(number, row)
                };
                checked().with_context(|| format!("row {number}"))
            },
        )
    }
}

fn visit(
    path: &Path,
    sheet: Option<&str>,
    separator: u8,
    max_bytes: u64,
    visitor: Visitor<'_>,
) -> Result<()> {
    if has_extension(path, &SPREADSHEETS) {
        return visit_sheet(path, sheet, visitor);
    }
    let mut decoder = encoding_rs_io::DecodeReaderBytesBuilder::new();
    let text = decoder
        .encoding(Some(encoding_rs::UTF_8))
        .bom_override(true)
        .build(File::open(path)?.take(max_bytes));
    let mut reader = csv::ReaderBuilder::new()
        .delimiter(separator)
        .has_headers(false)
        .flexible(true)
        .from_reader(LineFeeds {
            text: text.chain(&b"\n"[..]),
            follows_return: false,
        });
    let mut row = StringRecord::new();
    while reader.read_record(&mut row)? {
        if visitor(reader.position().line() - 1, &row)?.is_break() {
            break;
        }
    }
    Ok(())
}

/// Ends every line with a line feed alone, which is what the CSV reader numbers rows by.
struct LineFeeds<R> {
    text: R,
    follows_return: bool,
}

impl<R: Read> Read for LineFeeds<R> {
    fn read(&mut self, buffer: &mut [u8]) -> std::io::Result<usize> {
        loop {
            let (count, mut kept) = (self.text.read(buffer)?, 0);
            for index in 0..count {
                let byte = buffer[index];
                let is_second =
                    std::mem::replace(&mut self.follows_return, byte == b'\r') && byte == b'\n';
                buffer[kept] = if byte == b'\r' { b'\n' } else { byte };
                kept += usize::from(!is_second);
            }
            if kept > 0 || count == 0 {
                return Ok(kept);
            }
        }
    }
}

fn visit_sheet(path: &Path, sheet: Option<&str>, visitor: Visitor<'_>) -> Result<()> {
    let mut workbook = calamine::open_workbook_auto(path)?;
    let names = workbook.sheet_names();
    let Some(name) = names
        .iter()
        .find(|name| sheet.is_none_or(|sheet| is_named(name, sheet)))
    else {
        bail!(
            "it has no sheet named {:?}; its sheets are {}",
            sheet.unwrap_or_default(),
            names.join(", ")
        );
    };
    let (mut row, mut number) = (StringRecord::new(), 0);
    let mut add = |(at, column): (u32, u32), value: &Data| {
        if at != number && visitor(u64::from(number) + 1, &std::mem::take(&mut row))?.is_break() {
            return Ok(false);
        }
        number = at;
        if *value != Data::Empty {
            (row.len()..column as usize).for_each(|_| row.push_field(""));
            row.push_field(&text_of(value));
        }
        anyhow::Ok(true)
    };
    // A stray cell far away would make a range of billions, so the common format is streamed.
    if let Sheets::Xlsx(workbook) = &mut workbook {
        let mut cells = workbook.worksheet_cells_reader(name)?;
        while let Some(cell) = cells.next_cell()? {
            ensure!(
                cell.get_position().1 < 1 << 14,
                "it has a cell past the last column of a sheet"
            );
            if !add(cell.get_position(), &cell.get_value().clone().into())? {
                return Ok(());
            }
        }
    } else {
        let range = workbook.worksheet_range(name)?;
        let (top, left) = range.start().unwrap_or_default();
        for (at, column, value) in range.used_cells() {
            if !add((top + at as u32, left + column as u32), value)? {
                return Ok(());
            }
        }
    }
    add((u32::MAX, 0), &Data::Empty).map(drop)
}

fn text_of(value: &Data) -> String {
    let Data::DateTime(moment) = value else {
        return value.to_string();
    };
    let (year, month, day, hour, minute, second, milli) = moment.to_ymd_hms_milli();
    let clock = format!("{hour:02}:{minute:02}:{second:02}.{milli:03}");
    match moment.as_f64() {
        days if moment.is_duration() => (days * 86_400.0).to_string(),
        ..1.0 => clock,
        _ => format!("{year:04}-{month:02}-{day:02} {clock}"),
    }
}
