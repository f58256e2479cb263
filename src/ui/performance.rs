//! Where the time and the memory go.

use egui::{Align2, FontId, Rect, RichText, Sense, Ui, pos2, vec2};
use indicatif::HumanBytes;
use swarmfloor_compute::KernelTimes;

use super::widgets::{self, figure, number, section};
use super::{Panel, Side, View, theme};

pub struct Performance;

impl Panel for Performance {
    fn side(&mut self, side: Side, ui: &mut Ui, view: &View) {
        if side == Side::Right {
            section(ui, "Performance", |ui| speed(ui, view));
            section(ui, "Kernels", |ui| {
                kernels(ui, "Step, ms", view.simulation.timings().kernels());
                kernels(ui, "Drawing, ms", view.drawn.timings.kernels());
            });
            section(ui, "Memory", |ui| memory(ui, view));
        }
    }
}

fn speed(ui: &mut Ui, view: &View) {
    let simulation = view.simulation;
    let frame_ms = view
        .frame_ms
        .values()
        .skip(view.frame_ms.values().len().saturating_sub(30));
    let fps = frame_ms.len() as f32 * 1e3 / frame_ms.sum::<f32>().max(1e-3);
    ui.columns_const(|[left, right]| {
        headline(
            left,
            &number(simulation.step_ms().median().into()),
            "ms per step",
        );
        headline(right, &format!("{fps:.0}"), "frames per second");
    });
    widgets::sparkline(ui, simulation.step_ms(), theme::ACCENT);
    figure(
        ui,
        "Steps",
        &number(view.steps_per_second.round()),
        "per second",
    );
    let pace = view.steps_per_second * simulation.scene.step_seconds();
    figure(ui, "Pace", &number(pace), "× real time");
}

fn headline(ui: &mut Ui, value: &str, caption: &str) {
    ui.spacing_mut().item_spacing.y = 0.0;
    ui.label(RichText::new(value).size(24.0).color(theme::STRONG));
    ui.label(RichText::new(caption).small().weak());
}

fn kernels(ui: &mut Ui, heading: &str, kernels: &[KernelTimes]) {
    if kernels.is_empty() {
        return;
    }
    ui.spacing_mut().item_spacing.y = 2.0;
    let total: f32 = kernels.iter().map(|times| times.ms.median()).sum();
    table_row(ui, [heading, "median", "p95"], 0.0, theme::WEAK);
    for times in kernels {
        let (name, series) = (times.kernel.name, &times.ms);
        let [median, p95] = [0.5, 0.95].map(|share| series.percentile(share));
        let [median_text, p95_text] =
            [median, p95].map(|ms| format!("{ms:.*}", if ms < 100.0 { 3 } else { 1 }));
        let row = table_row(
            ui,
            [name, &median_text, &p95_text],
            median / total,
            theme::TEXT,
        );
        row.on_hover_ui(|ui| {
            ui.set_width(220.0);
            ui.label(format!(
                "{name}: {:.0}% of the time",
                100.0 * median / total
            ));
            widgets::sparkline(ui, series, theme::ACCENT);
        });
    }
    ui.add_space(4.0);
}

/// A name and two figures, over a bar that shows a share.
fn table_row(
    ui: &mut Ui,
    [name, median, p95]: [&str; 3],
    share: f32,
    colour: egui::Color32,
) -> egui::Response {
    const COLUMN: f32 = 48.0;
    let (rect, response) = ui.allocate_exact_size(vec2(ui.available_width(), 18.0), Sense::hover());
    let painter = ui.painter();
    if share > 0.0 {
        let bar = Rect::from_min_size(rect.min, vec2(rect.width() * share, rect.height()));
        painter.rect_filled(bar, 3, theme::ACCENT.gamma_multiply(0.16));
    }
    let font = FontId::proportional(12.0);
    let mut name = egui::text::LayoutJob::simple_singleline(name.to_owned(), font, colour);
    name.wrap = egui::text::TextWrapping::truncate_at_width(rect.width() - 2.0 * COLUMN - 6.0);
    let name = painter.layout_job(name);
    painter.galley(
        rect.left_center() + vec2(4.0, -name.size().y / 2.0),
        name,
        colour,
    );
    for (text, right) in [(median, rect.right() - COLUMN), (p95, rect.right())] {
        painter.text(
            pos2(right - 2.0, rect.center().y),
            Align2::RIGHT_CENTER,
            text,
            FontId::monospace(11.0),
            colour,
        );
    }
    response
}

fn memory(ui: &mut Ui, view: &View) {
    let device = view.simulation.device();
    let used = device.used_bytes();
    let of = format!("of {}", HumanBytes(device.info().memory_bytes));
    figure(ui, "In use", &HumanBytes(used).to_string(), &of);
    // On a floor, most of it may be the floor's.
    if view.stage.floor.is_none() {
        let each = used / u64::from(view.simulation.scene.agents().max(1));
        figure(ui, "Per agent", &widgets::count(each), "bytes");
    }
}
