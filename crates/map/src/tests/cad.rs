//! DXF drawings written out by hand, with the sizes that their numbers give.

use super::*;
use crate::raster::regions;

/// `pairs` are group codes and values, parted by white space.
fn dxf(units: u8, layers: &str, blocks: &str, entities: &str) -> String {
    let pairs = format!(
        "0 SECTION 2 HEADER 9 $ACADVER 1 AC1015 9 $INSUNITS 70 {units} 0 ENDSEC \
         0 SECTION 2 TABLES 0 TABLE 2 LAYER {layers} 0 ENDTAB 0 ENDSEC \
         0 SECTION 2 BLOCKS {blocks} 0 ENDSEC 0 SECTION 2 ENTITIES {entities} 0 ENDSEC 0 EOF"
    );
    pairs
        .split_whitespace()
        .flat_map(|word| [word, "\n"])
        .collect()
}

fn line(layer: &str, [x, y, u, v]: [f64; 4]) -> String {
    format!(" 0 LINE 8 {layer} 10 {x} 20 {y} 11 {u} 21 {v} ")
}

fn rectangle(layer: &str, [x, y, u, v]: [f64; 4]) -> String {
    format!(
        " 0 LWPOLYLINE 8 {layer} 90 4 70 1 10 {x} 20 {y} 10 {u} 20 {y} 10 {u} 20 {v} 10 {x} 20 {v} "
    )
}

fn block(name: &str, entities: &str) -> String {
    format!(" 0 BLOCK 8 0 2 {name} 70 0 10 0 20 0 {entities} 0 ENDBLK ")
}

fn hall() -> String {
    rectangle("Walls", [-20.0, -12.0, 20.0, 12.0])
}

#[track_caller]
pub(super) fn assert_spans(imported: &Imported, size: [f64; 2]) {
    let found = imported.walls_extent();
    let is_near = |axis: usize| (found[axis] / size[axis] - 1.0).abs() < 0.01;
    assert!(is_near(0) && is_near(1), "{found:?} is not {size:?}");
}

/// Whether there is wall within a pixel of a point of the drawing.
fn is_wall(floor: &Floor, at: [f64; 2]) -> bool {
    let [x, y] = floor.to_pixels(floor.from_world(at)).map(|at| at as i64);
    let mut round = (0..9).filter_map(|step| floor.index(x + step % 3 - 1, y + step / 3 - 1));
    round.any(|pixel| floor.cells[pixel] == Cell::Wall)
}

#[test]
fn each_kind_of_entity_is_wall_where_it_lies_and_not_in_its_mirror_image() {
    let folder = Folder::new();
    let blocks = " 0 BLOCK 8 0 2 inner 70 0 10 1 20 0 0 LINE 8 0 10 1 20 0 11 3 21 0 0 ENDBLK "
        .to_owned()
        + &block("outer", "0 INSERT 8 0 2 INNER 10 1 20 0 41 -2 50 90");
    for (entity, wall, floor) in [
        ("0 ARC 10 5 20 0 40 2 50 0 51 180", [5.0, 2.0], [5.0, -2.0]),
        (
            "0 ARC 10 5 20 0 40 2 50 315 51 20 210 0 220 0 230 -1",
            [-7.0, 0.0],
            [7.0, 0.0],
        ),
        (
            "0 LWPOLYLINE 90 2 10 0 20 0 42 0.5 10 8 20 0",
            [4.0, -2.0],
            [4.0, 2.0],
        ),
        (
            "0 LWPOLYLINE 90 3 43 1 10 0 20 0 10 8 20 0 10 8 20 5",
            [8.4, -0.4],
            [4.0, 0.7],
        ),
        (
            "0 ELLIPSE 10 0 20 0 11 0 21 6 40 0.5 41 0 42 3.14",
            [-3.0, 0.0],
            [3.0, 0.0],
        ),
        (
            "0 SPLINE 70 8 71 2 72 6 73 3 40 0 40 0 40 0 40 1 40 1 40 1 10 0 20 0 10 4 20 8 10 8 20 0",
            [4.0, 4.0],
            [4.0, 8.0],
        ),
        (
            "0 SPLINE 70 8 71 3 74 3 11 0 21 0 11 4 21 4 11 8 21 0",
            [2.0, 2.75],
            [2.0, 2.0],
        ),
        (
            "0 SOLID 10 0 20 0 11 4 21 0 12 0 22 4 13 4 23 4",
            [0.5, 2.0],
            [5.0, 2.0],
        ),
        (
            "0 HATCH 2 SOLID 70 1 71 0 91 1 92 1 93 2 72 2 10 0 20 0 40 3 50 0 51 180 73 0 \
             72 1 10 -3 20 0 11 3 21 0 97 0 75 0 76 1 98 0",
            [0.0, -1.5],
            [0.0, 1.5],
        ),
        ("0 INSERT 2 outer 10 5 20 5", [6.0, 1.2], [6.0, 6.0]),
        (
            "0 INSERT 2 outer 10 5 20 5 210 0 220 0 230 -1",
            [-6.0, 1.2],
            [6.0, 1.2],
        ),
        (
            "0 INSERT 2 inner 10 0 20 0 41 2 70 2 71 3 44 6 45 3",
            [9.5, 6.0],
            [5.0, 6.0],
        ),
    ] {
        let path = folder.file("plan.dxf", dxf(6, "", &blocks, &(hall() + entity)));
        let found = import(&path, &[]).floor;
        assert!(is_wall(&found, wall) && !is_wall(&found, floor), "{entity}");
    }
}

#[test]
fn a_round_wall_is_closed_at_any_resolution_and_keeps_its_size() {
    let folder = Folder::new();
    let path = folder.file(
        "plan.dxf",
        dxf(4, "", "", "0 CIRCLE 10 5e8 20 -3e9 40 15000"),
    );
    for resolution in ["auto", "0.1", "0.033"] {
        let imported = import(&path, &[("resolution", resolution), ("outside", "free")]);
        assert_spans(&imported, [30.0; 2]);
        let floor = imported.floor;
        assert_eq!(
            regions(&floor.free_mask(), floor.width, floor.height)
                .sizes
                .len(),
            2
        );
    }
}

#[test]
fn the_first_choice_of_layers_has_obstacles_alone_and_can_be_overruled() {
    let folder = Folder::new();
    let grid = |at: i32| {
        let at = f64::from(at) * 2.0;
        line("L7", [at, -12.0, at, 12.0]) + &line("L7", [-20.0, at, 20.0, at])
    };
    let entities = [
        hall(),
        (-3..3).map(grid).collect(),
        "0 INSERT 8 Bays 2 rack 10 0 20 0".to_owned(),
        line("A-DOOR", [10.0, 0.0, 11.0, 0.0]),
        line("Old", [12.0, 0.0, 12.0, 5.0]),
        rectangle("Blatt", [-30.0, -20.0, 30.0, 20.0]),
        line("Walls", [-15.0, 0.0, -15.0, 1.0]),
        "0 ARC 8 Walls 10 -15 20 0 40 1 50 0 51 90 0 ARC 8 Walls 10 -15 20 5 40 1 50 0 51 90"
            .into(),
    ];
    let rack = block("rack", &rectangle("0", [1.0, 1.0, 9.0, 2.0]));
    let text = dxf(6, "0 LAYER 2 Old 70 0 62 -7", &rack, &entities.concat());
    let path = folder.file("plan.dxf", text);
    let walls = |imported: &Imported| {
        let layers = imported
            .floor
            .provenance
            .drawing
            .iter()
            .flat_map(|it| &it.layers);
        let names: Vec<_> = layers.filter(|it| it.wall).map(|it| &*it.name).collect();
        names.join(" ")
    };
    let first = import(&path, &[]);
    assert_eq!(walls(&first), "Bays Walls");
    assert_spans(&first, [40.0, 24.0]);
    assert!(!is_wall(&first.floor, [-14.3, 0.7]) && is_wall(&first.floor, [-14.3, 5.7]));
    let chosen = import(&path, &[("layers", " old, BLATT ")]);
    assert_eq!(walls(&chosen), "Blatt Old");
    assert_spans(&chosen, [60.0, 40.0]);
    assert!(refusal(&path, &[("layers", "wals")]).contains("did you mean Walls?"));
}

#[test]
fn missing_units_are_guessed_and_wrong_ones_get_the_advice_that_mends_them() {
    let folder = Folder::new();
    for (stated, unit, name) in [(0, 1e3, "mm"), (0, 1.0, "m"), (1, 1.0, "m"), (6, 1e3, "mm")] {
        let walls = rectangle("0", [0.0, 0.0, 40.0 * unit, 24.0 * unit]);
        let path = folder.file("plan.dxf", dxf(stated, "", "", &walls));
        let plan = Plan::read(
            &path,
            &settings(&[("resolution", "20")]),
            &Progress::default(),
        );
        let said = plan.unwrap().warnings.join("\n");
        assert_eq!(advised(&said, "units"), name, "{said}");
        assert_eq!(said.contains("implausible"), stated != 0);
        let mended = import(&path, &[("units", name)]);
        assert_spans(&mended, [40.0, 24.0]);
        assert!(!mended.floor.provenance.warnings.concat().contains("units"));
    }
}

#[test]
fn a_stray_is_left_out_and_the_walls_round_a_busy_middle_are_not() {
    let folder = Folder::new();
    let corners = [
        [-20.0, -12.0],
        [20.0, -12.0],
        [20.0, 12.0],
        [-20.0, 12.0],
        [-20.0, -12.0],
    ];
    let side = |pair: &[[f64; 2]]| line("0", [pair[0][0], pair[0][1], pair[1][0], pair[1][1]]);
    let machine = |at: i32| rectangle("0", [0.0, 0.0, 1.0, 1.0 + f64::from(at) / 100.0]);
    let busy: String = corners
        .windows(2)
        .map(side)
        .chain((0..50).map(machine))
        .collect();
    for plan in [hall(), busy] {
        for stray in [
            String::new(),
            line("Walls", [150.0, 0.0, 151.0, 1.0]),
            line("Walls", [-1.0, -1.0, 5e5, 3e6]),
            "0 CIRCLE 8 Walls 10 -1e9 20 1e9 40 3 0 CIRCLE 8 Walls 10 1e9 20 -1e9 40 3".to_owned(),
        ] {
            let plan = plan.replace("8 0", "8 Walls") + &stray;
            let path = folder.file("plan.dxf", dxf(6, "", "", &plan));
            assert_spans(&import(&path, &[]), [40.0, 24.0]);
            if stray.contains("150") {
                assert!(warnings(&path, &[]).contains("strays=true"));
                assert_spans(&import(&path, &[("strays", "true")]), [171.0, 24.0]);
            }
        }
    }
}

#[test]
fn a_plan_is_told_from_strays_of_any_kind_size_and_place() {
    let folder = Folder::new();
    let mut random = fastrand::Rng::with_seed(1);
    let squares = |count: u32, [x, y]: [f64; 2], pitch: f64| -> String {
        let corner = |at: u32| {
            [
                x + pitch * f64::from(at % 12),
                y + pitch * f64::from(at / 12),
            ]
        };
        (0..count)
            .map(corner)
            .map(|[x, y]| rectangle("Walls", [x, y, x + 0.3, y + 0.3]))
            .collect()
    };
    let sides = [
        [0, 0, 60, 0],
        [60, 0, 60, 40],
        [60, 40, 0, 40],
        [0, 40, 0, 0],
    ];
    let of_lines: String = sides
        .map(|side| line("Walls", side.map(f64::from)))
        .concat();
    let closed = rectangle("Walls", [0.0, 0.0, 60.0, 40.0]);
    let plans = [
        (
            closed.clone() + &squares(12, [5.0, 20.0], 4.0),
            [60.0, 40.0],
        ),
        (of_lines + &squares(144, [1.0, 1.0], 0.5), [60.0, 40.0]),
        (
            closed + &rectangle("Walls", [70.0, 0.0, 130.0, 40.0]),
            [130.0, 40.0],
        ),
        (squares(96, [0.0, 0.0], 5.0), [55.3, 35.3]),
        (
            "0 CIRCLE 8 Walls 10 30 20 20 40 30".to_owned() + &squares(24, [28.0, 20.0], 0.5),
            [60.0, 60.0],
        ),
    ];
    for (plan, size) in plans {
        for kind in 0..6 {
            let far = 10f64.powf(3.5 + 3.0 * random.f64());
            let [x, y] = (glam::DVec2::from_angle(7.0 * random.f64()) * far).to_array();
            let stray = match kind {
                0 => String::new(),
                1 => squares(24, [x, y], 1.0),
                2 => line("Walls", [30.0 - x, 20.0 - y, 30.0 + x, 20.0 + y]),
                3 => line("Walls", [30.0, 20.0, x, y]),
                4 => format!(" 0 CIRCLE 8 Walls 10 30 20 20 40 {far} "),
                _ => squares(1, [x, y], 1.0) + &squares(2, [-x, y / 9.0], 1.0),
            };
            let path = folder.file("plan.dxf", dxf(6, "", "", &format!("{plan} {stray}")));
            println!("{size:?}, stray {kind} at {x}, {y}");
            assert_spans(&import(&path, &[("resolution", "0.1")]), size);
        }
    }
}

#[test]
fn a_clipped_block_is_named() {
    let objects = " 0 ENDSEC 0 SECTION 2 OBJECTS 0 SPATIAL_FILTER 5 99 100 AcDbFilter 100 AcDbSpatialFilter 70 2 10 0 20 0 10 1 20 1 71 1";
    let folder = Folder::new();
    let path = folder.file("plan.dxf", dxf(6, "", "", &(hall() + objects)));
    assert!(warnings(&path, &[]).contains("clipped"));
}

#[test]
fn the_outer_line_of_a_hollow_wall_is_no_frame() {
    let folder = Folder::new();
    let walls = hall() + &rectangle("Walls", [-19.7, -11.7, 19.7, 11.7]);
    let path = folder.file("plan.dxf", dxf(6, "", "", &walls));
    assert!(!warnings(&path, &[]).contains("frame"));
}

#[test]
fn a_drawing_is_read_the_same_however_it_was_saved() {
    let folder = Folder::new();
    let layers = "0 LAYER 5 A1 2 Walls 70 0 62 7 0 LAYER 5 A2 2 Stützen 70 0 62 7";
    let text = dxf(
        6,
        layers,
        "",
        &(hall() + "0 CIRCLE 8 Stützen 10 3 20 4 40 1"),
    );
    let text = text.replace("AC1015", "AC1027");
    let path = folder.file("plan.dxf", &text);
    let expected = import(&path, &[]).floor;
    let document = acadrust::DxfReader::from_file(&path)
        .unwrap()
        .read()
        .unwrap();
    let utf16 = format!("\u{feff}{text}");
    for (name, bytes) in [
        ("crlf.DXF", text.replace('\n', "\r\n").into_bytes()),
        ("padded.dxf", text.replace('\n', " \t\n").into_bytes()),
        ("cr.dxf", text.replace('\n', "\r").into_bytes()),
        ("bom.dxf", format!("\u{feff}\n{text}\n").into_bytes()),
        (
            "wide.dxf",
            utf16.encode_utf16().flat_map(u16::to_le_bytes).collect(),
        ),
        (
            "binary.dxf",
            acadrust::DxfWriter::new_binary(&document)
                .write_to_vec()
                .unwrap(),
        ),
        (
            "plan.dwg",
            acadrust::DwgWriter::write_to_vec(&document).unwrap(),
        ),
    ] {
        let path = folder.file(name, bytes);
        assert!(
            import(&path, &[("layers", "stützen,walls")]).floor == expected,
            "{name}"
        );
    }
}

#[test]
fn a_damaged_or_endless_drawing_is_refused_and_another_file_is_not_loaded() {
    let folder = Folder::new();
    let whole = dxf(6, "", "", &hall());
    let insert = "0 INSERT 2 a 10 0 20 0";
    let circles =
        block("a", "0 CIRCLE 40 1") + &block("b", "0 INSERT 2 a 70 30000 71 30000 44 1 45 1");
    for (text, cause) in [
        (whole[..whole.len() - 40].to_owned(), "truncated"),
        (dxf(6, "", "", "0 TEXT 1 Dock"), "no lines"),
        (dxf(6, "", &block("a", insert), insert), "in itself"),
        (dxf(6, "", &circles, "0 INSERT 2 b"), "more than the limit"),
    ] {
        let said = refusal(&folder.file("plan.dxf", text), &[]);
        assert!(said.contains("plan.dxf") && said.contains(cause), "{said}");
    }
    folder.file(
        "other.dxf",
        dxf(6, "", "", &line("0", [0.0, 0.0, 50.0, 0.0])),
    );
    let reference = "0 BLOCK 2 a 70 4 10 0 20 0 1 other.dxf 0 ENDBLK";
    let path = folder.file("plan.dxf", dxf(6, "", reference, &(hall() + insert)));
    assert_spans(&import(&path, &[]), [40.0, 24.0]);
    assert!(warnings(&path, &[]).contains("not in this file"));
}

#[test]
#[ignore = "needs SWARMFLOOR_TEST_DATA"]
fn data_drawings_have_their_measured_sizes() {
    let data = PathBuf::from(std::env::var_os("SWARMFLOOR_TEST_DATA").unwrap()).join("buildings");
    for (name, setting, size) in [
        (
            "dxf/pavilion_qcad_m.dxf",
            ("layers", "Walls"),
            [50.32, 21.42],
        ),
        (
            "dxf/pavilion_freecad_r12_mm.dxf",
            ("units", "auto"),
            [51.995, 22.155],
        ),
        ("dxf/gallery_qcad.dxf", ("layers", "auto"), [45.49, 29.92]),
        ("dxf/iso_office_qcad.dxf", ("layers", "auto"), [20.0, 11.0]),
        (
            "pdf/house_solvespace_1to100.pdf",
            ("drawing_scale", "100"),
            [10.78, 15.92],
        ),
        (
            "pdf/pavilion_freecad.pdf",
            ("drawing_scale", "37.795"),
            [51.995, 22.155],
        ),
    ] {
        assert_spans(&import(&data.join(name), &[setting]), size);
    }
    for name in ["dxf/entities_r12_binary.dxf", "dwg/entities_2018.dwg"] {
        assert!(import(&data.join(name), &[]).counts.occupied > 0);
    }
}
