//! A study's curves.

use egui::{Color32, Stroke, Ui};
use egui_plot::{
    Corner, GridInput, GridMark, HLine, Legend, Line, LineStyle, Plot, PlotUi, Points, Polygon,
    VLine,
};
use swarmfloor_draw::palette::CATEGORIES;
use swarmfloor_study::wording::figure;
use swarmfloor_study::{Curve, Estimate, Point};

use crate::ui::annotations::round_length;
use crate::ui::theme;

pub fn colour(curve: &Curve) -> Color32 {
    theme::colour(CATEGORIES[curve.variant % CATEGORIES.len()])
}

/// Tasks an hour, or their difference from the first curve's. Returns a size that was clicked.
pub fn show(
    ui: &mut Ui,
    curves: &[Curve],
    max_robots: u32,
    chosen: u32,
    demand: Option<f64>,
    as_difference: bool,
) -> Option<f64> {
    let value = |point: &Point| {
        if as_difference {
            point.difference
        } else {
            Some(point.tasks_per_hour)
        }
    };
    let values = curves
        .iter()
        .flat_map(|curve| &curve.points)
        .filter_map(value);
    let [low, high] = values.fold([0.0, 1.0], |[low, high]: [f64; 2], value| {
        [low.min(value.low()), high.max(value.high())]
    });
    let (across, up) = (0.0..=1.03 * f64::from(max_robots), 1.15 * low..=1.2 * high);
    let plot = Plot::new("study")
        .legend(
            Legend::default()
                .position(Corner::RightBottom)
                .text_style(egui::TextStyle::Small),
        )
        .x_grid_spacer(marks)
        .y_grid_spacer(marks)
        .x_axis_label("Robots")
        .y_axis_formatter(|mark, _| figure(mark.value))
        .label_formatter(|_, at| {
            format!(
                "{} robots\n{} tasks an hour",
                figure(at.x.round()),
                figure(at.y)
            )
        })
        .grid_spacing(24.0..=600.0)
        .allow_zoom(false)
        .allow_scroll(false)
        .allow_drag(false)
        .allow_boxed_zoom(false);
    let shown = plot.show(ui, |plot| {
        plot.set_plot_bounds_x(across);
        plot.set_plot_bounds_y(up);
        plot.vline(VLine::new("", chosen).color(theme::WEAK));
        for curve in curves {
            let points: Vec<_> = curve
                .points
                .iter()
                .filter_map(|point| Some((f64::from(point.agents), value(point)?)))
                .collect();
            draw(plot, curve, &points);
            if !as_difference {
                let bound = vec![
                    [0.0; 2],
                    [curve.largest().agents.into(), curve.largest().bound],
                ];
                let dashes =
                    Line::new("With no congestion", bound).style(LineStyle::dashed_loose());
                plot.line(
                    dashes
                        .color(colour(curve).gamma_multiply(0.5))
                        .allow_hover(false),
                );
            }
            if let Some(knee) = curve.knee().filter(|_| !as_difference) {
                let knee = vec![[knee.agents.into(), knee.tasks_per_hour.mean]];
                plot.points(
                    Points::new("Knee", knee)
                        .radius(7.0_f32)
                        .filled(false)
                        .color(theme::STRONG),
                );
            }
        }
        if let Some(demand) = demand.filter(|_| !as_difference) {
            plot.hline(HLine::new("Demand", demand).color(theme::GOOD));
        }
        plot.pointer_coordinate()
    });
    shown
        .inner
        .filter(|_| shown.response.clicked())
        .map(|at| at.x)
}

/// A few round values. The plot would write one that is out of bounds over its neighbours.
fn marks(input: GridInput) -> Vec<GridMark> {
    let (low, high) = input.bounds;
    let step_size = round_length((high - low) / 3.0).max(1.0);
    let steps = (low / step_size).ceil() as i64..=(high / step_size - 0.2).floor() as i64;
    let mark = |step| GridMark {
        value: step as f64 * step_size,
        step_size,
    };
    steps.take(10).map(mark).collect()
}

fn draw(plot: &mut PlotUi, curve: &Curve, points: &[(f64, Estimate)]) {
    if points.is_empty() {
        return;
    }
    // A polygon must be convex, so the band is drawn in pieces.
    for pair in points.windows(2) {
        let [(left, a), (right, b)] = [pair[0], pair[1]];
        if a.high() > a.low() && b.high() > b.low() {
            let piece = Polygon::new(
                "",
                vec![
                    [left, a.low()],
                    [left, a.high()],
                    [right, b.high()],
                    [right, b.low()],
                ],
            );
            plot.polygon(
                piece
                    .fill_color(colour(curve).gamma_multiply(0.25))
                    .stroke(Stroke::NONE)
                    .allow_hover(false),
            );
        }
    }
    let means: Vec<_> = points
        .iter()
        .map(|&(agents, value)| [agents, value.mean])
        .collect();
    plot.line(
        Line::new(&curve.label, means.clone())
            .color(colour(curve))
            .width(1.8_f32),
    );
    plot.points(
        Points::new(&curve.label, means)
            .color(colour(curve))
            .radius(2.5_f32),
    );
}
