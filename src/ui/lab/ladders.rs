//! A ladder's rungs, each with its idea and a bar of its speed.

use egui::{
    Align2, Button, Color32, FontId, Label, Rect, RichText, ScrollArea, Sense, SidePanel, Ui,
    UiBuilder, vec2,
};
use swarmfloor_lab::CASES;
use swarmfloor_lab::ladder::{Case, Measurement, Outcome, Role, Rung};

use super::plots;
use super::results::Results;
use crate::ui::widgets::number;
use crate::ui::{View, theme};

#[derive(Default)]
pub struct Ladders {
    /// An index into `CASES`.
    chosen: usize,
}

impl Ladders {
    pub fn show(&mut self, ui: &mut Ui, view: &View, results: &mut Results) {
        let idle = results.progress().is_none();
        SidePanel::left("ladders")
            .resizable(false)
            .exact_width(130.0)
            .show_inside(ui, |ui| {
                ui.with_layout(egui::Layout::top_down_justified(egui::Align::LEFT), |ui| {
                    for (index, case) in CASES.iter().enumerate() {
                        ui.selectable_value(&mut self.chosen, index, case.name);
                    }
                    ui.add_space(8.0);
                    for (text, cases) in [
                        ("Measure again", &CASES[self.chosen..=self.chosen]),
                        ("Measure all", CASES),
                    ] {
                        if ui.add_enabled(idle, Button::new(text)).clicked() {
                            results.measure(view, cases.to_vec());
                        }
                    }
                });
            });
        let case = CASES[self.chosen];
        if results.progress().is_none() && !results.ladders.contains_key(case.name) {
            results.ladders.insert(case.name, Vec::new());
            results.measure(view, vec![case]);
        }
        let measured = results
            .ladders
            .get(case.name)
            .map_or(&[][..], Vec::as_slice);
        egui::CentralPanel::default().show_inside(ui, |ui| {
            ScrollArea::vertical()
                .auto_shrink(false)
                .show(ui, |ui| ladder(ui, case, measured));
        });
    }
}

fn ladder(ui: &mut Ui, case: &Case, measured: &[Measurement]) {
    ui.horizontal(|ui| {
        ui.label(RichText::new(case.name).heading().color(theme::STRONG));
        ui.weak(
            measured
                .first()
                .map(Measurement::size_text)
                .unwrap_or_default(),
        );
    });
    ui.label(case.summary);
    ui.add_space(4.0);
    let best = measured.iter().filter_map(speed).fold(0.0, f64::max);
    for rung in case.rungs {
        let done = measured.iter().find(|done| done.rung == *rung);
        let share = done.and_then(speed).map(|speed| (speed / best) as f32);
        row(ui, rung, done, share, measured.iter().find_map(speed));
    }
    plots::timelines(ui, measured);
}

/// Items a millisecond, so that rungs at another size compare fairly.
fn speed(done: &Measurement) -> Option<f64> {
    Some(done.size.map(f64::from).iter().product::<f64>() / f64::from(done.ms()?))
}

fn row(
    ui: &mut Ui,
    rung: &Rung,
    done: Option<&Measurement>,
    share: Option<f32>,
    first_speed: Option<f64>,
) {
    const MIN_HEIGHT: f32 = 42.0;
    let room = Rect::from_min_size(ui.cursor().min, vec2(ui.available_width(), MIN_HEIGHT));
    let (words, figures) = room.split_left_right_at_fraction(0.56);
    let (colour, tag) = match rung.role {
        Role::Variant => (theme::ACCENT, ""),
        Role::Peer(library) => (theme::GOOD, library),
        Role::Limit => (theme::WEAK, "for scale"),
    };
    let mut text = ui.new_child(UiBuilder::new().max_rect(words.with_max_x(words.right() - 12.0)));
    text.spacing_mut().item_spacing.y = 0.0;
    text.horizontal(|ui| {
        ui.label(
            RichText::new(rung.name)
                .monospace()
                .size(12.5)
                .color(theme::STRONG),
        );
        ui.label(RichText::new(tag).small().color(colour));
    });
    text.add(Label::new(RichText::new(rung.idea).small().weak()).wrap());
    let height = MIN_HEIGHT.max(text.min_rect().height() + 6.0);
    let (whole, _) = ui.allocate_exact_size(vec2(room.width(), height), Sense::hover());
    ui.painter()
        .hline(whole.x_range(), whole.bottom(), (1.0, theme::LINE));

    let track = figures.shrink2(vec2(0.0, 8.0));
    let Some(done) = done else {
        return;
    };
    let Outcome::Timed(timed) = &done.outcome else {
        let colour = if matches!(done.outcome, Outcome::Wrong(_)) {
            theme::ERROR
        } else {
            theme::WEAK
        };
        let note = RichText::new(done.note().unwrap_or_default())
            .small()
            .color(colour);
        ui.new_child(
            UiBuilder::new()
                .max_rect(track)
                .layout(egui::Layout::left_to_right(egui::Align::Center)),
        )
        .add(Label::new(note).truncate());
        return;
    };
    let painter = ui.painter();
    painter.rect_filled(track, 4, theme::WELL);
    let bar = Rect::from_min_size(
        track.min,
        vec2(
            (track.width() * share.unwrap_or(0.0)).max(2.0),
            track.height(),
        ),
    );
    painter.rect_filled(bar, 4, colour.gamma_multiply(0.35));
    let (amount, unit) = done.headline_work();
    let gain = speed(done)
        .zip(first_speed)
        .map_or(1.0, |(speed, first)| speed / first);
    let write = |at, anchor, text: String, colour: Color32| {
        painter.text(at, anchor, text, FontId::monospace(11.5), colour)
    };
    write(
        track.left_center() + vec2(8.0, 0.0),
        Align2::LEFT_CENTER,
        format!("{} ms", number(timed.ms.into())),
        theme::STRONG,
    );
    write(
        track.center(),
        Align2::CENTER_CENTER,
        format!("{} {unit}", number(amount / f64::from(timed.ms) / 1e6)),
        theme::TEXT,
    );
    write(
        track.right_center() - vec2(8.0, 0.0),
        Align2::RIGHT_CENTER,
        format!("{}×", number(gain)),
        theme::TEXT,
    );
    ui.interact(track, ui.id().with(rung.name), Sense::hover())
        .on_hover_text(format!(
            "Size {}. Checked before it was timed: the largest error was {}. \
         The last figure is its speed against the first rung.",
            done.size_text(),
            number(timed.error)
        ));
}
