//! What the editor draws over the scene: the grid, the edit under way and the ruler.

use egui::{Color32, Mesh, Rect, Stroke, StrokeKind, Vec2, vec2};
use glam::DVec2;
use swarmfloor_draw::palette;
use swarmfloor_map::edit::{Paint, Point};
use swarmfloor_map::{Edit, Floor, Lane, StationKind};

use crate::ui::annotations::{self, tag};
use crate::ui::{Canvas, theme, widgets};

/// Lines of the grid are thinned until they are this many points apart.
const GRID_GAP: f64 = 12.0;

pub fn grid(canvas: &Canvas, floor: &Floor, step: f64) {
    let step = step
        * (GRID_GAP / (step * canvas.points_per_unit()))
            .log2()
            .ceil()
            .max(0.0)
            .exp2();
    let area = canvas
        .rect([[0.0; 2], floor.size()])
        .intersect(canvas.response.rect);
    let [low, high] = [area.left_bottom(), area.right_top()].map(|corner| canvas.to_world(corner));
    let lines = |axis: usize| {
        ((low[axis] / step).ceil() as i64..=(high[axis] / step) as i64)
            .map(|line| line as f64 * step)
    };
    let stroke = Stroke::new(1.0_f32, Color32::from_white_alpha(9));
    for x in lines(0) {
        canvas
            .painter
            .vline(canvas.to_screen([x, 0.0]).x, area.y_range(), stroke);
    }
    for y in lines(1) {
        canvas
            .painter
            .hline(area.x_range(), canvas.to_screen([0.0, y]).y, stroke);
    }
}

pub fn cursor(canvas: &Canvas, place: Point) {
    canvas
        .painter
        .circle_filled(canvas.to_screen(place), 3.0, theme::STRONG);
}

pub fn ruler(canvas: &Canvas, ends: [Point; 2]) {
    let length = DVec2::from(ends[0]).distance(ends[1].into());
    annotations::ruler(canvas, ends, format!("{length:.2} m"));
}

pub fn edit(canvas: &Canvas, edit: &Edit, floor: &Floor) {
    match edit {
        Edit::Rectangle { paint, from, to } => {
            area(canvas, [*from, *to], colour(*paint));
            arrow(canvas, *paint, canvas.rect([*from, *to]));
        }
        Edit::Line {
            paint,
            points,
            width,
        } => {
            let (colour, width) = (
                colour(*paint).gamma_multiply(0.6),
                (width * canvas.points_per_unit()).max(1.5) as f32,
            );
            let on_screen: Vec<_> = points
                .iter()
                .map(|&point| canvas.to_screen(point))
                .collect();
            for &point in &on_screen {
                canvas.painter.circle_filled(point, width / 2.0, colour);
            }
            for pair in on_screen.windows(2) {
                canvas
                    .painter
                    .line_segment([pair[0], pair[1]], Stroke::new(width, colour));
            }
            arrow(canvas, *paint, Rect::from_points(&on_screen));
            if let [from, to] = points[..] {
                ruler(canvas, [from, to]);
            }
        }
        Edit::Racks(racks) => {
            let mut mesh = Mesh::default();
            for rack in racks.rectangles().unwrap_or_default() {
                mesh.add_colored_rect(canvas.rect(rack), theme::TEXT.gamma_multiply(0.7));
            }
            canvas.painter.add(mesh);
            area(canvas, [racks.from, racks.to], theme::WEAK);
        }
        Edit::AddStation { kind, at, size, .. } => {
            let corners = [-0.5, 0.5].map(|side| [0, 1].map(|axis| at[axis] + side * size[axis]));
            area(canvas, corners, theme::colour(palette::station(*kind)));
        }
        Edit::SetLift(lift) => {
            for corners in floor.areas_of(lift).unwrap_or_default() {
                area(
                    canvas,
                    corners,
                    theme::colour(palette::station(StationKind::Lift)),
                );
            }
        }
        _ => {}
    }
}

fn area(canvas: &Canvas, corners @ [from, to]: [Point; 2], colour: Color32) {
    let rect = canvas.rect(corners);
    canvas.painter.rect(
        rect,
        0,
        colour.gamma_multiply(0.25),
        Stroke::new(1.5_f32, colour),
        StrokeKind::Middle,
    );
    let [width, height] = [0, 1].map(|axis| widgets::number((to[axis] - from[axis]).abs()));
    tag(canvas, rect.center_top(), format!("{width} × {height} m"));
}

fn arrow(canvas: &Canvas, paint: Paint, over: Rect) {
    let toward: Vec2 = match paint {
        Paint::OneWay(Lane::East) => vec2(1.0, 0.0),
        Paint::OneWay(Lane::West) => vec2(-1.0, 0.0),
        Paint::OneWay(Lane::North) => vec2(0.0, -1.0),
        Paint::OneWay(Lane::South) => vec2(0.0, 1.0),
        _ => return,
    };
    canvas.painter.arrow(
        over.center() - toward * 16.0,
        toward * 32.0,
        Stroke::new(2.0_f32, theme::STRONG),
    );
}

fn colour(paint: Paint) -> Color32 {
    match paint {
        Paint::Wall => theme::STRONG,
        Paint::Erase | Paint::ClearZones => theme::GOOD,
        Paint::KeepOut => theme::ERROR,
        Paint::Slow(_) => theme::WARNING,
        Paint::OneWay(_) | Paint::EmptyOnly => theme::ACCENT,
    }
}
