//! What a frame shows, against the state that the same run saves.

use image::RgbImage;

use crate::desktop::{
    self, BLUE, Desktop, HEIGHT, ORANGE, PlanOnScreen, WALL, WIDTH, canvas, is_near, save_room,
};

#[test]
#[ignore = "needs Xvfb"]
fn the_window_draws_the_plan_and_each_agent_where_it_is() {
    let desktop = Desktop::new();
    save_room(desktop.path("room.png"), 400, 200);
    let scene = ["room.png", "--agents", "40", "--set", "radius=0.2"];
    let (report, image) = desktop.frames(5, &[&scene[..], &["--state-out", "state.csv"]].concat());
    assert_eq!(image.dimensions(), (WIDTH, HEIGHT));
    assert_eq!([&report["steps"], &report["frames"]], [5, 5]);
    assert_eq!(report["interop"], false);
    assert!(report["fps"].as_f64().unwrap() > 0.0);
    let headless = desktop
        .command(&[&["run", "--steps", "5"], &scene[..]].concat())
        .output();
    assert_eq!(
        report["state_hash"],
        desktop::report(&headless.unwrap())["state_hash"]
    );

    let plan = PlanOnScreen::find(&image).unwrap();
    assert!((plan.aspect() - 2.0).abs() < 0.02);
    let shown = |[x, y]: [u32; 2]| image[(x, y)];
    assert_eq!(shown(plan.at([0.3, 0.3])).0, WALL);
    assert_ne!(shown(plan.at([0.3, 0.7])).0, WALL);

    let state = std::fs::read_to_string(desktop.path("state.csv")).unwrap();
    let centres: Vec<[u32; 2]> = (state.lines().skip(1))
        .map(|line| {
            line.split(',')
                .map(|value| value.parse().unwrap())
                .collect::<Vec<f64>>()
        })
        .map(|row| plan.at([row[0] / 20.0, 1.0 - row[1] / 10.0]))
        .collect();
    let painted =
        canvas(&image).filter(|(_, pixel)| is_near(pixel, BLUE) || is_near(pixel, ORANGE));
    let painted: Vec<[u32; 2]> = painted.map(|(at, _)| at).collect();
    let close = |a: &[u32; 2], b: &[u32; 2]| a[0].abs_diff(b[0]).max(a[1].abs_diff(b[1])) <= 8;
    // A station's name may cover an agent.
    let seen = centres
        .iter()
        .filter(|centre| painted.iter().filter(|at| close(at, centre)).count() > 60);
    assert!(seen.count() >= 37);
    let stray = painted
        .iter()
        .filter(|at| !centres.iter().any(|centre| close(at, centre)));
    assert!(stray.count() < painted.len() / 20);
}

#[test]
#[ignore = "needs Xvfb"]
fn the_window_draws_a_plan_wider_than_any_texture() {
    let desktop = Desktop::new();
    save_room(desktop.path("long.png"), 20_000, 400);
    let (_, image) = desktop.frames(1, &["long.png", "--agents", "1", "--set", "radius=1"]);
    let plan = PlanOnScreen::find(&image).unwrap();
    assert!((45.0..55.0).contains(&plan.aspect()));
    let is_wall = |across: f64| {
        let [x, y] = plan.at([across, 0.3]);
        (0..3).all(|channel| image[(x, y)][channel] >= WALL[channel])
    };
    assert!([0.02, 0.22, 0.3, 0.38, 0.98].into_iter().all(is_wall));
    assert!(![0.18, 0.42, 0.6, 0.93].into_iter().any(is_wall));
}

fn brightness(image: &RgbImage, within: impl Fn([u32; 2]) -> bool) -> f64 {
    let levels = canvas(image)
        .filter(|(at, _)| within(*at))
        .map(|(_, pixel)| *pixel.0.iter().max().unwrap());
    let levels: Vec<f64> = levels.map(f64::from).collect();
    levels.iter().sum::<f64>() / levels.len() as f64
}

#[test]
#[ignore = "needs Xvfb"]
fn the_window_splats_a_large_flock_with_its_density() {
    let desktop = Desktop::new();
    // A box of side 100: a dense lower left quarter, a thin upper right one, and nothing elsewhere.
    let lattice = |side: u32, corner: f64| {
        let along = move |index: u32| corner + 50.0 * (f64::from(index) + 0.5) / f64::from(side);
        (0..side * side)
            .map(move |index| format!("{},{},1,0\n", along(index % side), along(index / side)))
    };
    let rows: String = lattice(400, 0.0).chain(lattice(100, 50.0)).collect();
    std::fs::write(desktop.path("flock.csv"), format!("x,y,vx,vy\n{rows}")).unwrap();
    let neighbours = format!("neighbours={}", 17.0 * std::f64::consts::PI);
    let (report, image) = desktop.frames(
        1,
        &[
            "--scene",
            "boids",
            "--state-in",
            "flock.csv",
            "--set",
            &neighbours,
        ],
    );
    assert_eq!(report["agents"], 170_000);
    let [dense, thin, empty] = [[510, 500], [790, 230], [510, 230]].map(|centre: [u32; 2]| {
        brightness(&image, |at| {
            (0..2).all(|axis| at[axis].abs_diff(centre[axis]) < 90)
        })
    });
    assert!(
        dense > 2.0 * thin && thin > 1.3 * empty && empty < 36.0,
        "{dense} {thin} {empty}"
    );
}

#[test]
#[ignore = "needs Xvfb"]
fn the_window_adds_up_starlight() {
    // As points, and in kernels.
    for bodies in ["2000", "40000"] {
        assert_a_sphere_shines(bodies);
    }
}

fn assert_a_sphere_shines(bodies: &str) {
    let desktop = Desktop::new();
    let (_, image) = desktop.frames(
        1,
        &[
            "--scene",
            "nbody",
            "--agents",
            bodies,
            "--set",
            "preset=plummer",
        ],
    );
    let ring = |radii: std::ops::Range<f64>| {
        brightness(&image, |[x, y]| {
            radii.contains(&(f64::from(x) - 648.0).hypot(f64::from(y) - 368.0))
        })
    };
    let [core, body, outskirts] = [0.0..20.0, 60.0..120.0, 300.0..400.0].map(ring);
    assert!(
        core > 100.0 && core > 1.5 * body && body > 1.5 * outskirts,
        "{core} {body} {outskirts}"
    );
}

#[test]
fn without_a_display_the_message_points_to_run() {
    let refusal = |arguments: &[&str]| {
        let mut command = std::process::Command::new(env!("CARGO_BIN_EXE_swarmfloor"));
        for variable in ["DISPLAY", "WAYLAND_DISPLAY", "WAYLAND_SOCKET"] {
            command.env_remove(variable);
        }
        let output = command
            .args(arguments)
            .args(["--backend", "cpu"])
            .output()
            .unwrap();
        let message = String::from_utf8(output.stderr).unwrap();
        assert_eq!(
            (output.status.code(), message.lines().count()),
            (Some(1), 1),
            "{message}"
        );
        message
    };
    assert!(refusal(&["--scene", "boids"]).contains("`swarmfloor run"));
    assert!(refusal(&["absent.png"]).contains("absent.png"));
}
