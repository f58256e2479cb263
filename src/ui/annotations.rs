//! What is written on the canvas: station names, alerts, the scale bar and a hint.

use std::sync::Arc;

use egui::{Align2, Color32, FontId, Painter, Pos2, Rect, Stroke, vec2};
use swarmfloor_draw::palette;
use swarmfloor_map::Floor;
use swarmfloor_sim::view::Readout;

use super::{Canvas, theme};

/// With more stations than this in view, names would hide the plan.
const MAX_NAMES: usize = 150;

/// The bounds of a floor's stations, which take a pass over their pixels to find.
#[derive(Default)]
pub struct Stations {
    floor: Option<Arc<Floor>>,
    bounds: Vec<[[f64; 2]; 2]>,
}

impl Stations {
    pub fn bounds(&mut self, floor: &Arc<Floor>) -> &[[[f64; 2]; 2]] {
        if self
            .floor
            .as_ref()
            .is_none_or(|known| !Arc::ptr_eq(known, floor))
        {
            self.bounds = floor
                .stations
                .iter()
                .map(|station| floor.station_bounds(station))
                .collect();
            self.floor = Some(floor.clone());
        }
        &self.bounds
    }

    /// Names each station in view, unless its name would cover another.
    pub fn paint(&mut self, canvas: &Canvas, floor: &Arc<Floor>, names: bool) {
        if !names {
            return;
        }
        let areas = self.bounds(floor).iter().map(|bounds| canvas.rect(*bounds));
        let in_view = floor.stations.iter().zip(areas).filter(|(_, area)| {
            canvas.response.rect.intersects(*area) && canvas.shows(canvas.to_world(area.center()))
        });
        let in_view: Vec<_> = in_view.take(MAX_NAMES + 1).collect();
        if in_view.len() > MAX_NAMES {
            return;
        }
        let mut taken: Vec<Rect> = Vec::new();
        for (station, area) in in_view {
            let colour = theme::colour(palette::station(station.kind));
            let name = canvas.painter.layout_no_wrap(
                station.name.clone(),
                FontId::proportional(11.0),
                colour,
            );
            let size = name.size() + vec2(8.0, 2.0);
            let below = canvas.to_world(area.center())[1] < floor.size()[1] / 2.0;
            let tag = if below {
                Align2::CENTER_TOP.anchor_size(area.center_bottom() + vec2(0.0, 3.0), size)
            } else {
                Align2::CENTER_BOTTOM.anchor_size(area.center_top() - vec2(0.0, 3.0), size)
            };
            let span = canvas.response.rect.x_range();
            let inward = (span.min - tag.left()).max(0.0) + (span.max - tag.right()).min(0.0);
            let tag = tag.translate(vec2(inward, 0.0));
            if taken.iter().all(|other| !other.intersects(tag)) {
                canvas
                    .painter
                    .rect_filled(tag, 3, theme::WELL.gamma_multiply(0.85));
                canvas
                    .painter
                    .galley(tag.min + vec2(4.0, 1.0), name, colour);
                taken.push(tag);
            }
        }
    }
}

pub fn alerts(canvas: &Canvas, readouts: &[Readout]) {
    for readout in readouts {
        if let Readout::Alert {
            place: Some(place), ..
        } = readout
            && canvas.shows(place.map(f64::from))
        {
            let centre = canvas.to_screen(place.map(f64::from));
            canvas.painter.circle(
                centre,
                18.0,
                theme::WARNING.gamma_multiply(0.12),
                Stroke::new(2.0_f32, theme::WARNING),
            );
        }
    }
}

pub fn scale_bar(canvas: &Canvas, unit: &str) {
    let length = round_length(110.0 / canvas.points_per_unit());
    let start = canvas.response.rect.left_bottom() + vec2(16.0, -14.0);
    let end = start + vec2((length * canvas.points_per_unit()) as f32, 0.0);
    let backing = Rect::from_min_max(start - vec2(7.0, 21.0), end + vec2(7.0, 6.0));
    canvas.painter.rect_filled(backing, 5, backing_colour());
    let tick = vec2(0.0, -5.0);
    canvas.painter.line(
        vec![start + tick, start, end, end + tick],
        Stroke::new(1.0_f32, theme::TEXT),
    );
    let text = format!("{} {unit}", length as f32);
    let middle = start.lerp(end, 0.5) + vec2(0.0, -4.0);
    canvas.painter.text(
        middle,
        Align2::CENTER_BOTTOM,
        text.trim_end(),
        FontId::proportional(11.5),
        theme::TEXT,
    );
}

/// The longest of 1, 2 and 5 times a power of ten that is at most `most`.
pub fn round_length(most: f64) -> f64 {
    let power = 10_f64.powf(most.log10().floor());
    [5.0, 2.0]
        .into_iter()
        .map(|times| times * power)
        .find(|&length| length <= most)
        .unwrap_or(power)
}

/// A measuring line between two places.
pub fn ruler(canvas: &Canvas, ends: [[f64; 2]; 2], text: String) {
    let [from, to] = ends.map(|end| canvas.to_screen(end));
    let tick = (to - from).normalized().rot90() * 6.0;
    for line in [
        [from, to],
        [from - tick, from + tick],
        [to - tick, to + tick],
    ] {
        canvas
            .painter
            .line_segment(line, Stroke::new(2.0_f32, theme::ACCENT));
    }
    tag(canvas, from.lerp(to, 0.5), text);
}

/// A few words just above a position.
pub fn tag(canvas: &Canvas, above: Pos2, text: String) {
    let text = (canvas.painter).layout_no_wrap(text, FontId::proportional(12.0), theme::STRONG);
    let rect = Align2::CENTER_BOTTOM.anchor_size(above - vec2(0.0, 10.0), text.size());
    canvas
        .painter
        .rect_filled(rect.expand2(vec2(6.0, 3.0)), 4, backing_colour());
    canvas.painter.galley(rect.min, text, theme::STRONG);
}

pub fn hint(painter: &Painter, text: &str) {
    let rect = painter.clip_rect();
    let text = painter.layout(
        text.to_owned(),
        FontId::proportional(11.5),
        theme::WEAK,
        rect.width() - 170.0,
    );
    let corner: Pos2 = rect.right_bottom() - vec2(16.0, 13.0) - text.size();
    painter.rect_filled(
        Rect::from_min_size(corner, text.size()).expand2(vec2(7.0, 5.0)),
        5,
        backing_colour(),
    );
    painter.galley(corner, text, theme::WEAK);
}

fn backing_colour() -> Color32 {
    theme::colour(palette::BACKGROUND).gamma_multiply(0.85)
}

#[cfg(test)]
mod tests {
    #[test]
    fn a_scale_bar_has_a_round_length() {
        assert_eq!(
            [1.0, 1.9, 37.0, 999.0].map(super::round_length),
            [1.0, 1.0, 20.0, 500.0]
        );
    }
}
