//! Readings that are implausible, and whether the advice on them works.

use super::*;

/// A hall of 200 by 120 pixels with two racks: 2,528 pixels of wall and 2,400 of rack.
fn hall(floor: u8, wall: u8, rack: u8) -> DynamicImage {
    let grey = |x: u32, y: u32| match (x, y) {
        (..4 | 196.., _) | (_, ..4 | 116..) => wall,
        (40..160, 30..40 | 70..80) => rack,
        _ => floor,
    };
    image::GrayImage::from_fn(200, 120, |x, y| [grey(x, y)].into()).into()
}

#[test]
fn pale_walls_get_a_threshold_that_finds_them() {
    let folder = Folder::new();
    let dark = folder.image("dark.png", &hall(255, 0, 90));
    assert_eq!(warnings(&dark, &[]), "");
    let walls = import(&dark, &[]).counts.occupied;
    for (floor, wall, rack) in [
        (255, 190, 170),
        (255, 130, 130),
        (255, 0, 200),
        (235, 210, 210),
        (255, 140, 220),
    ] {
        let path = folder.image("pale.png", &hall(floor, wall, rack));
        let said = warnings(&path, &[]);
        let mended = [("threshold", advised(&said, "threshold"))];
        assert_eq!(import(&path, &mended).counts.occupied, walls, "{said}");
        assert_eq!(warnings(&path, &mended), "");
    }
}

#[test]
fn a_thin_pale_wall_is_noticed_beside_much_black() {
    let grey = |x: u32, y: u32| match (x, y) {
        (10 | 189, 10..110) | (10..190, 10 | 109) => 170,
        (30..170, 30..50 | 70..90) => 0,
        _ => 255,
    };
    let folder = Folder::new();
    let path = folder.image(
        "thin.png",
        &image::GrayImage::from_fn(200, 120, |x, y| [grey(x, y)].into()).into(),
    );
    let said = warnings(&path, &[]);
    assert!(
        !import(&path, &[("threshold", advised(&said, "threshold"))])
            .floor
            .is_free(0, 0)
    );
}

#[test]
fn a_plan_with_no_walls_or_hardly_any_floor_is_named() {
    let folder = Folder::new();
    assert!(
        warnings(&folder.image("blank.png", &hall(255, 255, 255)), &[])
            .contains("no wall was found")
    );
    assert!(warnings(&folder.image("blue.png", &hall(40, 255, 40)), &[]).contains("invert=true"));
}

#[test]
fn a_scan_opened_without_its_yaml_names_that_or_a_threshold() {
    let folder = Folder::new();
    let image = folder.image("scan.png", &hall(254, 0, 205));
    let said = warnings(&image, &[]);
    assert!(
        !import(&image, &[("threshold", advised(&said, "threshold"))])
            .floor
            .is_free(50, 35)
    );
    folder.file(
        "office.yml",
        format!("image: scan.png\noccupied_thresh: 0.65\nfree_thresh: 0.196\n{AT_ORIGIN}"),
    );
    assert!(warnings(&image, &[]).contains("office.yml"));
}

#[test]
fn yaml_is_read_as_nav2_reads_it() {
    let (folder, image) = (Folder::new(), hall(254, 0, 205));
    let plain = import(&folder.ros("plain", &image, AT_ORIGIN), &[]).floor;
    for extra in [
        "resolution: 7",
        "---\nresolution: [",
        "range: .inf\nother: .nan",
    ] {
        let path = folder.ros("odd", &image, &format!("{AT_ORIGIN}\n{extra}"));
        assert_eq!(import(&path, &[]).floor, plain, "{extra}");
    }
    for yaw in ["-nan", "nan", ".NaN"] {
        let path = folder.ros(
            "yaw",
            &image,
            &format!("resolution: 1\norigin: [0, 0, {yaw}]"),
        );
        assert_eq!(import(&path, &[]).floor, plain);
        assert!(warnings(&path, &[]).contains("taken as 0"));
    }
}

#[test]
fn the_image_of_a_ros_map_is_not_turned_by_exif() {
    use image::ImageEncoder;
    let (folder, image) = (Folder::new(), hall(254, 0, 0));
    let yaml = folder.ros("map", &image, AT_ORIGIN);
    let mut png = Vec::new();
    let mut encoder = image::codecs::png::PngEncoder::new(&mut png);
    // One entry: an orientation of 6, a quarter turn.
    encoder
        .set_exif_metadata(
            b"II*\0\x08\0\0\0\x01\0\x12\x01\x03\0\x01\0\0\0\x06\0\0\0\0\0\0\0".to_vec(),
        )
        .unwrap();
    image.write_with_encoder(encoder).unwrap();
    let photograph = folder.file("map.png", png);
    assert_eq!(
        [&yaml, &photograph].map(|path| import(path, &[]).floor.width),
        [200, 120]
    );
}
