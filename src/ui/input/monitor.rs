//! What is arriving: each link's state, the dials' traces, and the counts.

use egui::{Align2, FontId, Label, ProgressBar, RichText, Sense, Shape, Stroke, Ui, pos2, vec2};
use swarmfloor_compute::Series;
use swarmfloor_control::{Link, Remote, State};
use swarmfloor_draw::palette::CATEGORIES;

use crate::ui::widgets::{self, figure};
use crate::ui::{View, theme};

pub fn links(ui: &mut Ui, remote: &Remote) {
    let links = remote.links().iter();
    links
        .filter(|link| link.is_on())
        .for_each(|link| state(ui, link));
}

pub fn state(ui: &mut Ui, link: &Link) {
    let (colour, text) = match &link.state {
        State::Opening => (theme::WEAK, "Opening…".to_owned()),
        State::Open(what) => (theme::GOOD, format!("Listening on {what}")),
        State::Lost(cause) => (theme::WARNING, format!("Lost: {cause}. Waiting for it.")),
        State::Failed(cause) => (theme::ERROR, cause.clone()),
        State::Closed => return,
    };
    ui.horizontal(|ui| {
        widgets::dot(ui, colour);
        ui.add(Label::new(RichText::new(text).small()).wrap());
    });
}

pub fn replay(ui: &mut Ui, view: &View) {
    if let Some((recording, _)) = &view.simulation.journal.replay {
        let done = view.simulation.steps() as f32 / recording.steps.max(1) as f32;
        let text = format!("Replaying {} steps", widgets::count(recording.steps));
        ui.add(ProgressBar::new(done).corner_radius(4).text(text))
            .on_hover_text("Dials are ignored until it ends. Reset leaves the replay.");
    }
}

pub fn show(ui: &mut Ui, remote: &Remote) {
    traces(ui, remote);
    figure(
        ui,
        "Messages",
        &widgets::count(remote.rate.round() as u64),
        "/s",
    )
    .on_hover_text(format!(
        "{} accepted in all.",
        widgets::count(remote.accepted)
    ));
    let latency = match remote.latency_ms.values().len() {
        0 => "–".to_owned(),
        _ => format!("{:.1}", remote.latency_ms.median()),
    };
    figure(ui, "Receipt to step", &latency, "ms").on_hover_ui(|ui| {
        ui.label("The median time from the arrival of a value to the first step that used it.");
        let slow = remote.latency_ms.percentile(0.95);
        ui.weak(format!("95% took at most {slow:.1} ms."));
    });
    figure(ui, "Clamped", &widgets::count(remote.clamped), "")
        .on_hover_text("Values that were out of range, and were taken as the nearest end.");
    figure(ui, "Rejected", &widgets::count(remote.rejected), "")
        .on_hover_text("Lines that were dropped.");
    if let Some(last) = &remote.last_rejected {
        ui.add(Label::new(RichText::new(last).small().weak()).truncate());
    }
}

/// The last ten seconds of every dial, on the scale of its whole travel.
fn traces(ui: &mut Ui, remote: &Remote) {
    let (frame, _) = ui.allocate_exact_size(vec2(ui.available_width(), 64.0), Sense::hover());
    let (painter, font) = (ui.painter_at(frame), FontId::proportional(10.5));
    painter.rect_filled(frame, 4, theme::WELL);
    let mut plot = frame.shrink(5.0);
    plot.min.y += 12.0;
    let mut legend = frame.min + vec2(5.0, 2.0);
    for (channel, dial) in remote.dials.heard() {
        let colour = theme::colour(CATEGORIES[(channel - 1) % CATEGORIES.len()]);
        let unused = Series::CAPACITY - dial.trace.values().len();
        let points = (unused + 1..)
            .zip(dial.trace.values())
            .map(|(index, position)| {
                let across = index as f32 / Series::CAPACITY as f32;
                pos2(
                    plot.left() + across * plot.width(),
                    plot.bottom() - position * plot.height(),
                )
            });
        painter.add(Shape::line(points.collect(), Stroke::new(1.4_f32, colour)));
        let text = format!(
            "Dial {channel}: {:.0}%",
            dial.position.unwrap_or_default() * 100.0
        );
        let label = painter.text(legend, Align2::LEFT_TOP, text, font.clone(), colour);
        legend.x = label.right() + 10.0;
    }
    if remote.dials.heard().next().is_none() {
        let text = "No dial has been heard yet";
        painter.text(
            frame.center(),
            Align2::CENTER_CENTER,
            text,
            font,
            theme::WEAK,
        );
    }
}
