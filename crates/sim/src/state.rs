//! Particle state as a table, and its CSV file.

use std::fs::File;
use std::io::{Read, Write};
use std::path::Path;
use std::slice::ChunksExact;

use anyhow::{Context, Result, bail, ensure};
use swarmfloor_base::files::{self, MIB};

/// Room for 16 million rows of seven columns, with every digit.
const MAX_FILE_BYTES: u64 = 4096 * MIB;
/// Squares and sums of values up to this stay finite in 32-bit floats.
const MAX_VALUE: f64 = 1e12;
/// How far down the header may be, under a title or notes.
const HEADER_SEARCH_LINES: usize = 100;
/// A line is split into fields, which take many times its bytes.
const MAX_LINE_BYTES: usize = MIB as usize;
const SEPARATORS: [char; 5] = [',', ';', '\t', '|', ' '];

/// One row per agent, in id order.
#[derive(Clone, Debug, PartialEq)]
pub struct State {
    /// The names of a row's values.
    pub columns: &'static [&'static str],
    /// Doubles, so that a far map origin costs none of the kernels' 32 bits.
    pub values: Vec<f64>,
}

impl State {
    /// One for each agent.
    pub fn rows(&self) -> ChunksExact<'_, f64> {
        self.values.chunks_exact(self.columns.len().max(1))
    }

    /// Of the values' bits.
    pub fn hash(&self) -> u64 {
        xxhash_rust::xxh3::xxh3_64(bytemuck::cast_slice(&self.values))
    }

    /// Each value with the fewest digits that read back to it exactly.
    pub fn write(&self, out: &mut dyn Write) -> Result<()> {
        let mut writer = csv::Writer::from_writer(out);
        writer.write_record(self.columns)?;
        self.rows().try_for_each(|row| writer.serialize(row))?;
        Ok(writer.flush()?)
    }

    /// Finds the columns by name, and refuses more than `max_rows`.
    pub fn read(path: &Path, columns: &'static [&'static str], max_rows: u32) -> Result<Self> {
        let text = files::read_text(path, MAX_FILE_BYTES)?;
        Self::parse(&text, columns, max_rows)
            .with_context(|| format!("cannot read {}", path.display()))
    }

    fn parse(text: &str, columns: &'static [&'static str], max_rows: u32) -> Result<Self> {
        let mut lines = text
            .split('\n')
            .flat_map(|line| line.trim_end_matches('\r').split('\r'))
            .zip(1usize..);
        let header = lines
            .by_ref()
            .take(HEADER_SEARCH_LINES)
            .filter(|(line, _)| line.len() <= MAX_LINE_BYTES)
            .find_map(|(line, _)| Header::of(line, columns));
        let mut header = header
            .with_context(|| format!("no header with the columns {}", columns.join(",")))??;
        let mut values = Vec::new();
        for (line, number) in lines.filter(|(line, _)| !is_comment(line)) {
            header
                .read_row(line, columns, &mut values)
                .with_context(|| format!("line {number}"))?;
            ensure!(
                values.len() / columns.len() <= max_rows as usize,
                "it has more than {max_rows} rows"
            );
        }
        ensure!(!values.is_empty(), "it has no rows under its header");
        Ok(Self { columns, values })
    }
}

/// Whether a file begins as a state with these columns does.
pub fn is_in_file(path: &Path, columns: &[&str]) -> bool {
    let mut start = Vec::new();
    _ = File::open(path).and_then(|file| file.take(MAX_LINE_BYTES as u64).read_to_end(&mut start));
    let text = files::decode(&start);
    !columns.is_empty()
        && text
            .split(['\n', '\r'])
            .any(|line| Header::of(line, columns).is_some())
}

/// How a file's rows are laid out.
struct Header {
    fields: Fields,
    /// Where each wanted column is.
    places: Vec<usize>,
    width: usize,
}

impl Header {
    /// None if the line is not a header with all of `columns`.
    fn of(line: &str, columns: &[&str]) -> Option<Result<Self>> {
        SEPARATORS.into_iter().find_map(|separator| {
            let mut fields = Fields::new(separator);
            let names: Vec<String> = fields.of(line).into_iter().map(str::to_lowercase).collect();
            let place = |column: &&str| names.iter().position(|name| name == column);
            let places = columns.iter().map(place).collect::<Option<_>>()?;
            let twice = columns
                .iter()
                .find(|column| names.iter().filter(|name| name == *column).count() > 1);
            Some(match twice {
                Some(column) => Err(anyhow::anyhow!("the header has two columns named {column}")),
                None => Ok(Self {
                    fields,
                    places,
                    width: names.len(),
                }),
            })
        })
    }

    fn read_row(&mut self, line: &str, columns: &[&str], values: &mut Vec<f64>) -> Result<()> {
        ensure!(
            line.len() <= MAX_LINE_BYTES,
            "it is longer than the limit of 1 MiB"
        );
        let separator = self.fields.separator;
        let fields = self.fields.of(line);
        if fields.iter().all(|field| field.is_empty()) {
            return Ok(());
        }
        ensure!(
            fields.iter().skip(self.width).all(|field| field.is_empty()),
            "it has {} values, and the header has {} columns",
            fields.len(),
            self.width
        );
        for (column, &place) in columns.iter().zip(&self.places) {
            let field = fields.get(place).copied().unwrap_or_default();
            // Spreadsheets that write a decimal comma separate fields with semicolons.
            let number = if separator == ';' {
                field.replace(',', ".").parse()
            } else {
                field.parse::<f64>()
            };
            match number {
                Ok(value) if value.abs() <= MAX_VALUE => values.push(value),
                Ok(_) => bail!("{column} is {field}, and must lie within ±{MAX_VALUE:e}"),
                Err(_) if field.is_empty() => bail!("{column} has no value"),
                Err(_) => bail!("{column} is {field:.40}, which is not a number like -1234.5"),
            }
        }
        Ok(())
    }
}

/// Splits lines into trimmed, unquoted fields.
struct Fields {
    separator: char,
    reader: csv::Reader<std::io::Cursor<Vec<u8>>>,
    record: csv::StringRecord,
}

impl Fields {
    fn new(separator: char) -> Self {
        let mut builder = csv::ReaderBuilder::new();
        builder
            .has_headers(false)
            .flexible(true)
            .delimiter(separator as u8);
        Self {
            separator,
            reader: builder.from_reader(Default::default()),
            record: csv::StringRecord::new(),
        }
    }

    fn of(&mut self, line: &str) -> Vec<&str> {
        line.as_bytes().clone_into(self.reader.get_mut().get_mut());
        let rewound = self
            .reader
            .seek_raw(std::io::SeekFrom::Start(0), csv::Position::new());
        // Neither can fail on text in memory.
        if rewound
            .and_then(|()| self.reader.read_record(&mut self.record))
            .is_err()
        {
            self.record.clear();
        }
        let is_padding = |field: &&str| self.separator == ' ' && field.is_empty();
        self.record
            .iter()
            .map(|field| field.trim().trim_matches('"'))
            .filter(|field| !is_padding(field))
            .collect()
    }
}

/// A row that starts with a spreadsheet's error, such as `#N/A` or `#REF!`, is not a comment.
fn is_comment(line: &str) -> bool {
    let Some(rest) = line.trim_start().strip_prefix('#') else {
        return false;
    };
    let is_error = |cell: &str| {
        cell.starts_with(|mark: char| mark.is_uppercase() || matches!(mark, '#' | '¡' | '¿'))
            && !cell.contains(|mark: char| mark.is_lowercase() || mark == ' ')
    };
    !rest
        .split_once([',', ';', '\t'])
        .is_some_and(|(cell, _)| is_error(cell))
}

#[cfg(test)]
mod tests {
    use super::*;

    const COLUMNS: &[&str] = &["x", "y"];

    #[test]
    fn what_is_written_reads_back_exactly() {
        let values = vec![
            0.1f32.into(),
            -1e-30,
            500_000.123_456_789,
            f32::MIN_POSITIVE.into(),
        ];
        let (state, mut text) = (
            State {
                columns: COLUMNS,
                values,
            },
            Vec::new(),
        );
        state.write(&mut text).unwrap();
        assert_eq!(
            State::parse(str::from_utf8(&text).unwrap(), COLUMNS, 2).unwrap(),
            state
        );
    }

    #[test]
    fn files_are_read_as_people_save_them() {
        for text in [
            "x,y\n1.5,2\n3,-4\n",
            "Run 7, Tuesday\r\n\r\nX, Y\r\n1.5, 2\r\n,\r\n3, -4",
            "id;Y;x;note\n0;2;1,5;\"a;b\"\n1;-4;3;\n",
            "sep=;\n\"x\";\"y\";\n\"1.5\";\"2\";\n3;-4;\n",
            "x\ty\r1.5\t2\r# a remark\r3\t-4e0\r",
            "  x    y\n1.5    2\n  3   -4\n",
        ] {
            assert_eq!(
                State::parse(text, COLUMNS, 2).unwrap().values,
                [1.5, 2.0, 3.0, -4.0],
                "{text:?}"
            );
        }
    }

    #[test]
    fn a_line_may_have_a_mebibyte() {
        let parse =
            |bytes: usize| State::parse(&format!("x,y\n1,2{}", " ".repeat(bytes - 3)), COLUMNS, 1);
        assert_eq!(parse(1 << 20).unwrap().values, [1.0, 2.0]);
        let message = format!("{:#}", parse((1 << 20) + 1).unwrap_err());
        assert_eq!(message, "line 2: it is longer than the limit of 1 MiB");
    }

    #[test]
    fn a_bad_file_gets_its_line_and_cause() {
        for (text, cause) in [
            ("1,2\n", "no header with the columns x,y"),
            ("x,y,x\n1,2,3\n", "two columns named x"),
            ("x,y\n\n", "no rows"),
            ("x,y\r\n1,2\r\n3\r\n", "line 3: y has no value"),
            ("x,y\n1,NaN\n", "line 2: y is NaN"),
            ("x,y\n#N/A,1\n", "line 2: x is #N/A"),
            ("x,y\n1,2\n#N/A,2\n", "line 3: x is #N/A"),
            ("x,y\n1,two\n", "line 2: y is two, which is not a number"),
            ("x,y\n1,5,2,5\n", "line 2: it has 4 values"),
            ("x,y\n1,2\n1,2\n1,2\n", "more than 2 rows"),
        ] {
            let message = format!("{:#}", State::parse(text, COLUMNS, 2).unwrap_err());
            assert!(message.contains(cause), "{message}");
        }
    }
}
