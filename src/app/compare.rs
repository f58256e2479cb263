//! `swarmfloor compare`.

use std::path::PathBuf;

use anyhow::Result;
use clap::Args;
use comfy_table::{CellAlignment, Table, presets};

use super::options::JsonOption;
use super::terminal;
use crate::bench::compare::{Comparison, Figure};

#[derive(Args)]
pub struct CompareOptions {
    /// The saved output of `bench --json`; speed-ups are over the first
    #[arg(value_name = "F.json", required = true)]
    files: Vec<PathBuf>,
    #[command(flatten)]
    output: JsonOption,
}

const JOB_HEADINGS: [&str; 4] = ["suite", "case", "size", "variant"];

pub fn run(options: &CompareOptions) -> Result<()> {
    let comparison = Comparison::read(&options.files)?;
    if options.output.json {
        return terminal::print_json(&comparison);
    }
    terminal::print(table(&comparison))?;
    for (index, machine) in comparison.machines.iter().enumerate() {
        let speed = match comparison.mean_speedup(index) {
            _ if index == 0 => String::new(),
            Some((mean, count)) => {
                format!("; {mean:.2}× the speed of A (geometric mean of {count})")
            }
            None => "; no measurement in common with A".to_owned(),
        };
        terminal::print(format_args!(
            "{}  {}: {}{speed}",
            letter(index),
            machine.file,
            machine.describe()
        ))?;
    }
    Ok(())
}

fn letter(machine: usize) -> char {
    char::from(b'A' + machine as u8)
}

/// The first machine has no speed-up over itself.
fn columns(machine: usize, cells: [String; 3]) -> impl Iterator<Item = String> {
    cells.into_iter().take(if machine == 0 { 2 } else { 3 })
}

fn cells(figure: &Figure) -> [String; 3] {
    let missing = if figure.note.starts_with("wrong") {
        "WRONG"
    } else {
        "-"
    };
    [
        figure
            .ms
            .map_or(missing.to_owned(), |ms| format!("{ms:.4}")),
        figure
            .ceiling_share
            .map_or(String::new(), |share| format!("{:.0}%", 100.0 * share)),
        figure
            .speedup
            .map_or(String::new(), |speedup| format!("{speedup:.2}×")),
    ]
}

fn table(comparison: &Comparison) -> String {
    let mut table = Table::new();
    table.load_preset(presets::NOTHING);
    let headings = (0..comparison.machines.len()).flat_map(|machine| {
        columns(
            machine,
            ["ms", "ceiling", "speed"].map(|what| format!("{} {what}", letter(machine))),
        )
    });
    table.set_header(JOB_HEADINGS.map(str::to_owned).into_iter().chain(headings));
    for line in &comparison.rows {
        let job = &line.job;
        let figures = line
            .figures
            .iter()
            .enumerate()
            .flat_map(|(machine, figure)| columns(machine, cells(figure)));
        table.add_row(
            [
                job.suite.clone(),
                job.case.clone(),
                job.size(),
                job.variant.clone(),
            ]
            .into_iter()
            .chain(figures),
        );
    }
    for numbers in table.column_iter_mut().skip(JOB_HEADINGS.len()) {
        numbers.set_cell_alignment(CellAlignment::Right);
    }
    table.trim_fmt()
}
