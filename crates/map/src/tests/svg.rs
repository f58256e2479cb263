//! One room, as different programs write it.

use super::*;
use crate::raster::regions;

const PAGE: &str = r#"width="300" height="200""#;

/// A room with a pillar, in units of `scale` for each pixel of the plain one.
fn room(folder: &Folder, size: &str, head: &str, style: &str, scale: f64) -> PathBuf {
    let rectangle = |[x, y, width, height]: [f64; 4]| {
        format!(r#"<rect x="{x}" y="{y}" width="{width}" height="{height}" {style}/>"#)
    };
    let shapes = [[10.0, 10.0, 280.0, 180.0], [100.0, 80.0, 40.0, 30.0]]
        .map(|sides| rectangle(sides.map(|side| side * scale)));
    folder.file(
        "room.svg",
        format!(
            r#"<svg xmlns="http://www.w3.org/2000/svg" {size}>{head}{}</svg>"#,
            shapes.concat()
        ),
    )
}

fn plain(folder: &Folder) -> Floor {
    import(
        &room(
            folder,
            PAGE,
            "",
            r#"fill="none" stroke="black" stroke-width="2""#,
            1.0,
        ),
        &[],
    )
    .floor
}

/// The room and the pillar's inside, and no leak between them or to the page.
#[track_caller]
fn assert_closed(path: &Path) -> Floor {
    let floor = import(path, &[("outside", "free")]).floor;
    assert_eq!(
        regions(&floor.free_mask(), floor.width, floor.height)
            .sizes
            .len(),
        3
    );
    floor
}

#[test]
fn colours_of_modern_css_are_drawn_as_on_a_light_page() {
    let folder = Folder::new();
    let expected = plain(&folder);
    for (head, paints) in [
        (
            "",
            "fill:light-dark(#fff, #121212);stroke:light-dark(rgb(0, 0, 0), rgb(255, 255, 255))",
        ),
        (
            "",
            "fill:var(--paper, none);stroke:var(--ink, var(--other, #000))",
        ),
        (
            "<style>:root{--ink:#000;--paper:light-dark(#fff, var(--dark, #121212))}</style>",
            "fill:var(--paper);stroke:var(--ink, #fff)",
        ),
        ("", "fill:oklch(1 0 0);stroke:rgb(0 0 0 / 100%)"),
    ] {
        let path = room(
            &folder,
            PAGE,
            head,
            &format!(r#"style="{paints}" stroke-width="2""#),
            1.0,
        );
        assert_eq!(import(&path, &[]).floor, expected, "{paints}");
        assert!(!warnings(&path, &[]).contains("room.svg"), "{paints}");
    }
}

#[test]
fn what_cannot_be_drawn_is_named() {
    let folder = Folder::new();
    let path = room(
        &folder,
        PAGE,
        "<text>Dock</text>",
        r#"fill="none" stroke="var(--unset)""#,
        1.0,
    );
    let said = warnings(&path, &[]);
    assert!(
        ["var(--unset)", "text is left out", "no wall was found"]
            .iter()
            .all(|part| said.contains(part)),
        "{said}"
    );
    let endless = room(
        &folder,
        PAGE,
        "<style>*{--a:var(--a)var(--a)}</style>",
        r#"fill="var(--a)""#,
        1.0,
    );
    assert!(refusal(&endless, &[]).contains("without end"));
}

#[test]
fn a_stroke_that_does_not_scale_keeps_its_width() {
    let folder = Folder::new();
    let expected = plain(&folder);
    for (head, effect) in [
        (
            "",
            r#"vector-effect="non-scaling-stroke" stroke-miterlimit="10""#,
        ),
        (
            "",
            r#"style="vector-effect: non-scaling-stroke;stroke-miterlimit:4""#,
        ),
        (
            "<style>rect { vector-effect:non-scaling-stroke }</style>",
            "",
        ),
    ] {
        for scale in [0.125, 64.0] {
            let size = format!(
                r#"{PAGE} viewBox="0 0 {} {}""#,
                300.0 * scale,
                200.0 * scale
            );
            let path = room(
                &folder,
                &size,
                head,
                &format!(r#"fill="none" stroke="black" stroke-width="2" {effect}"#),
                scale,
            );
            assert_eq!(import(&path, &[]).floor, expected, "{effect}, {scale}");
        }
    }
}

#[test]
fn a_hairline_is_a_closed_wall_at_any_width_and_angle() {
    let folder = Folder::new();
    for (width, angle) in [(0.3, 0), (0.13, 1), (0.01, 2), (1e-5, 3)] {
        let style = format!(
            r#"fill="none" stroke="dimgrey" stroke-width="{width}" transform="rotate({angle} 150 100)""#
        );
        assert_closed(&room(&folder, PAGE, "", &style, 1.0));
    }
}

#[test]
fn a_drawing_at_full_size_gives_a_floor_of_that_size() {
    let folder = Folder::new();
    for (size, scale) in [
        (r#"viewBox="0 0 30 20""#, 0.1),
        (r#"viewBox="0 0 30000 20000""#, 100.0),
        (
            r#"width="30000mm" height="20000mm" viewBox="0 0 30000 20000""#,
            100.0,
        ),
        (
            r#"width="3000cm" height="2000cm" viewBox="0 0 300 200""#,
            1.0,
        ),
    ] {
        let path = room(
            &folder,
            size,
            "",
            &format!(r#"fill="none" stroke="black" stroke-width="{scale}""#),
            scale,
        );
        assert_eq!(assert_closed(&path).size(), [30.0, 20.0], "{size}");
    }
    let in_feet = room(&folder, PAGE, "", r#"fill="none" stroke="black""#, 1.0);
    assert!((import(&in_feet, &[("units", "ft")]).floor.size()[0] - 91.44).abs() < 0.05);
}

#[test]
fn a_drawing_that_is_too_large_names_a_scale_that_fits() {
    let folder = Folder::new();
    let path = room(
        &folder,
        r#"width="900000" height="400" viewBox="0 0 90000000 40000""#,
        "",
        "",
        1.0,
    );
    let said = refusal(&path, &[("units", "page")]);
    assert_eq!(
        import(&path, &[("svg_scale", advised(&said, "svg_scale"))])
            .floor
            .width,
        9000
    );
}

#[test]
fn graph_paper_is_no_wall_and_light_hairlines_are_when_inverted() {
    let folder = Folder::new();
    let expected = plain(&folder);
    let rule = |at: u32| {
        format!(
            r#"<path d="M{0} 0V200M0 {0}H300" stroke="black" stroke-width="0.1"/>"#,
            20 * at + 5
        )
    };
    let paper: String = (0..9).map(rule).collect();
    let ruled = room(
        &folder,
        PAGE,
        &paper,
        r#"fill="none" stroke="black" stroke-width="2""#,
        1.0,
    );
    assert_eq!(import(&ruled, &[]).floor, expected);
    let dark = room(
        &folder,
        PAGE,
        r#"<rect width="300" height="200"/>"#,
        r#"fill="none" stroke="white" stroke-width="0.1""#,
        1.0,
    );
    assert_eq!(import(&dark, &[("invert", "true")]).floor, expected);
    let widthless = room(
        &folder,
        PAGE,
        "",
        r#"style="fill:none;stroke:black;stroke-width:0""#,
        1.0,
    );
    assert!(warnings(&widthless, &[]).contains("stroke-width of 0"));
}

#[test]
fn a_scale_on_a_full_size_drawing_keeps_its_size_or_says_what_it_makes_of_it() {
    let folder = Folder::new();
    let size = r#"width="30000mm" height="20000mm" viewBox="0 0 30000 20000""#;
    let path = room(&folder, size, "", r#"fill="none" stroke="black""#, 100.0);
    assert_eq!(
        import(&path, &[("svg_scale", "0.5")]).floor.size(),
        [30.0, 20.0]
    );
    assert!(warnings(&path, &[("resolution", "0.1")]).contains("makes it 60.0 m long"));
}
