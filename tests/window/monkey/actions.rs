//! What the monkey does.

use super::tally::{PANELS, SCENES};
use super::{Monkey, files};
use crate::desktop::{HEIGHT, WIDTH};
use crate::sight::Control;

pub type Action = (&'static str, fn(&mut Monkey));

const NUMBERS: [&str; 10] = [
    "0", "-1", "7", "0.00001", "1e30", "nan", "inf", "-inf", "x", "1,5",
];

/// One round, before it is shuffled.
pub fn deck() -> Vec<Action> {
    let actions: [(usize, Action); 15] = [
        (2, ("switch", switch)),
        (2, ("count", count)),
        (1, ("load", load_good)),
        (1, ("bad load", load_bad)),
        (3, ("edit", edit)),
        (2, ("undo", undo)),
        (1, ("resize", resize)),
        (3, ("sliders", sliders)),
        (3, ("panel", panel)),
        (1, ("building", building)),
        (5, ("click", click)),
        (1, ("type", type_a_value)),
        (2, ("gesture", gesture)),
        (3, ("key", key)),
        (1, ("save", save)),
    ];
    let copies = |(times, action)| std::iter::repeat_n(action, times);
    actions.into_iter().flat_map(copies).collect()
}

impl Monkey {
    /// The controls that are safe to work blindly. The Input panel opens ports and devices, the
    /// profiler and the browser are other programs, and a film would fill the disk.
    fn controls(&self, kind: &str) -> Vec<Control> {
        let all = &self.sight.screen.controls;
        let input = all
            .iter()
            .find(|control| ["LISTEN", "BINDINGS"].contains(&&*control.name));
        let is_safe = |control: &&Control| {
            Some(control.layer) != input.map(|input| input.layer)
                && ![
                    "Quit",
                    "Listen",
                    "Connect",
                    "Profile",
                    "Open the report",
                    "Film",
                    "Zoom",
                ]
                .iter()
                .any(|word| control.name.starts_with(word))
        };
        let controls = all.iter().filter(|control| control.kind == kind);
        let is_free = !self.sight.screen.has_dialog;
        controls
            .filter(is_safe)
            .filter(|_| is_free)
            .cloned()
            .collect()
    }

    fn pick_control(&mut self, kind: &str) -> Option<Control> {
        let controls = self.controls(kind);
        self.random.choice(controls)
    }

    /// A place on the canvas with no panel over it.
    fn place(&mut self) -> Option<[i32; 2]> {
        if self.sight.shows("LISTEN") || self.sight.shows("Ladders") {
            self.tidy();
        }
        let [left, top, right, bottom] = self.sight.screen.canvas?;
        let mut between = |from: f32, to: f32| (from + (to - from) * self.random.f32()) as i32;
        Some([between(left, right), between(top + 50.0, bottom)])
    }

    fn switch_to(&mut self, scene: usize) {
        self.key(&(scene + 1).to_string());
        self.settle();
    }

    fn find_a_floor(&mut self) {
        if self.sight.screen.canvas.is_none() {
            self.tidy();
        }
        if !self.sight.scene.has_floor || self.sight.scene.name == "lab" {
            let scene = self.random.usize(..2);
            self.switch_to(scene);
        }
    }

    fn scroll(&mut self, [x, y]: [i32; 2], up: bool, turns: u32) {
        let button = if up { 4 } else { 5 };
        let script =
            format!("mousemove {x} {y} click --repeat {turns} --delay 1 {button} sleep 0.2");
        self.desktop.xdotool(&script);
        self.sight = self.desktop.look();
    }
}

fn switch(monkey: &mut Monkey) {
    // Now and then the first is still being built when the second is asked for.
    if monkey.random.bool() {
        let first = monkey.random.usize(1..=SCENES.len());
        monkey.key(&first.to_string());
    }
    let scene = monkey.random.usize(..SCENES.len());
    monkey.switch_to(scene);
}

fn count(monkey: &mut Monkey) {
    if monkey.sight.find("field", "Count").is_none() {
        monkey.tidy();
        monkey.scroll([8, 300], true, 20);
    }
    let Some(field) = monkey.sight.find("field", "Count").cloned() else {
        return;
    };
    // N-body's steps grow with the square, and a floor is made to fit a fleet.
    let most = match &*monkey.sight.scene.name {
        "nbody" | "fleet" => monkey.max_agents / 16,
        _ => monkey.max_agents,
    };
    let agents = match monkey.random.u32(..8) {
        0 => monkey.random.u32(..3),
        1 if ["boids", "nbody"].contains(&&*monkey.sight.scene.name) => u32::MAX,
        _ => f64::from(most).powf(monkey.random.f64().sqrt()) as u32,
    };
    println!("        count {agents}");
    let before = monkey.sight.scene.agents;
    monkey.press(&field);
    monkey.sight = monkey.desktop.enter(&agents.to_string());
    monkey.settle();
    let is_changed = monkey.sight.scene.agents != before;
    monkey.tally.count(if is_changed {
        "count changed"
    } else {
        "count refused"
    });
}

fn load_good(monkey: &mut Monkey) {
    let name = monkey.pick(&files::GOOD);
    if monkey.open(name) {
        monkey.tally.count("file opened");
    }
}

fn load_bad(monkey: &mut Monkey) {
    let name = monkey.pick(&files::BAD);
    let before = monkey.desktop.said().len();
    // The lab blurs any picture, even one that is no floor.
    let is_good_here = name == "solid.png" && monkey.sight.scene.name == "lab";
    assert!(!monkey.open(name) || is_good_here, "{name} was opened");
    monkey.check();
    if monkey.desktop.said()[before..].contains(name) {
        monkey.tally.count("file refused");
    }
}

fn edit(monkey: &mut Monkey) {
    monkey.find_a_floor();
    let (Some(from), Some(to)) = (monkey.place(), monkey.place()) else {
        return;
    };
    if monkey.sight.find("button", "Done").is_none() {
        monkey.key("e");
    }
    let tools = [
        "Wall", "Erase", "Block", "Racks", "Station", "Keep-out", "Slow", "One-way", "Clear",
        "Measure", "Move", "Shelves", "Lift",
    ];
    let (tool, before) = (monkey.pick(&tools), monkey.sight.scene.edits);
    monkey.press_button(tool);
    monkey.sight = monkey.desktop.drag(1, from, to);
    monkey.settle();
    if monkey.sight.scene.edits > before {
        monkey.tally.count("edit made");
    }
}

fn undo(monkey: &mut Monkey) {
    if monkey.sight.scene.edits == 0 {
        edit(monkey);
    }
    for (keys, outcome) in [("ctrl+z", "edit undone"), ("ctrl+shift+z", "edit redone")] {
        let before = monkey.sight.scene.edits;
        monkey.key(keys);
        monkey.settle();
        if monkey.sight.scene.edits != before {
            monkey.tally.count(outcome);
        }
        if monkey.random.bool() {
            break;
        }
    }
}

fn resize(monkey: &mut Monkey) {
    let any = [WIDTH, HEIGHT].map(|most| monkey.random.u32(1..=most));
    let sizes = [
        [1, 1],
        [1, 1],
        [WIDTH, 1],
        [1, HEIGHT],
        [530, 70],
        [2560, 1440],
        any,
        any,
    ];
    let [width, height] = monkey.pick(&sizes);
    monkey.resize(width, height);
    if monkey.sight.screen.size == [1.0; 2] {
        monkey.tally.count("shrunk to one pixel");
    }
    // Each scene and panel is laid out at that size too.
    let keys = [
        "1", "2", "3", "4", "5", "e", "F2", "F3", "i", "l", "h", "o", "F1", "ctrl+i", "F12",
        "ctrl+o",
    ];
    for _ in 0..3 {
        let keys = monkey.pick(&keys);
        if !monkey.sight.screen.has_dialog {
            monkey.key(keys);
        }
    }
    monkey.check();
    monkey.resize(WIDTH, HEIGHT);
}

fn sliders(monkey: &mut Monkey) {
    for _ in 0..4 {
        slider(monkey);
        monkey.check();
    }
}

/// Drags a slider to an end, and prefers an end that it has not been to.
fn slider(monkey: &mut Monkey) {
    let untried = |monkey: &mut Monkey| {
        let ends = |slider: Control| [(slider.clone(), 0), (slider, 1)];
        let mut ends: Vec<_> = monkey
            .controls("slider")
            .into_iter()
            .flat_map(ends)
            .collect();
        ends.retain(|(slider, end)| monkey.tally.is_untried(&monkey.sight, slider, *end));
        monkey.random.choice(ends)
    };
    let mut chosen = untried(monkey);
    if let (None, Some(owner)) = (&chosen, monkey.tally.owner_of_untried_slider()) {
        monkey.tidy();
        match SCENES.iter().position(|&scene| scene == owner) {
            Some(scene) => monkey.switch_to(scene),
            None => {
                // Each kind of drawing has a slider that other plans lack.
                let drawing = monkey.pick(&["drawing.svg", "hall.dxf"]);
                monkey.open(drawing);
                monkey.key("ctrl+i");
            }
        }
        for up in [false, true] {
            if chosen.is_none() {
                // By any amount, since a slider may be out of sight at both ends.
                let turns = monkey.random.u32(1..=20);
                monkey.scroll([20, 500], up, turns);
                chosen = untried(monkey);
            }
        }
        if chosen.is_none()
            && !monkey
                .sight
                .scene
                .sliders
                .iter()
                .any(|slider| monkey.sight.find("slider", &slider.label).is_some())
        {
            // It may have been left folded.
            monkey.press_button("PARAMETERS");
        }
    }
    let end = monkey.random.usize(..2);
    let Some((slider, end)) = chosen.or_else(|| Some((monkey.pick_control("slider")?, end))) else {
        return;
    };
    println!("        slider {:?} to end {end}", slider.name);
    monkey.tally.count("slider dragged");
    monkey.tally.drag(&monkey.sight, &slider, end);
    let ([x, y], beyond) = (
        slider.middle(),
        [slider.rect[0] - 9.0, slider.rect[2] + 9.0],
    );
    monkey.sight = monkey
        .desktop
        .drag(1, [x, y], [beyond[end].max(0.0) as i32, y]);
    monkey.settle();
    if monkey.sight.scene.is_paused {
        monkey.key("space");
    }
}

fn panel(monkey: &mut Monkey) {
    let (name, keys, sign) = PANELS[monkey.tally.of("panel") % PANELS.len()];
    if monkey.sight.shows("Snap to") && name == "lab" {
        // In the editor, its key is a tool's.
        monkey.tidy();
    }
    monkey.find_a_floor();
    for _ in 0..monkey.random.u32(2..=3) {
        let was_open = monkey.sight.shows(sign);
        match (name, was_open) {
            ("help", true) => monkey.key("Escape"),
            ("import", true) => _ = monkey.press_button("Cancel"),
            _ => monkey.key(keys),
        }
        match (was_open, monkey.sight.shows(sign)) {
            (false, true) => monkey.tally.count(format!("{name} panel opened")),
            (true, false) => monkey.tally.count(format!("{name} panel closed")),
            _ => {}
        }
    }
}

/// Works the list of levels and lifts, which has no key.
fn building(monkey: &mut Monkey) {
    monkey.tidy();
    monkey.open(files::BUILDING);
    let keys = monkey.pick(&["Next", "Prior"]);
    monkey.key(keys);
    monkey.press_button("Edit");
    monkey.press_button("Levels and lifts…");
    monkey.check();
    let Some(layer) = (monkey.sight.find("button", "Add a level above…")).map(|it| it.layer)
    else {
        return;
    };
    for kind in ["button", "field", "button", "button"] {
        let mut controls = monkey.controls(kind);
        controls.retain(|control| control.layer == layer);
        if let Some(control) = monkey.random.choice(controls) {
            monkey.press(&control);
            if monkey.sight.screen.has_focus && !monkey.sight.screen.has_dialog {
                let text = monkey.pick(&NUMBERS);
                monkey.sight = monkey.desktop.enter(text);
            }
            monkey.settle();
            monkey.tally.count("levels worked");
        }
    }
}

/// Presses any button, and then an entry of the menu that it opens.
fn click(monkey: &mut Monkey) {
    let Some(button) = monkey.pick_control("button") else {
        return;
    };
    // A folded section would hide its sliders for good.
    let is_heading = |name: &str| name.len() > 4 && name == name.to_uppercase();
    monkey.press(&button);
    if is_heading(&button.name) {
        // Folding can scroll the heading to another place.
        monkey.press_button(&button.name);
    } else if monkey.sight.screen.has_popup {
        let mut entries = monkey.controls("button");
        entries.retain(|entry| entry.layer != button.layer && !is_heading(&entry.name));
        if let Some(entry) = monkey.random.choice(entries) {
            monkey.press(&entry);
        }
    }
    monkey.tally.count("button pressed");
    monkey.settle();
}

fn type_a_value(monkey: &mut Monkey) {
    let field = monkey.pick_control("field");
    let Some(field) = field.filter(|field| field.name != "Count") else {
        return;
    };
    let text = monkey.pick(&NUMBERS);
    monkey.press(&field);
    if monkey.sight.screen.has_focus {
        println!("        type {text}");
        monkey.sight = monkey.desktop.enter(text);
        monkey.tally.count("value typed");
        monkey.settle();
    }
}

fn gesture(monkey: &mut Monkey) {
    let (Some(from), Some(to)) = (monkey.place(), monkey.place()) else {
        return;
    };
    let (up, turns) = (monkey.random.bool(), monkey.random.u32(1..60));
    match monkey.random.u8(0..=4) {
        0 => monkey.sight = monkey.desktop.drag(1, from, from),
        4 => monkey.scroll(from, up, turns),
        button => monkey.sight = monkey.desktop.drag(button, from, to),
    }
}

fn key(monkey: &mut Monkey) {
    let keys = "space period comma r bracketleft bracketright f c c o o o h \
        plus minus Left Delete Escape F9";
    let keys = monkey.pick(&keys.split(' ').collect::<Vec<_>>());
    monkey.key(keys);
}

fn save(monkey: &mut Monkey) {
    let name = format!("saved-{}.toml", monkey.tally.of("save"));
    monkey.key("ctrl+shift+s");
    monkey.sight = monkey.desktop.choose_file(&name);
    if monkey.desktop.path(&name).exists() {
        monkey.tally.count("scenario saved");
    }
}
