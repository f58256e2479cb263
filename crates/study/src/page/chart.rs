//! Plots, laid out here and drawn as SVG by the template.

use serde::Serialize;

use crate::wording::figure;

const HEIGHT: f64 = 320.0;
/// Room for the axes' labels: left, top, right and bottom.
const MARGINS: [f64; 4] = [58.0, 22.0, 18.0, 42.0];
/// More points than this are drawn as a bare line.
const MAX_DOTS: usize = 60;

#[derive(Serialize)]
pub(crate) struct Chart {
    title: &'static str,
    /// What runs across.
    unit: &'static str,
    size: [f64; 2],
    /// The left, top, right and bottom of the area inside the axes.
    frame: [f64; 4],
    across: Axis,
    up: Axis,
    series: Vec<Series>,
    marks: Vec<(f64, String)>,
}

#[derive(Serialize)]
struct Axis {
    range: [f64; 2],
    /// Where the ends of the range are drawn.
    ends: [f64; 2],
    ticks: Vec<(f64, String)>,
}

#[derive(Default, Serialize)]
struct Series {
    label: String,
    colour: &'static str,
    dashed: bool,
    line: String,
    band: String,
    dots: Vec<([f64; 2], String)>,
}

impl Axis {
    fn new([low, high]: [f64; 2], ends: [f64; 2], least_step: f64) -> Self {
        let rough = ((high - low) / 6.0).max(least_step);
        let power = 10f64.powf(rough.log10().floor());
        let step = power
            * [1.0, 2.0, 5.0]
                .into_iter()
                .find(|times| times * power >= rough)
                .unwrap_or(10.0);
        let first = (low / step).floor();
        let steps = ((high / step - 1e-9).ceil() - first).clamp(1.0, 8.0);
        let mut axis = Self {
            range: [first * step, (first + steps) * step],
            ends,
            ticks: Vec::new(),
        };
        let values = (0..=steps as u32).map(|index| (first + f64::from(index)) * step);
        axis.ticks = values
            .map(|value| (axis.at(value), figure(value)))
            .collect();
        axis
    }

    fn at(&self, value: f64) -> f64 {
        let share = (value - self.range[0]) / (self.range[1] - self.range[0]);
        (10.0 * (self.ends[0] + share * (self.ends[1] - self.ends[0]))).round() / 10.0
    }
}

impl Chart {
    /// Fleet sizes run across from zero; the axis that runs up takes in zero and all of `values`.
    pub(crate) fn new(
        title: &'static str,
        width: f64,
        max_robots: u32,
        values: impl Iterator<Item = f64>,
    ) -> Self {
        Self::across(title, width, ("Robots", max_robots.into(), 1.0), values)
    }

    /// The same with hours across.
    pub(crate) fn over_time(
        title: &'static str,
        width: f64,
        hours: f64,
        values: impl Iterator<Item = f64>,
    ) -> Self {
        Self::across(title, width, ("Hours", hours, 0.1), values)
    }

    fn across(
        title: &'static str,
        width: f64,
        (unit, most, least_step): (&'static str, f64, f64),
        values: impl Iterator<Item = f64>,
    ) -> Self {
        let frame @ [left, top, right, bottom] = [
            MARGINS[0],
            MARGINS[1],
            width - MARGINS[2],
            HEIGHT - MARGINS[3],
        ];
        let range = values.fold([0.0; 2], |[low, high]: [f64; 2], value| {
            [low.min(value), high.max(value)]
        });
        Self {
            title,
            unit,
            size: [width, HEIGHT],
            frame,
            across: Axis::new([0.0, most], [left, right], least_step),
            up: Axis::new(range, [bottom, top], 0.1),
            series: Vec::new(),
            marks: Vec::new(),
        }
    }

    fn at(&self, [x, y]: [f64; 2]) -> [f64; 2] {
        [self.across.at(x), self.up.at(y)]
    }

    fn path(&self, points: impl Iterator<Item = [f64; 2]>) -> String {
        points
            .map(|point| self.at(point))
            .map(|[x, y]| format!("{x},{y} "))
            .collect()
    }

    /// A line through the means, over their intervals. A point is x, low, mean and high.
    pub(crate) fn curve(&mut self, label: &str, colour: &'static str, points: &[[f64; 4]]) {
        self.area(label, colour, points);
        let means = || points.iter().map(|&[x, _, mean, _]| [x, mean]);
        let dots = means().filter(|_| points.len() <= MAX_DOTS).map(|point| {
            (
                self.at(point),
                format!("{label}, {} robots: {}", figure(point[0]), figure(point[1])),
            )
        });
        let (line, dots) = (self.path(means()), dots.collect());
        if let Some(series) = self.series.last_mut() {
            (series.line, series.dots) = (line, dots);
        }
    }

    /// The same points' intervals alone.
    pub(crate) fn area(&mut self, label: &str, colour: &'static str, points: &[[f64; 4]]) {
        let lows = points.iter().map(|&[x, low, ..]| [x, low]);
        let band = self.path(lows.chain(points.iter().rev().map(|&[x, .., high]| [x, high])));
        self.series.push(Series {
            label: label.to_owned(),
            colour,
            band,
            ..Series::default()
        });
    }

    pub(crate) fn dashes(
        &mut self,
        label: &str,
        colour: &'static str,
        points: impl Iterator<Item = [f64; 2]>,
    ) {
        let line = self.path(points);
        self.series.push(Series {
            label: label.to_owned(),
            colour,
            dashed: true,
            line,
            ..Series::default()
        });
    }

    /// A line across the whole plot.
    pub(crate) fn level(&mut self, label: &str, colour: &'static str, value: f64) {
        self.dashes(
            label,
            colour,
            self.across.range.map(|x| [x, value]).into_iter(),
        );
    }

    pub(crate) fn mark(&mut self, robots: u32, label: &str) {
        self.marks
            .push((self.across.at(robots.into()), label.to_owned()));
    }
}
