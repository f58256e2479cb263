use std::fs;

use rust_xlsxwriter::{ExcelDateTime, Format, Workbook};
use swarmfloor_base::progress::Progress;
use tempfile::TempDir;

use crate::*;

fn file(folder: &TempDir, name: &str, bytes: impl AsRef<[u8]>) -> OrderFile {
    let path = folder.path().join(name);
    fs::write(&path, bytes).unwrap();
    OrderFile {
        path,
        ..OrderFile::default()
    }
}

/// Each order as `seconds from>to …`.
fn summary(file: &OrderFile) -> Result<Vec<String>, String> {
    let list = file
        .read(&Progress::default())
        .map_err(|error| format!("{error:#}"))?;
    let name = |place: Option<usize>| place.map_or("?", |place| &list.places[place].name);
    let order = |(number, order): (usize, &Order)| {
        let lines = list
            .lines(number)
            .iter()
            .map(|line| format!(" {}>{}", name(Some(line.from())), name(line.to())));
        format!(
            "{}{}",
            order.released as f64 / 1000.0,
            lines.collect::<String>()
        )
    };
    Ok(list.orders.iter().enumerate().map(order).collect())
}

fn read(text: impl AsRef<[u8]>) -> Result<Vec<String>, String> {
    summary(&file(&TempDir::new().unwrap(), "orders.csv", text))
}

fn times(cells: &[&str]) -> Result<Vec<String>, String> {
    read(cells.iter().fold("time;from\n".to_owned(), |text, cell| {
        format!("{text}{cell};a\n")
    }))
}

#[test]
fn a_file_reads_the_same_however_it_was_saved() {
    let utf16: Vec<u8> = "\u{feff}time\tfrom\tto\r\n1.5\ta\tb\r\n0\tc\tb\r\n"
        .encode_utf16()
        .flat_map(u16::to_le_bytes)
        .collect();
    for text in [
        &b"time,from,to\n1.5,a,b\n0,c,b\n"[..],
        b"\xEF\xBB\xBFTime;FROM;To\r\n1,5;a   ;b\r\n\r\n;;\r\n0;c;b",
        b"time|from|to\r1.5|a|b\r0|c|b\r",
        b"Orders, from last month\nsep=,\n\n,to,time,from\n0,b,1.5,\"a\"\n,to,time,from\n1,b,0,c,\n",
        &utf16,
    ] {
        assert_eq!(read(text).unwrap(), ["0 c>b", "1.5 a>b"]);
    }
}

#[test]
fn the_earliest_date_is_the_start_in_any_notation() {
    for dates in [
        ["2023-10-20 07:18", "2023-10-19T07:17:30"],
        ["20/10/2023 07:18", "19/10/2023 07:17:30.000"],
        ["10/20/23 7:18 AM", "10/19/23 7:17:30 am"],
        ["20.10.2023 07:18", "19-Oct-2023 07:17:30"],
        ["2023-10-20T09:18:00+02:00", "Oct 19, 2023 07:17:30Z"],
    ] {
        assert_eq!(times(&dates).unwrap(), ["0 a>?", "86430 a>?"], "{dates:?}");
    }
    assert_eq!(times(&["07:18", "07:20:15"]).unwrap(), ["0 a>?", "135 a>?"]);
}

#[test]
fn a_later_date_settles_an_ambiguous_one_or_the_user_must() {
    assert_eq!(
        times(&["01/02/2024", "13/02/2024"]).unwrap()[1],
        "1036800 a>?"
    );
    assert_eq!(
        times(&["01/02/2024", "01/13/2024"]).unwrap()[1],
        "950400 a>?"
    );
    assert!(
        times(&["01/02/2024", "02/02/2024"])
            .unwrap_err()
            .contains("row 2: the date 01/02/2024 is ambiguous")
    );
    assert!(
        times(&["13/02/2024", "02/13/2024"])
            .unwrap_err()
            .contains("row 3: 02/13/2024 has its month first")
    );
    let folder = TempDir::new().unwrap();
    let mut file = file(
        &folder,
        "o.csv",
        "day,at,from\n01/02/2024,8:00,a\n02/02/2024,9:00,a\n",
    );
    (file.dates, file.columns.time, file.columns.clock) = (
        Some(DateOrder::DayFirst),
        Some("day".into()),
        Some("at".into()),
    );
    assert_eq!(summary(&file).unwrap()[1], "90000 a>?");
}

#[test]
fn a_bad_row_is_named_with_its_cause() {
    for (text, cause) in [
        ("time,from\n0,a\n\nsoon,a\n", "row 4: \"soon\" is neither"),
        ("time,from\r\n0,a\r\n\r\n1,\r\n", "row 4: it names no place"),
        ("\r\rtime,from\r0,a\r\r1,", "row 6: it names no place"),
        ("time,from\n-1,a\n", "row 2: a time of -1"),
        ("time,from\n\"1,200\",a\n", "row 2: 1,200 could have"),
        (
            "time,from\n0,a\n2024-01-01,a\n",
            "row 3: \"2024-01-01\" is not written as",
        ),
        ("time,from\n1,5,a\n", "row 2: it has 3 values"),
        (
            "time,from,note\n0,a,\"oops\n1,b,x\n",
            "quotation mark is not closed",
        ),
        ("time,from,due\n50,a,20\n", "row 2: it is due before"),
        ("time,form\n0,a\n", "did you mean \"form\""),
        ("time,from,from\n0,a,b\n", "two columns named"),
        ("time,from\n", "no rows"),
        ("", "it is empty"),
    ] {
        let error = read(text).unwrap_err();
        assert!(
            error.contains(cause) && error.contains("orders.csv"),
            "{error}"
        );
    }
}

#[test]
fn an_orders_lines_are_gathered_and_other_rows_are_counted() {
    let folder = TempDir::new().unwrap();
    let text =
        "Id,Kind,time,from,to,priority\nB,go,9,a,x,low\nA,GO,5,b,,2\nC,stay,1,c,x,\nB,go,3,d,x,\n";
    let mut file = file(&folder, "o.csv", text);
    file.columns.order = Some("id".into());
    file.filter.insert("kind".into(), Wanted::Text("go".into()));
    assert_eq!(summary(&file).unwrap(), ["3 a>x d>x", "5 b>?"]);
    let list = file.read(&Progress::default()).unwrap();
    assert_eq!([list.name(0), list.name(1)], ["B", "A"]);
    assert_eq!([list.orders[0].rank(), list.orders[1].rank()], [1, 0]);
    assert!(
        list.notes
            .iter()
            .any(|note| note.contains("leaves out 1 of 4"))
    );
}

#[test]
fn locations_are_joined_scaled_and_moved() {
    let folder = TempDir::new().unwrap();
    let mut orders = file(&folder, "o.csv", "from\nh-06  \nnowhere\n");
    let path = file(&folder, "l.csv", "Bin,Coord\nH-06,\"[10, 4.0]\"\nH-07,x\n").path;
    let columns = LocationColumns {
        name: Some("bin".into()),
        x: Some("coord".into()),
        y: Some("coord".into()),
        level: None,
    };
    orders.locations = Some(LocationFile {
        path,
        columns,
        scale: Some(Scale::ByAxis([0.5, -1.0])),
        origin: [1.0, 20.0],
        sheet: None,
    });
    let list = orders.read(&Progress::default()).unwrap();
    assert_eq!(
        [list.places[0].at, list.places[1].at],
        [Some([6.0, 16.0]), None]
    );
}

#[test]
fn a_spreadsheet_is_read_with_its_typed_dates_and_numbers() {
    let mut workbook = Workbook::new();
    let sheet = workbook.add_worksheet();
    sheet
        .write(0, 0, "Picks")
        .unwrap()
        .write_row(2, 1, ["Time", "From", "To"])
        .unwrap();
    for (row, minute) in [(3, 20), (5, 18)] {
        let moment = ExcelDateTime::from_ymd(2024, 2, 1)
            .unwrap()
            .and_hms(7, minute, 0)
            .unwrap();
        sheet
            .write_with_format(
                row,
                1,
                &moment,
                &Format::new().set_num_format("dd/mm/yyyy hh:mm"),
            )
            .unwrap();
        sheet
            .write(row, 2, row)
            .unwrap()
            .write(row, 3, "Pack")
            .unwrap();
    }
    sheet.write(5, 16_000, "stray").unwrap();
    let folder = TempDir::new().unwrap();
    let file = file(&folder, "o.xlsx", workbook.save_to_buffer().unwrap());
    assert_eq!(summary(&file).unwrap(), ["0 5>Pack", "120 3>Pack"]);
}

#[test]
fn a_night_shift_runs_through_midnight_and_a_due_date_lasts_its_day() {
    let times = |text: &str| {
        let folder = tempfile::tempdir().unwrap();
        let file = OrderFile {
            path: folder.path().join("orders.csv"),
            ..OrderFile::default()
        };
        std::fs::write(&file.path, text).unwrap();
        let list = file.read(&Progress::default()).unwrap();
        Vec::from_iter(
            list.orders
                .iter()
                .map(|order| [order.released, order.due().unwrap()].map(|time| time / 1000)),
        )
    };
    assert_eq!(
        times("time,from,due\n23:59:00,a,00:01\n00:00:30,a,00:02\n"),
        [[0, 120], [90, 180]]
    );
    assert_eq!(
        times("time,from,due\n2026-03-17 08:00,a,2026-03-17\n"),
        [[0, 16 * 3600]]
    );
}
