//! Where the robots' time goes, and how busy each station is.

use egui::{Label, ProgressBar, RichText, Ui};
use swarmfloor_fleet::ACTIVITY_NAMES;
use swarmfloor_study::wording::{self, figure, percent};

use super::Study;
use crate::ui::widgets::{self, row};

const MAX_STATIONS: usize = 100;

pub fn show(ui: &mut Ui, study: &Study) {
    let (manifest, (curve, point)) = (&study.folder.manifest, study.chosen());
    ui.label(wording::limit(manifest, curve, point));
    let (mean, p95) = point
        .orders
        .as_ref()
        .map(|orders| (orders.lead_time_mean, orders.lead_time_p95))
        .unwrap_or_default();
    for (label, seconds) in [("Mean lead time", mean), ("95% of orders within", p95)] {
        seconds
            .into_iter()
            .for_each(|seconds| _ = widgets::figure(ui, label, &figure(seconds.mean), "s"));
    }
    for (label, seconds) in [
        ("Median task", point.task_median_seconds),
        ("95th percentile", point.task_p95_seconds),
    ] {
        widgets::figure(ui, label, &seconds.map_or("–".to_owned(), figure), "s");
    }
    for ((name, _), share) in ACTIVITY_NAMES.into_iter().zip(point.time_shares) {
        if share > 0.0 {
            bar(ui, name, share);
        }
    }
    let lifts = &manifest.variants[curve.variant].lifts;
    if !lifts.is_empty() {
        ui.separator();
        ui.weak("Lifts in use");
    }
    for (name, &share) in lifts.iter().zip(&point.lift_use) {
        bar(ui, name, share);
    }
    let stations = manifest.variants[curve.variant].stations.iter();
    let mut stations: Vec<_> = stations.zip(&point.station_use).collect();
    stations.sort_by(|a, b| b.1.total_cmp(a.1));
    if !stations.is_empty() {
        ui.separator();
        ui.weak("Stations in use, the busiest first");
    }
    for (station, &share) in stations.into_iter().take(MAX_STATIONS) {
        bar(ui, &station.name, share);
    }
}

fn bar(ui: &mut Ui, label: &str, share: f64) {
    row(ui, label, |ui| {
        ui.add_sized(
            [36.0, 16.0],
            Label::new(RichText::new(percent(share)).monospace()),
        );
        ui.add(
            ProgressBar::new(share as f32)
                .desired_width(70.0)
                .desired_height(6.0),
        );
    });
}
