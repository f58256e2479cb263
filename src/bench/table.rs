//! Benchmark rows as text.

use comfy_table::{CellAlignment, Table, presets};

use super::Row;

pub fn table(rows: &[Row]) -> String {
    let mut table = Table::new();
    table.load_preset(presets::NOTHING);
    table.set_header([
        "suite", "case", "agents", "variant", "ms", "rate", "check", "peer", "note",
    ]);
    for row in rows {
        let check = match (row.ms, row.verified) {
            (None, _) => "not run",
            (_, true) => "ok",
            (_, false) => "WRONG",
        };
        table.add_row([
            row.suite.to_owned(),
            row.case.clone(),
            row.agents
                .map(|agents| agents.to_string())
                .unwrap_or_default(),
            row.variant.clone(),
            row.ms.map(|ms| format!("{ms:.4}")).unwrap_or_default(),
            row.rate
                .map(|rate| format!("{rate:.1} {}", row.rate_unit))
                .unwrap_or_default(),
            check.to_owned(),
            row.peer.clone().unwrap_or_default()
                + &row
                    .peer_ms
                    .map(|ms| format!(" {ms:.4} ms"))
                    .unwrap_or_default(),
            row.note.clone(),
        ]);
    }
    for numbers in table
        .column_iter_mut()
        .filter(|column| [2, 4, 5].contains(&column.index))
    {
        numbers.set_cell_alignment(CellAlignment::Right);
    }
    let device = rows
        .first()
        .map(|row| format!("{} ({})\n", row.device, row.backend));
    device.unwrap_or_default() + &table.trim_fmt()
}
