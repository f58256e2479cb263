//! The lab's previews on the screen.

use image::{GrayImage, RgbImage};

use crate::desktop::{Desktop, HEIGHT, WIDTH};

/// The pixels across the middle of the window that are neither the picture's black nor its white.
fn greys(screen: &RgbImage, columns: std::ops::Range<u32>) -> usize {
    let is_grey = |&x: &u32| {
        let [red, green, blue] = screen[(x, HEIGHT / 2)].0;
        (20..236).contains(&red) && red == green && green == blue
    };
    columns.filter(is_grey).count()
}

#[test]
#[ignore = "needs Xvfb and xdotool"]
fn the_lab_window_shows_an_edge_beside_its_blur() {
    let mut desktop = Desktop::new();
    let edge = GrayImage::from_fn(100, 100, |x, _| [if x < 50 { 0 } else { 255 }].into());
    edge.save(desktop.path("edge.png")).unwrap();
    desktop.launch(&["edge.png", "--scene", "lab", "--set", "sigma=4"]);
    let middle = WIDTH / 2 + 120;
    let screen = desktop.wait_for("the blur", |screen| greys(screen, middle..WIDTH) > 0);
    assert_eq!(greys(&screen, 260..middle), 0);
    // From 8% to 92% is 2.83 σ, and a pane shows the 100 pixels in about 500.
    assert!((48..66).contains(&greys(&screen, middle..WIDTH)));
    assert_eq!(desktop.quit().0["scene"], "lab");
}
