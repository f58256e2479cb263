//! The keys, declared once for the menus, the help and the handler.

use egui::{Button, Context, Key, KeyboardShortcut, Modifiers, Ui};
use swarmfloor_sim::SCENES;

use super::{Command, Interface, Speed, View};

pub struct Shortcut {
    pub keys: KeyboardShortcut,
    pub action: &'static str,
}

pub const OPEN: Shortcut = Shortcut::new(Modifiers::COMMAND, Key::O, "Open…");
pub const QUIT: Shortcut = Shortcut::new(Modifiers::COMMAND, Key::Q, "Quit");
pub const PAUSE: Shortcut = Shortcut::plain(Key::Space, "Pause or run");
pub const STEP: Shortcut = Shortcut::plain(Key::Period, "Take one step");
pub const RESET: Shortcut = Shortcut::plain(Key::R, "Start again");
pub const SLOWER: Shortcut = Shortcut::plain(Key::OpenBracket, "Slower");
pub const FASTER: Shortcut = Shortcut::plain(Key::CloseBracket, "Faster");
pub const FIT: Shortcut = Shortcut::plain(Key::F, "Fit the scene");
pub const COLOURING: Shortcut = Shortcut::plain(Key::C, "Next colouring");
pub const OVERLAY: Shortcut = Shortcut::plain(Key::O, "Next overlay");
pub const SIDE_BARS: Shortcut = Shortcut::plain(Key::H, "Hide or show the side bars");
pub const INPUT: Shortcut = Shortcut::plain(Key::I, "Dials and live control…");
pub const SCREENSHOT: Shortcut = Shortcut::plain(Key::F12, "Save a screenshot");
pub const HELP: Shortcut = Shortcut::plain(Key::F1, "Mouse, keys and legend");

pub const ALL: [&Shortcut; 26] = [
    &PAUSE,
    &STEP,
    &super::inspect::STEP_BACK,
    &RESET,
    &SLOWER,
    &FASTER,
    &FIT,
    &COLOURING,
    &OVERLAY,
    &SIDE_BARS,
    &INPUT,
    &SCREENSHOT,
    &super::lab::LAB,
    &super::lab::CAPTURE,
    &super::study::STUDY,
    &super::work::WORK,
    &super::levels::UP,
    &super::levels::DOWN,
    &super::editor::EDIT,
    &super::editor::UNDO,
    &super::editor::REDO,
    &super::import::IMPORT,
    &OPEN,
    &super::document::SAVE,
    &QUIT,
    &HELP,
];

const SCENE_KEYS: [Key; 9] = {
    use Key::*;
    [Num1, Num2, Num3, Num4, Num5, Num6, Num7, Num8, Num9]
};

pub const SPEEDS: [Speed; 9] = [
    Speed::Times(0.1),
    Speed::Times(0.25),
    Speed::Times(0.5),
    Speed::Times(1.0),
    Speed::Times(2.0),
    Speed::Times(4.0),
    Speed::Times(10.0),
    Speed::Times(60.0),
    Speed::FlatOut,
];

impl Shortcut {
    pub const fn new(modifiers: Modifiers, key: Key, action: &'static str) -> Self {
        let keys = KeyboardShortcut::new(modifiers, key);
        Self { keys, action }
    }

    pub const fn plain(key: Key, action: &'static str) -> Self {
        Self::new(Modifiers::NONE, key, action)
    }

    /// Never while the user is typing, or answering a dialog.
    pub fn pressed(&self, context: &Context) -> bool {
        keys_are_free(context) && context.input_mut(|input| input.consume_shortcut(&self.keys))
    }

    pub fn key_names(&self, context: &Context) -> String {
        match self.keys.logical_key {
            key @ (Key::Period | Key::Comma | Key::OpenBracket | Key::CloseBracket) => {
                key.symbol_or_name().to_owned()
            }
            _ => context.format_shortcut(&self.keys),
        }
    }

    pub fn describe(&self, context: &Context) -> String {
        format!("{}. Key: {}", self.action, self.key_names(context))
    }
}

pub fn keys_are_free(context: &Context) -> bool {
    !context.wants_keyboard_input() && !has_dialog(context)
}

pub fn has_dialog(context: &Context) -> bool {
    super::open::is_asking(context) || context.memory(|memory| memory.top_modal_layer().is_some())
}

/// A menu entry that shows its keys. Returns whether it was chosen.
pub fn entry(ui: &mut Ui, shortcut: &Shortcut) -> bool {
    let keys = shortcut.key_names(ui.ctx());
    ui.add(Button::new(shortcut.action).shortcut_text(keys))
        .clicked()
}

impl Interface {
    pub(super) fn read_shortcuts(&mut self, context: &Context, view: &View) {
        let speed = SPEEDS
            .iter()
            .position(|&speed| speed == view.speed)
            .unwrap_or_default();
        for (shortcut, command) in [
            (QUIT, Command::Quit),
            (PAUSE, Command::Pause(!view.paused)),
            (STEP, Command::Step),
            (RESET, Command::Reset),
            (SLOWER, Command::Speed(SPEEDS[speed.saturating_sub(1)])),
            (
                FASTER,
                Command::Speed(SPEEDS[(speed + 1).min(SPEEDS.len() - 1)]),
            ),
            (FIT, Command::Fit),
            (SCREENSHOT, Command::Screenshot),
        ] {
            if shortcut.pressed(context) {
                view.send(command);
            }
        }
        for (kind, key) in SCENES.iter().zip(SCENE_KEYS) {
            if Shortcut::plain(key, kind.title).pressed(context)
                && kind.name != view.simulation.setup().kind.name
            {
                view.send(Command::Switch(kind));
            }
        }
        self.side_bars ^= SIDE_BARS.pressed(context);
        if COLOURING.pressed(context) {
            self.look.colouring = (self.look.colouring + 1) % view.colourings.len().max(1);
        }
        if OVERLAY.pressed(context) {
            let next = self.look.overlay.map_or(0, |index| index + 1);
            self.look.overlay = (next < view.simulation.overlays().len()).then_some(next);
        }
    }
}
