//! The lab's drawings: the roofline, occupancy against block size, and the streams' timelines.

use egui::{Align2, Color32, FontId, Rect, RichText, Sense, Ui, vec2};
use egui_plot::{
    AxisHints, GridInput, GridMark, Line, LineStyle, MarkerShape, Plot, PlotPoint, Points, Text,
};
use swarmfloor_draw::palette::CATEGORIES;
use swarmfloor_lab::analysis::{Entry, KernelFacts};
use swarmfloor_lab::ceilings::Ceilings;
use swarmfloor_lab::ladder::{Activity, Measurement};

use crate::ui::theme;
use crate::ui::widgets::{self, number};

const ACTIVITIES: [(Activity, &str); 3] = [
    (Activity::CopyIn, "Copy in"),
    (Activity::Kernels, "Kernels"),
    (Activity::CopyOut, "Copy out"),
];

/// Far along the roofline's flat part. Kernels with more operations to a byte are drawn here.
const FLAT_FROM: f64 = 2000.0;

/// The colour that the table and the roofline give a case or a scene.
pub fn colour_of(group: &str, entries: &[Entry]) -> Color32 {
    let place = entries
        .chunk_by(|a, b| a.group == b.group)
        .position(|chunk| chunk[0].group == group);
    theme::colour(CATEGORIES[place.unwrap_or(0) % CATEGORIES.len()])
}

fn still(name: &str, height: f32) -> Plot<'static> {
    Plot::new(name)
        .height(height)
        .allow_drag(false)
        .allow_zoom(false)
        .allow_scroll(false)
        .allow_boxed_zoom(false)
        .show_x(false)
        .show_y(false)
}

fn whole_numbers(input: GridInput) -> Vec<GridMark> {
    let (low, high) = (input.bounds.0.ceil() as i32, input.bounds.1.floor() as i32);
    (low..=high)
        .map(|value| GridMark {
            value: value.into(),
            step_size: 1.0,
        })
        .collect()
}

/// Both axes are logarithms. Returns the entry that was clicked.
pub fn roofline<'a>(
    ui: &mut Ui,
    ceilings: Option<Ceilings>,
    entries: &'a [Entry],
    chosen: Option<&Entry>,
) -> Option<&'a Entry> {
    let Some(ceilings) = ceilings else {
        ui.weak("The ceilings have not been measured yet.");
        return None;
    };
    let place = |entry: &Entry| {
        Some(
            [
                entry
                    .work
                    .map(|work| (work.flops / work.bytes).min(FLAT_FROM))?,
                entry.gigaflops()?,
            ]
            .map(f64::log10),
        )
    };
    let placed: Vec<_> = entries
        .iter()
        .filter_map(|entry| Some((entry, place(entry).filter(|[_, y]| y.is_finite())?)))
        .collect();
    let ridge = (ceilings.gigaflops / ceilings.gigabytes_per_second).log10();
    let across = || placed.iter().map(|(_, [x, _])| *x);
    let (left, right) = (
        across().fold(-1.0, f64::min) - 0.2,
        across().fold(ridge + 1.5, f64::max) + 0.6,
    );
    let roof = |x: f64| [x, ceilings.roof(10f64.powf(x)).log10()];
    // Only tensor cores pass the FP32 ceiling, and the fastest product stands for theirs.
    let tensor = entries
        .iter()
        .filter(|entry| entry.group == "hgemm")
        .filter_map(Entry::gigaflops)
        .fold(0.0, f64::max);
    let power = |mark: GridMark, _: &_| match 10f64.powi(mark.value as i32) {
        small @ ..1.0 => small.to_string(),
        large => number(large),
    };

    let across_axis = AxisHints::new_x()
        .label("FLOP per byte")
        .formatter(power)
        .label_spacing(20.0..=30.0);
    let plot = still("roofline", 250.0)
        .custom_x_axes(vec![across_axis])
        .y_axis_label("GFLOP/s")
        .y_axis_min_width(48.0);
    let plot = plot
        .x_grid_spacer(whole_numbers)
        .y_grid_spacer(whole_numbers)
        .y_axis_formatter(power);
    let shown = plot.set_margin_fraction(vec2(0.0, 0.1)).show(ui, |plot| {
        plot.line(
            Line::new("", vec![roof(left), roof(ridge), roof(right)])
                .color(theme::TEXT)
                .width(1.5_f32),
        );
        let mut caption = |y: f64, text: String| {
            let text = Text::new(
                "",
                PlotPoint::new(right - 0.05, y + 0.1),
                RichText::new(text).small(),
            );
            plot.text(text.anchor(Align2::RIGHT_BOTTOM).color(theme::WEAK));
        };
        caption(roof(right)[1], "FP32".to_owned());
        if tensor > ceilings.gigaflops {
            caption(tensor.log10(), "Tensor cores".to_owned());
            let corner = [
                (tensor / ceilings.gigabytes_per_second).log10(),
                tensor.log10(),
            ];
            let line = Line::new("", vec![roof(ridge), corner, [right, corner[1]]]);
            plot.line(line.color(theme::WEAK).style(LineStyle::dashed_dense()));
        }
        for &(entry, at) in &placed {
            plot.points(
                Points::new("", vec![at])
                    .radius(3.5_f32)
                    .color(colour_of(entry.group, entries)),
            );
            if chosen.is_some_and(|chosen| std::ptr::eq(chosen, entry)) {
                plot.points(
                    Points::new("", vec![at])
                        .radius(7.0_f32)
                        .shape(MarkerShape::Circle)
                        .filled(false)
                        .color(theme::STRONG),
                );
            }
        }
    });
    ui.label(
        RichText::new(format!(
            "Measured here: {} GB/s and {} GFLOP/s. \
         A kernel's bytes are the least that its job must move.",
            number(ceilings.gigabytes_per_second),
            number(ceilings.gigaflops)
        ))
        .small()
        .weak(),
    );

    let pointer = shown.response.hover_pos()?;
    let distance = |at: [f64; 2]| {
        shown
            .transform
            .position_from_point(&at.into())
            .distance(pointer)
    };
    let near = placed.iter().filter(|(_, at)| distance(*at) < 12.0);
    let &(entry, [x, y]) = near.min_by(|a, b| distance(a.1).total_cmp(&distance(b.1)))?;
    let share = 100.0 * 10f64.powf(y - roof(x)[1]);
    let response = shown.response.on_hover_text_at_pointer(format!(
        "{} {}: {share:.0}% of the FP32 roof",
        entry.group, entry.name
    ));
    response.clicked().then_some(entry)
}

pub fn occupancy(ui: &mut Ui, facts: &KernelFacts) {
    let point = |block: u32, share: f32| [block.into(), 100.0 * f64::from(share)];
    let curve: Vec<_> = facts
        .occupancy_by_block
        .iter()
        .map(|&(block, share)| point(block, share))
        .collect();
    let plot = still("occupancy", 130.0)
        .include_x(0.0)
        .include_y(0.0)
        .include_y(100.0)
        .y_axis_min_width(48.0);
    let plot = plot
        .x_grid_spacer(egui_plot::uniform_grid_spacer(|_| [64.0, 256.0, 1024.0]))
        .y_grid_spacer(egui_plot::uniform_grid_spacer(|_| [25.0, 50.0, 100.0]));
    plot.x_axis_label("Threads per block")
        .y_axis_label("Occupancy, %")
        .show(ui, |plot| {
            plot.line(Line::new("", curve).color(theme::ACCENT).width(1.5_f32));
            if let Some(share) = facts.occupancy() {
                plot.points(
                    Points::new("", vec![point(facts.kernel.block, share)])
                        .radius(4.0_f32)
                        .color(theme::STRONG),
                );
            }
        });
}

/// A lane for each stream of each rung that has a timeline.
pub fn timelines(ui: &mut Ui, measured: &[Measurement]) {
    const LANE: f32 = 16.0;
    const NAME_WIDTH: f32 = 110.0;
    let lines = measured
        .iter()
        .filter_map(|done| Some((done.rung.name, &done.timed()?.timeline)));
    let lines: Vec<_> = lines.filter(|(_, spans)| !spans.is_empty()).collect();
    if lines.is_empty() {
        return;
    }
    let colour = |activity: Activity| theme::colour(CATEGORIES[activity as usize]);
    ui.add_space(8.0);
    ui.horizontal(|ui| {
        ui.label(RichText::new("One run of each, a lane for each stream").color(theme::STRONG));
        for (activity, name) in ACTIVITIES {
            widgets::dot(ui, colour(activity));
            ui.weak(name);
        }
    });
    for (name, spans) in lines {
        let lanes = spans.iter().map(|span| span.stream + 1).max().unwrap_or(1);
        let total = spans
            .iter()
            .map(|span| span.end)
            .fold(f32::MIN_POSITIVE, f32::max);
        let (whole, _) = ui.allocate_exact_size(
            vec2(ui.available_width(), lanes as f32 * LANE + 6.0),
            Sense::hover(),
        );
        let (well, painter) = (
            whole
                .with_min_x(whole.left() + NAME_WIDTH)
                .with_max_x(whole.right() - 70.0),
            ui.painter(),
        );
        painter.rect_filled(well, 4, theme::WELL);
        let font = FontId::monospace(11.5);
        painter.text(
            whole.left_center(),
            Align2::LEFT_CENTER,
            name,
            font.clone(),
            theme::TEXT,
        );
        painter.text(
            whole.right_center(),
            Align2::RIGHT_CENTER,
            format!("{} ms", number(total.into())),
            font,
            theme::TEXT,
        );
        let inner = well.shrink(3.0);
        for span in spans {
            let corner = inner.min
                + vec2(
                    inner.width() * span.start / total,
                    span.stream as f32 * LANE + 1.0,
                );
            let size = vec2(
                (inner.width() * (span.end - span.start) / total - 0.5).max(1.0),
                LANE - 2.0,
            );
            painter.rect_filled(Rect::from_min_size(corner, size), 1, colour(span.activity));
        }
    }
}
