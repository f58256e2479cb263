//! The scene's own figures, their recent history, and its alerts.

use std::collections::HashMap;

use egui::{Context, CursorIcon, Label, RichText, Sense, Ui};
use swarmfloor_compute::Series;
use swarmfloor_sim::view::Readout;

use super::widgets::{self, figure, section};
use super::{Command, Panel, Side, View, theme};

/// With `Series::CAPACITY`, a plot covers about a minute.
const SECONDS_PER_POINT: f64 = 0.125;
const MAX_ALERTS: usize = 3;

#[derive(Default)]
pub struct Results {
    histories: HashMap<&'static str, Series>,
    /// The run, the step and the time of the last point.
    recorded: (u64, u64, f64),
}

impl Panel for Results {
    fn show(&mut self, context: &Context, view: &View) {
        let (steps, now) = (view.simulation.steps(), context.input(|input| input.time));
        let (run, last_steps, last_time) = self.recorded;
        if run != view.run {
            self.histories.clear();
        } else if steps == last_steps || now - last_time < SECONDS_PER_POINT {
            return;
        }
        self.recorded = (view.run, steps, now);
        for readout in view.readouts {
            if let Readout::Number {
                label,
                value,
                plot: true,
                ..
            } = readout
            {
                self.histories.entry(label).or_default().push(*value as f32);
            }
        }
    }

    fn side(&mut self, side: Side, ui: &mut Ui, view: &View) {
        if side == Side::Right && !view.readouts.is_empty() {
            section(ui, "Results", |ui| {
                let is_alert = |readout: &&Readout| matches!(readout, Readout::Alert { .. });
                let (alerts, figures): (Vec<_>, Vec<_>) = view.readouts.iter().partition(is_alert);
                for readout in figures.iter().chain(alerts.iter().take(MAX_ALERTS)) {
                    self.readout(ui, readout, view);
                }
                if alerts.len() > MAX_ALERTS {
                    ui.weak(format!("And {} more.", alerts.len() - MAX_ALERTS));
                }
            });
        }
    }
}

impl Results {
    fn readout(&mut self, ui: &mut Ui, readout: &Readout, view: &View) {
        match readout {
            Readout::Number {
                label,
                value,
                unit,
                plot,
            } => {
                figure(ui, label, &widgets::number(*value), unit);
                if *plot {
                    let history = self.histories.entry(label).or_default();
                    widgets::sparkline(ui, history, theme::GOOD);
                }
            }
            Readout::Text { label, text } if label.len() + text.len() <= 34 => {
                widgets::row(ui, label, |ui| _ = ui.strong(text));
            }
            Readout::Text { label, text } => {
                ui.label(*label);
                ui.label(RichText::new(text).small().weak());
            }
            Readout::Alert { text, place } => {
                let text = RichText::new(widgets::sentence(text)).color(theme::WARNING);
                let label = ui.add(Label::new(text).wrap().sense(Sense::click()));
                if let Some(place) = place
                    && label
                        .on_hover_cursor(CursorIcon::PointingHand)
                        .on_hover_text("Click to see where")
                        .clicked()
                {
                    view.send(Command::LookAt(*place));
                }
            }
        }
    }
}
