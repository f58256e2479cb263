//! PDFs written out by hand. At 1:100 a metre is 28.35 points.

use super::cad::assert_spans;
use super::*;
use crate::raster::regions;

/// A hall of 20 × 10 m at 1:100, in the thinnest of lines.
const HALL: &str = "0 w 100 100 566.93 283.46 re S ";

/// Each page is its further keys, and its contents.
fn pdf(pages: &[(&str, &str)]) -> String {
    let kids: String = (0..pages.len())
        .map(|at| format!("{} 0 R ", 5 + 2 * at))
        .collect();
    let mut objects = vec![
        "<</Type/Catalog/Pages 2 0 R/OCProperties<</OCGs[3 0 R 4 0 R]/D<<>>>>>>".to_owned(),
        format!("<</Type/Pages/Kids[{kids}]/Count {}>>", pages.len()),
        "<</Type/OCG/Name(A-WALL)>>".to_owned(),
        "<</Type/OCG/Name(A-GRID)>>".to_owned(),
    ];
    for (keys, contents) in pages {
        objects.push(format!(
            "<</Type/Page/Parent 2 0 R/MediaBox[0 0 842 595]{keys}/Contents {} 0 R\
             /Resources<</Properties<</wall 3 0 R/grid 4 0 R>>>>>>",
            objects.len() + 2
        ));
        let length = contents.len();
        objects.push(format!("<</Length {length}>>stream\n{contents}\nendstream"));
    }
    let (mut text, mut table) = ("%PDF-1.6\n".to_owned(), String::new());
    for (number, object) in (1..).zip(&objects) {
        table += &format!("{:010} 00000 n \n", text.len());
        text += &format!("{number} 0 obj\n{object}\nendobj\n");
    }
    let (size, start) = (objects.len() + 1, text.len());
    format!(
        "{text}xref\n0 {size}\n0000000000 65535 f \n{table}trailer<</Size {size}/Root 1 0 R>>\n\
         startxref\n{start}\n%%EOF\n"
    )
}

fn rooms(path: &Path, values: &[(&str, &str)]) -> usize {
    let floor = import(path, &[values, &[("outside", "free")]].concat()).floor;
    regions(&floor.free_mask(), floor.width, floor.height)
        .sizes
        .len()
}

#[test]
fn a_page_has_the_size_that_its_scale_gives() {
    let folder = Folder::new();
    let pages = ["", "/Rotate 90", "/UserUnit 2", "/CropBox[50 50 700 400]"].map(|it| (it, HALL));
    let path = folder.file("plan.pdf", pdf(&pages));
    for (page, scale, size) in [
        ("1", "auto", [20.0, 10.0]),
        ("1", "250", [50.0, 25.0]),
        ("2", "100", [10.0, 20.0]),
        ("3", "100", [40.0, 20.0]),
        ("4", "100", [20.0, 10.0]),
    ] {
        assert_spans(
            &import(&path, &[("page", page), ("drawing_scale", scale)]),
            size,
        );
    }
    let said = warnings(&path, &[]);
    assert!(said.contains("taken as 1:100") && said.contains("4 pages"));
    assert!(refusal(&path, &[("page", "5")]).contains("its last is 4"));
}

#[test]
fn thin_lines_and_thin_areas_are_closed_walls_at_any_angle() {
    let folder = Folder::new();
    let areas = "200 100 300 .1 re 200 300 300 .1 re 200 100 .1 200 re 500 100 .1 200.1 re f";
    for turn in ["1 0 0 1", ".9994 .0349 -.0349 .9994", ".96 .28 -.28 .96"] {
        for walls in [HALL, areas] {
            let contents = format!("{turn} 40 0 cm 0.4 G {walls}");
            let path = folder.file("plan.pdf", pdf(&[("", &contents)]));
            assert_eq!(rooms(&path, &[]), 2, "{contents}");
        }
    }
}

#[test]
fn layers_and_clips_decide_what_is_drawn() {
    let folder = Folder::new();
    let contents = format!(
        "/OC /wall BDC {HALL} EMC /OC /grid BDC 300 50 m 300 500 l S EMC \
         q 400 200 20 20 re W n 0 0 842 595 re f Q"
    );
    let path = folder.file("plan.pdf", pdf(&[("", &contents)]));
    assert_spans(&import(&path, &[]), [20.0, 10.0]);
    assert_eq!(rooms(&path, &[]), 2);
    assert_eq!(rooms(&path, &[("layers", "a-grid,a-wall")]), 3);
}

#[test]
fn a_scan_keeps_its_size_and_lines_thinner_than_a_pixel() {
    let folder = Folder::new();
    let row = |y: u32| match y {
        0 | 399 => "00".repeat(100),
        _ => format!("7F{}FE", "FF".repeat(98)),
    };
    let bits: String = (0..400).map(row).collect();
    for kind in ["/CS/G/BPC 1", "/IM true"] {
        let contents =
            format!("566.93 0 0 283.46 100 100 cm BI/W 800/H 400{kind}/F/AHx ID {bits}> EI");
        let path = folder.file("scan.pdf", pdf(&[("", &contents)]));
        for resolution in ["auto", "0.037", "0.06", "0.09"] {
            assert_spans(&import(&path, &[("resolution", resolution)]), [20.0, 10.0]);
            assert_eq!(
                rooms(&path, &[("resolution", resolution)]),
                2,
                "{resolution}"
            );
        }
    }
}

#[test]
fn half_a_file_is_refused() {
    let (folder, whole) = (Folder::new(), pdf(&[("", HALL)]));
    let path = folder.file("plan.pdf", &whole[..whole.find("re S").unwrap()]);
    assert!(refusal(&path, &[]).contains("truncated"));
}
