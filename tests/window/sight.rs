//! What the window says is on its screen, and working its controls by name.

use std::fs;
use std::time::{Duration, Instant};

use serde::Deserialize;

use crate::desktop::Desktop;

/// Left, top, right and bottom, in pixels.
pub type Rect = [f32; 4];

#[derive(Debug, Deserialize)]
pub struct Sight {
    pub screen: Screen,
    pub scene: Scene,
    pub not_finite: usize,
}

#[derive(Debug, Deserialize)]
pub struct Screen {
    pub controls: Vec<Control>,
    pub texts: Vec<String>,
    pub canvas: Option<Rect>,
    pub size: [f32; 2],
    pub has_dialog: bool,
    pub has_popup: bool,
    pub has_focus: bool,
}

#[derive(Clone, Debug, Deserialize)]
pub struct Control {
    pub kind: String,
    pub name: String,
    pub rect: Rect,
    pub layer: u64,
}

#[derive(Debug, Deserialize)]
pub struct Scene {
    pub name: String,
    pub source: String,
    pub agents: u32,
    pub run: u64,
    pub steps: u64,
    pub edits: usize,
    pub has_floor: bool,
    pub is_paused: bool,
    pub is_busy: bool,
    pub sliders: Vec<Slider>,
}

#[derive(Debug, Deserialize)]
pub struct Slider {
    pub label: String,
    pub at_ends: [bool; 2],
}

impl Sight {
    pub fn find(&self, kind: &str, name: &str) -> Option<&Control> {
        let mut controls = self.screen.controls.iter();
        controls.find(|control| control.kind == kind && control.name == name)
    }

    pub fn shows(&self, words: &str) -> bool {
        self.screen.texts.iter().any(|text| text.contains(words))
    }
}

impl Control {
    pub fn middle(&self) -> [i32; 2] {
        [0, 1].map(|axis| self.rect[axis].midpoint(self.rect[axis + 2]) as i32)
    }
}

impl Desktop {
    /// The questions are in `src/app/window/test_probe.rs`.
    pub fn ask(&self, question: &str) -> Sight {
        let [draft, asked, answer] =
            ["draft", "question", "answer.json"].map(|name| self.test_probe().join(name));
        fs::write(&draft, question).unwrap();
        fs::rename(draft, asked).unwrap();
        let deadline = Instant::now() + Duration::from_secs(120);
        while !answer.exists() {
            self.assert_running();
            assert!(
                Instant::now() < deadline,
                "the window hangs: {}",
                self.said()
            );
            std::thread::sleep(Duration::from_millis(3));
        }
        let sight = serde_json::from_slice(&fs::read(&answer).unwrap()).unwrap();
        fs::remove_file(answer).unwrap();
        sight
    }

    pub fn look(&self) -> Sight {
        self.ask("look")
    }

    pub fn look_until(&self, what: &str, shows: impl Fn(&Sight) -> bool) -> Sight {
        let deadline = Instant::now() + Duration::from_secs(30);
        loop {
            let sight = self.look();
            if shows(&sight) {
                return sight;
            }
            self.before(deadline, what);
        }
    }

    pub fn press(&self, control: &Control) -> Sight {
        let [x, y] = control.middle();
        self.xdotool(&format!("mousemove {x} {y} click --delay 0 1"));
        self.look()
    }

    pub fn press_button(&self, name: &str) -> Sight {
        let sight = self.look_until(name, |sight| sight.find("button", name).is_some());
        self.press(sight.find("button", name).unwrap())
    }

    pub fn key(&self, keys: &str) -> Sight {
        self.xdotool(&format!("key --delay 0 {keys}"));
        self.look()
    }

    /// Replaces the text of the field that has the focus.
    pub fn enter(&self, text: &str) -> Sight {
        self.key("ctrl+a BackSpace");
        self.xdotool(&format!("type --delay 0 -- {text}"));
        self.look();
        self.key("Return")
    }

    /// Answers an open file dialog with a file of the working folder.
    pub fn choose_file(&self, name: &str) -> Sight {
        self.press_button("🖊");
        self.enter(self.path(name).to_str().unwrap())
    }

    /// The window sees each stage in a frame of its own, as it would from a hand.
    pub fn drag(&self, button: u8, [x0, y0]: [i32; 2], [x1, y1]: [i32; 2]) -> Sight {
        self.xdotool(&format!("mousemove {x0} {y0} mousedown {button}"));
        self.look();
        self.xdotool(&format!("mousemove {x1} {y1}"));
        self.look();
        self.xdotool(&format!("mouseup {button}"));
        self.look()
    }
}
