//! The files that the monkey opens.

use std::fs;

use crate::desktop::{Desktop, save_room};

pub const HOME: &str = "home.toml";
pub const BUILDING: &str = "building.toml";
pub const GOOD: [&str; 10] = [
    HOME,
    "room.png",
    "strip.png",
    "ros.yaml",
    "hall.map",
    "drawing.svg",
    "flock.toml",
    "work.toml",
    "hall.dxf",
    BUILDING,
];
pub const BAD: [&str; 10] = [
    "empty.png",
    "cut.png",
    "solid.png",
    "lost.yaml",
    "short.map",
    "broken.svg",
    "typo.toml",
    "other.json",
    "words.csv",
    "cut.dxf",
];

pub fn write(desktop: &Desktop) {
    save_room(desktop.path("room.png"), 400, 200);
    save_room(desktop.path("strip.png"), 120, 900);
    image::GrayImage::new(50, 50)
        .save(desktop.path("solid.png"))
        .unwrap();
    let room = fs::read(desktop.path("room.png")).unwrap();
    fs::write(desktop.path("cut.png"), &room[..room.len() / 2]).unwrap();
    let ros =
        "resolution: 0.1\norigin: [-5, 3, 0]\nnegate: 0\noccupied_thresh: 0.65\nfree_thresh: 0.2\n";
    let grid = "type octile\nheight 4\nwidth 9\nmap\nS.......E\n...@@@...\n.........\n";
    let svg = "<svg xmlns='http://www.w3.org/2000/svg' width='300' height='200'>\
        <path d='M5 5H295V195H5ZM150 5V120' fill='none' stroke='black' stroke-width='8'/></svg>";
    let dxf = include_str!("../../samples/hall.dxf");
    for (name, text) in [
        (
            BUILDING,
            "version = 1\nscene = 'fleet'\nagents = 8\n\
            [[level]]\nname = 'Low'\nplan = 'room.png'\n[[level]]\nname = 'High'\nplan = 'room.png'\n\
            [[lift]]\nname = 'Hoist'\narea = [[4, 4], [6, 6]]\n",
        ),
        ("hall.dxf", dxf),
        ("cut.dxf", &dxf[..40]),
        (
            HOME,
            "version = 1\nscene = 'swarm'\nplan = 'room.png'\nagents = 300\n",
        ),
        (
            "flock.toml",
            "version = 1\nscene = 'boids'\nagents = 2000\n",
        ),
        (
            "work.toml",
            "version = 1\nscene = 'fleet'\nplan = 'room.png'\nagents = 12\n\
            [parameters]\nrobot = 'tote'\norder_rate = 900\nbreakdown_every = 0.1\n",
        ),
        ("ros.yaml", &format!("image: room.png\n{ros}")),
        ("hall.map", &format!("{grid}S.......E\n")),
        ("drawing.svg", svg),
        ("empty.png", ""),
        ("lost.yaml", &format!("image: nowhere.pgm\n{ros}")),
        ("short.map", grid),
        ("broken.svg", &svg[..90]),
        ("typo.toml", "version = 1\nscene = 'swam'\n"),
        ("other.json", "{\"name\": 3}"),
        ("words.csv", "x,y,vx,vy\n1,2,three,4\n"),
    ] {
        fs::write(desktop.path(name), text).unwrap();
    }
}
