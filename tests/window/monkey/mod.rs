//! A seeded monkey, which works the window at random and fails on a crash, a NaN or a leak.
//!
//! `SWARMFLOOR_MONKEY_SEED` and `SWARMFLOOR_MONKEY_SECONDS` choose the run. A seed fixes the
//! choices, though not how far the scene has come between them.

mod actions;
mod files;
mod memory;
mod tally;

use std::process::Command;
use std::time::{Duration, Instant};

use fastrand::Rng;

use crate::desktop::{Desktop, HEIGHT, WIDTH, program};
use crate::sight::{Control, Sight};
use memory::Memory;
use tally::Tally;

/// A run of this many seconds must reach every scene, panel and slider.
const THOROUGH: u64 = 300;
/// Work that takes longer is cancelled, as a user would.
const PATIENCE: Duration = Duration::from_secs(20);

struct Monkey {
    desktop: Desktop,
    random: Rng,
    tally: Tally,
    /// What it last saw.
    sight: Sight,
    /// The most agents that it asks for.
    max_agents: u32,
}

fn setting(name: &str, default: u64) -> u64 {
    std::env::var(name).map_or(default, |text| text.parse().expect(name))
}

#[test]
#[ignore = "needs Xvfb and xdotool"]
fn the_window_survives_a_monkey() {
    let seed = setting("SWARMFLOOR_MONKEY_SEED", 1);
    let seconds = setting("SWARMFLOOR_MONKEY_SECONDS", 5);
    let mut desktop = Desktop::new();
    files::write(&desktop);
    let parameters = Command::new(program()).arg("params").output().unwrap();
    assert!(parameters.status.success(), "{parameters:?}");
    desktop.launch(&[files::HOME]);
    let on_gpu = desktop.backend() != "cpu";
    let mut monkey = Monkey {
        sight: desktop.look(),
        desktop,
        random: Rng::with_seed(seed),
        tally: Tally::new(String::from_utf8(parameters.stdout).unwrap()),
        max_agents: if on_gpu { 4_000_000 } else { 50_000 },
    };
    let (started, mut memory) = (Instant::now(), Memory::default());
    // However short the run, it goes on until it has changed something.
    let is_over =
        |tally: &Tally| started.elapsed().as_secs() >= seconds && tally.has_changed_something();
    while !is_over(&monkey.tally) {
        let mut deck = actions::deck();
        monkey.random.shuffle(&mut deck);
        for (name, action) in deck {
            if is_over(&monkey.tally) {
                break;
            }
            println!(
                "{:7.1} {name} in {}",
                started.elapsed().as_secs_f32(),
                monkey.sight.scene.name
            );
            monkey.clear_the_way();
            action(&mut monkey);
            monkey.check();
            monkey.tally.count(name);
            assert!(
                started.elapsed().as_secs() < seconds + 600,
                "it changes nothing"
            );
        }
        if seconds >= THOROUGH / 10 {
            monkey.go_home();
            memory.sample(monkey.desktop.process_id(), on_gpu);
        }
    }
    monkey.clear_the_way();
    monkey.desktop.xdotool("key ctrl+q");
    monkey.desktop.answer_until_closed("d");
    let (_, said) = monkey.desktop.finish();
    println!("seed {seed}, {seconds} s\n{}\n{memory}", monkey.tally);
    assert_no_bug(&said);
    if seconds >= THOROUGH {
        monkey.tally.assert_thorough();
        memory.assert_flat();
    }
}

/// A panic on another thread leaves the window running.
fn assert_no_bug(said: &str) {
    assert!(
        !said.contains("panicked") && !said.contains("stopped working"),
        "{said}"
    );
}

impl Monkey {
    fn pick<T: Clone>(&mut self, items: &[T]) -> T {
        items[self.random.usize(..items.len())].clone()
    }

    fn key(&mut self, keys: &str) {
        println!("        key {keys}");
        self.sight = self.desktop.key(keys);
    }

    fn press(&mut self, control: &Control) {
        println!("        {} {:?}", control.kind, control.name);
        self.sight = self.desktop.press(control);
    }

    /// Returns whether it was there.
    fn press_button(&mut self, name: &str) -> bool {
        let button = self.sight.find("button", name).cloned();
        button.map(|button| self.press(&button)).is_some()
    }

    fn resize(&mut self, width: u32, height: u32) {
        println!("        size {width} by {height}");
        let script = format!("search --name swarmfloor windowsize {width} {height}");
        self.desktop.xdotool(&script);
        self.sight = self.desktop.look();
    }

    /// Closes whatever takes the keys. It never roams a file dialog, which reaches the whole disk.
    fn clear_the_way(&mut self) {
        for _ in 0..20 {
            let screen = &self.sight.screen;
            if screen.size != [WIDTH as f32, HEIGHT as f32] {
                self.resize(WIDTH, HEIGHT);
            } else if !(screen.has_dialog || screen.has_popup || screen.has_focus) {
                return;
            } else if !self.press_button("Don't save") {
                self.key("Escape");
            }
        }
        panic!("the window is stuck: {:?}", self.sight);
    }

    /// Waits for the scene or the floor that is being prepared.
    fn settle(&mut self) {
        self.clear_the_way();
        let started = Instant::now();
        let is_hasty = self.random.u32(..8) == 0;
        while self.sight.scene.is_busy {
            assert!(
                started.elapsed() < 9 * PATIENCE,
                "work does not end: {:?}",
                self.sight
            );
            if (is_hasty || started.elapsed() > PATIENCE) && self.press_button("Cancel") {
                self.tally.count("work cancelled");
            }
            self.sight = self.desktop.look();
        }
    }

    fn check(&mut self) {
        self.sight = self.desktop.ask("check the state");
        assert_eq!(self.sight.not_finite, 0, "{:?}", self.sight);
        assert!(!self.sight.shows("NaN"), "{:?}", self.sight);
        assert_no_bug(&self.desktop.said());
        self.tally.see(&self.sight);
    }

    /// Closes the panels that cover the canvas or the side bars, and stops what they started.
    fn tidy(&mut self) {
        self.clear_the_way();
        for (sign, keys) in [("LISTEN", "i"), ("Done", "e")] {
            if self.sight.shows(sign) || self.sight.find("button", sign).is_some() {
                self.key(keys);
            }
        }
        if self.sight.screen.texts.iter().any(|text| text == "Ladders") {
            self.press_button("Cancel");
            if self.sight.scene.name != "lab" {
                self.key("l");
            }
        }
        self.press_button("Cancel");
        self.press_button("Close");
        if self
            .sight
            .screen
            .canvas
            .is_some_and(|[left, ..]| left == 0.0)
        {
            self.key("h");
        }
    }

    /// The same scene and panels, in which memory can be compared.
    fn go_home(&mut self) {
        self.tidy();
        assert!((0..5).any(|_| self.open(files::HOME)), "{:?}", self.sight);
        self.tidy();
    }

    /// Returns whether a scene started from it.
    fn open(&mut self, name: &str) -> bool {
        println!("        open {name}");
        self.settle();
        let before = self.sight.scene.run;
        self.key("ctrl+o");
        self.sight = self.desktop.choose_file(name);
        self.settle();
        self.sight.scene.run > before
    }
}
