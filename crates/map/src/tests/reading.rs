use image::codecs::jpeg::JpegEncoder;
use image::{GrayImage, ImageEncoder, Rgb, RgbImage};

use super::*;

const ROOM: [&str; 3] = ["####", "#...", "#..#"];

fn greys(values: &[u8]) -> DynamicImage {
    let image = GrayImage::from_raw(values.len() as u32, 1, values.to_vec());
    image.unwrap().into()
}

#[test]
fn every_format_depth_and_name_gives_the_same_floor() {
    let (folder, room) = (Folder::new(), picture(&ROOM));
    for (name, image) in [
        ("plan.png", room.clone()),
        ("Entrepôt n° 2.PNG", room.to_luma16().into()),
        ("deep.png", room.to_rgba16().into()),
        ("clear.png", picture(&["####", "#   ", "#  #"])),
        ("plan.pgm", room.to_luma8().into()),
        ("plan.BMP", room.to_rgb8().into()),
        ("plan.tiff", room.to_rgb16().into()),
        ("plan.gif", room.to_rgba8().into()),
        ("plan.webp", room.to_rgb8().into()),
        ("plan.JPG", room.to_luma8().into()),
    ] {
        let floor = import(&folder.image(name, &image), &[]).floor;
        assert_eq!(text(&floor), ROOM, "{name}");
        assert_eq!(floor.resolution, 0.05);
    }
    let misnamed = folder.file(
        "really a png.jpg",
        std::fs::read(folder.path("plan.png")).unwrap(),
    );
    let ascii = folder.file(
        "text.pgm",
        "P2\n# scan\n4 3\n15\n0 0 0 0\n0 15 8 15\n7 15 15 0\n",
    );
    for path in [misnamed, ascii] {
        assert_eq!(text(&import(&path, &[]).floor), ROOM);
    }
}

#[test]
fn a_tiff_with_a_palette_has_its_colours() {
    let mut bytes = std::io::Cursor::new(Vec::new());
    let mut encoder = tiff::encoder::TiffEncoder::new(&mut bytes).unwrap();
    let mut image = encoder
        .new_image::<tiff::encoder::colortype::Gray8>(4, 1)
        .unwrap();
    let mut palette = [0u16; 768];
    // Index 0 is white, 1 black, 2 red and 3 green.
    for at in [0, 256, 512, 2, 256 + 3] {
        palette[at] = u16::MAX;
    }
    image
        .encoder()
        .write_tag(tiff::tags::Tag::PhotometricInterpretation, 3u16)
        .unwrap();
    image
        .encoder()
        .write_tag(tiff::tags::Tag::ColorMap, &palette[..])
        .unwrap();
    image.write_data(&[0, 1, 2, 3]).unwrap();
    let floor = import(&Folder::new().file("plan.tif", bytes.into_inner()), &[]).floor;
    assert_eq!(text(&floor), [".#.."]);
    assert_eq!(
        [&floor.stations[0].pixels, &floor.stations[1].pixels],
        [&[3], &[2]]
    );
}

#[test]
fn colours_and_greys_divide_where_the_manual_says() {
    let colours = [
        [127; 3],
        [128; 3],
        [201, 49, 49],
        [49, 201, 49],
        [200, 49, 49],
        [0, 0, 255],
    ];
    let image = RgbImage::from_fn(6, 1, |x, _| Rgb(colours[x as usize]));
    let floor = import(&Folder::new().image("plan.png", &image.into()), &[]).floor;
    assert_eq!(text(&floor), ["#...##"]);
    let stations: Vec<_> = floor
        .stations
        .iter()
        .map(|s| (s.kind, s.pixels[0]))
        .collect();
    assert_eq!(
        stations,
        [(StationKind::PickUp, 3), (StationKind::DropOff, 2)]
    );
}

#[test]
fn a_photograph_is_turned_upright_and_its_drop_off_is_not_walled_in() {
    let image = RgbImage::from_fn(64, 32, |x, y| match (x, y) {
        (..8, _) => Rgb([0; 3]),
        (27..45, 9..23) => Rgb([255, 0, 0]),
        _ => Rgb([255; 3]),
    });
    let mut bytes = Vec::new();
    let mut encoder = JpegEncoder::new_with_quality(&mut bytes, 70);
    let quarter_turn_clockwise = b"II*\0\x08\0\0\0\x01\0\x12\x01\x03\0\x01\0\0\0\x06\0\0\0\0\0\0\0";
    encoder
        .set_exif_metadata(quarter_turn_clockwise.to_vec())
        .unwrap();
    image.write_with_encoder(encoder).unwrap();
    let floor = import(&Folder::new().file("photo.jpeg", bytes), &[]).floor;
    assert_eq!((floor.width, floor.height), (32, 64));
    let (top, rest) = floor.cells.split_at(8 * 32);
    assert!(top.iter().all(|&cell| cell == Cell::Wall));
    assert!(rest.iter().all(|&cell| cell == Cell::Free));
    let drop_offs = floor
        .stations
        .iter()
        .filter(|s| s.kind == StationKind::DropOff);
    assert_eq!(drop_offs.count(), 1);
}

#[test]
fn ros_modes_negate_and_transparency() {
    let folder = Folder::new();
    let image = greys(&[0, 50, 100, 150, 205, 254]);
    for (keys, cells, [free, occupied, unknown, partial]) in [
        ("negate: 0", "##???.", [1, 2, 3, 0]),
        ("negate: 1", ".???##", [1, 2, 3, 0]),
        ("negate: true\nmode: Trinary", ".???##", [1, 2, 3, 0]),
        ("Negate: '1'\nmode:", ".???##", [1, 2, 3, 0]),
        ("mode: scale", "##??..", [2, 2, 0, 2]),
        ("mode: raw", ".?#???", [1, 1, 3, 1]),
    ] {
        let found = import(
            &folder.ros("map", &image, &format!("{AT_ORIGIN}\n{keys}")),
            &[],
        );
        assert_eq!(text(&found.floor), [cells], "{keys}");
        let expected = Counts {
            free,
            occupied,
            unknown,
            partial,
        };
        assert_eq!(found.counts, expected, "{keys}");
    }
    let clear = folder.ros(
        "clear",
        &picture(&[". D"]),
        "resolution: 0.1\norigin: [2, 3, 1.5]",
    );
    let floor = import(&clear, &[]).floor;
    assert_eq!(text(&floor), [".?#"]);
    assert_eq!((floor.resolution, floor.origin), (0.1, [2.0, 3.0, 1.5]));
}

#[test]
fn unknown_grey_that_reads_as_free_is_followed_with_a_warning() {
    let folder = Folder::new();
    folder.image("scan.png", &picture(&["..?#"]));
    let keys = "image: /home/robot/scan.png\noccupied_thresh: 0.65\nfree_thresh: 0.25";
    let path = folder.file("scan.YML", format!("{keys}\n{AT_ORIGIN}"));
    let progress = Progress::default();
    assert_eq!(
        text(&load(&path, &settings(&[]), &progress).unwrap()),
        ["...#"]
    );
    assert!(progress.take_warnings()[0].contains("grey 205"));
    assert_eq!(
        text(&import(&path, &[("threshold", "206")]).floor),
        ["..##"]
    );
}

#[test]
fn an_svg_keeps_its_hairlines_and_loads_nothing_from_outside() {
    let folder = Folder::new();
    let black = r#"<svg xmlns="http://www.w3.org/2000/svg" width="6" height="3">
        <rect width="6" height="3"/></svg>"#;
    let outside = folder.file("black.svg", black);
    let drawing = format!(
        r#"<svg xmlns="http://www.w3.org/2000/svg" width="6" height="3">
        <image href="{}" width="6" height="3"/><rect x="5" width="1" height="3" fill="red"/>
        <path d="M2.5 0V3" stroke="black" stroke-width="0.3"/></svg>"#,
        outside.display()
    );
    let (path, progress) = (folder.file("plan.SVG", drawing), Progress::default());
    let floor = load(&path, &settings(&[]), &progress).unwrap();
    assert_eq!(text(&floor), ["..#..."; 3]);
    assert_eq!(floor.stations[0].pixels, [5, 11, 17]);
    assert!(
        progress
            .take_warnings()
            .concat()
            .contains("images, which are left out")
    );
    let finer = import(&path, &[("svg_scale", "2")]).floor;
    assert_eq!((finer.width, finer.size()), (12, floor.size()));
}

#[test]
fn an_svg_that_would_end_the_program_is_refused() {
    let folder = Folder::new();
    let file = |before: &str, body: &str| {
        let root = "svg xmlns='http://www.w3.org/2000/svg' width='9' height='9'";
        folder.file("plan.svg", format!("{before}<{root}>{body}</svg>"))
    };
    let square = |paint: &str| format!("<rect width='3' height='3' {paint}/>");
    let arc = |data: &str| format!("<path d='{data}'/>");
    let nested = |depth| format!("{}{}", "<g>".repeat(depth), "</g>".repeat(depth));
    let entity = |value: &str| format!("<!DOCTYPE svg [<!ENTITY a \"{value}\">]>");
    let chain = |tag: &str, key: &str, links: u32, modulus: u32| {
        let refer = |to: u32| square(&format!("{key}='url(#a{})'", to % modulus));
        let link = |at| {
            format!(
                "<{tag} id='a{at}' width='1' height='1'>{}</{tag}>",
                refer(at + 1)
            )
        };
        (0..links).map(link).collect::<String>() + &refer(0)
    };
    let tile = format!(
        "<pattern id='a' width='9e4' height='9e4'>{}</pattern>",
        square("")
    );
    for (before, body, cause) in [
        (String::new(), nested(128), "nest deeper"),
        // Refused before the parser, which would object to the tag that is never closed.
        (String::new(), "<g/>".repeat(1_000_000) + "<g>", "a million"),
        (String::new(), arc("M2 1a2 1e38 0 0 0 4 0"), "arcs"),
        (String::new(), arc("M1e38 1A2 2 0 0 0 4 0"), "arcs"),
        (entity(&nested(9999)), "&a;".to_owned(), "entities"),
        (
            entity(&"x".repeat(20_000)),
            "&a;".repeat(20_000),
            "entities",
        ),
        (String::new(), chain("mask", "mask", 3, 3), "in a loop"),
        (String::new(), chain("pattern", "fill", 3, 3), "in a loop"),
        (
            String::new(),
            chain("pattern", "fill", 3, 9) + "<style>#a2 rect { fill: url(#a0) }</style>",
            "in a loop",
        ),
        (
            String::new(),
            format!("<g fill='url(#a)'>{tile}{}</g>", square("")),
            "in a loop",
        ),
        (
            String::new(),
            chain("clipPath", "clip-path", 999, 1000),
            "deeper",
        ),
        (String::new(), tile + &square("fill='url(#a)'"), "patterns"),
    ] {
        let message = refusal(&file(&before, &body), &[]);
        assert!(message.contains(cause), "{message}");
    }

    let flood = "<filter id='a' width='9e4' height='9e4'><feFlood/></filter>";
    for (before, body) in [
        (String::new(), nested(127) + &square("")),
        (entity("fill:black"), square("style='&a;'")),
        (String::new(), chain("clipPath", "clip-path", 20, 21)),
        (
            String::new(),
            flood.to_owned() + &square("style='filter:url(#a)'"),
        ),
    ] {
        let floor = import(&file(&before, &body), &[("outside", "free")]).floor;
        assert_eq!(text(&floor)[2..4], ["###......", "........."], "{body}");
    }
}

#[test]
fn an_svg_with_shapes_very_far_away_is_drawn_or_refused() {
    let (folder, hall) = (
        Folder::new(),
        include_str!("../../../../tests/samples/hall.svg"),
    );
    let read = |drawing: String| {
        let floor = load(
            &folder.file("plan.svg", drawing),
            &settings(&[]),
            &Progress::default(),
        );
        floor
            .map(|floor| (floor.width, floor.height))
            .map_err(|error| format!("{error:#}"))
    };
    assert_eq!(
        read(hall.replace("0 0 0 4 0", "0 0 0 4 4294967295")),
        Ok((48, 32))
    );
    let overflowing = hall
        .replace("0 0 48 32", "0 0 48 0.0001")
        .replace("M22 1a", "M-1e9 1a");
    // The renderer's arithmetic is checked only in a debug build.
    let refusal = read(overflowing).err();
    assert_eq!(
        refusal.is_some_and(|why| why.contains("the reader fails on")),
        cfg!(debug_assertions)
    );
}

#[test]
fn a_bad_file_gets_a_message_with_its_name_and_the_cause() {
    let folder = Folder::new();
    let whole = std::fs::read(folder.image("whole.png", &picture(&ROOM))).unwrap();
    let jpeg = std::fs::read(folder.image("whole.jpg", &greys(&[0, 255, 90].repeat(99)))).unwrap();
    let ros = |keys: &str| format!("image: whole.png\norigin: [0, 0, 0]\n{keys}").into_bytes();
    let thresholds = "occupied_thresh: 0.65\nfree_thresh: 0.196";
    let svg =
        |body: &str| format!("<svg xmlns='http://www.w3.org/2000/svg' {body}</svg>").into_bytes();
    for (name, bytes, cause) in [
        ("empty.png", vec![], "empty"),
        ("half.png", whole[..whole.len() / 2].to_vec(), "truncated"),
        ("half.jpg", jpeg[..jpeg.len() - 40].to_vec(), "truncated"),
        ("empty.yaml", vec![], "no lines such as"),
        ("e.yaml", ros("resolution: 0,05"), "resolution has \"0,05\""),
        ("half.pgm", b"P5 4 4 255 abc".to_vec(), "truncated"),
        ("notes.txt", b"hello".to_vec(), "not a floor plan"),
        (
            "huge.pgm",
            b"P5 16385 16384 255 ".to_vec(),
            "16385×16384 pixels is too large",
        ),
        ("huge.svg", svg("width='1e6' height='1e6'>"), "too large"),
        (
            "deep.svg",
            svg(&format!(
                ">{}{}",
                "<g>".repeat(100_000),
                "</g>".repeat(100_000)
            )),
            "nest",
        ),
        ("black.pgm", b"P2 2 1 255 0 0".to_vec(), "no free floor"),
        ("plan.PDF", b"%PDF-1.7".to_vec(), "truncated"),
        ("plan.dxf", vec![], "empty"),
        ("plan.dwg", b"AC1032".to_vec(), "save it as DXF"),
        ("a.yaml", ros(thresholds), "resolution"),
        (
            "b.yaml",
            ros(&format!("resolution: 0\n{thresholds}")),
            "above 0",
        ),
        (
            "c.yaml",
            ros(&format!("resolution: 1\nmode: fast\n{thresholds}")),
            "trinary",
        ),
        (
            "d.yaml",
            ros("resolution: 1\noccupied_thresh: 65\nfree_thresh: 20"),
            "from 0 to 1",
        ),
    ] {
        let message = refusal(&folder.file(name, bytes), &[]);
        assert!(
            message.contains(name) && message.contains(cause),
            "{message}"
        );
    }
}

#[test]
#[ignore = "needs SWARMFLOOR_TEST_DATA"]
fn data_maps_have_the_counts_that_nav2_gives() {
    let plans = PathBuf::from(std::env::var_os("SWARMFLOOR_TEST_DATA").unwrap()).join("plans");
    let table = std::fs::read_to_string(plans.join("expected.tsv")).unwrap();
    assert!(table.lines().count() > 1);
    for line in table.lines().skip(1) {
        let (name, expected) = line.split_once('\t').unwrap();
        if expected.starts_with("error") {
            assert!(refusal(&plans.join(name), &[]).contains(name));
            continue;
        }
        let Imported { floor, counts } = import(&plans.join(name), &[]);
        let size = format!("{}\t{}\t{}", floor.width, floor.height, floor.resolution);
        let counts = [counts.free, counts.occupied, counts.unknown, counts.partial];
        let counts = counts.map(|count| count.to_string()).join("\t");
        assert_eq!(format!("ok\t{size}\t{counts}"), expected, "{name}");
    }
}

#[test]
fn the_smoothed_rim_of_a_drop_off_is_no_wall() {
    let picture = image::RgbImage::from_fn(60, 60, |x, y| {
        match [x, y].map(|at| at.abs_diff(30)).into_iter().max() {
            Some(..10) => [230, 32, 32].into(),
            Some(10) => [233, 60, 60].into(),
            Some(29..) => [0; 3].into(),
            _ => [255; 3].into(),
        }
    });
    let path = Folder::new();
    let file = path.file("plan.png", "");
    picture.save(&file).unwrap();
    let floor = load(&file, &settings(&[]), &Progress::default()).unwrap();
    assert!((15..45).all(|x| floor.is_free(x, 30)));
}
