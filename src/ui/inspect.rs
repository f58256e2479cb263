//! Why did it jam? Following one robot, and going back over the fleet's recent steps.

use egui::{
    Button, Color32, Context, CursorIcon, Frame, Key, Margin, RichText, Slider, Stroke, StrokeKind,
    TopBottomPanel, Ui, Vec2,
};
use swarmfloor_fleet::ACTIVITY_NAMES;
use swarmfloor_fleet::inspect::{Findings, Inspector, Question, Sighting};
use swarmfloor_kernels::abi::fleet::{DWELLING, NO_GOAL, WAITING};
use swarmfloor_sim::fleet::Fleet;
use swarmfloor_study::wording::counted;

use super::shortcuts::Shortcut;
use super::widgets::{self, figure, row, section};
use super::{Canvas, Command, Panel, Side, View, theme};

pub const STEP_BACK: Shortcut = Shortcut::plain(Key::Comma, "Go back one step of the fleet");

/// How near the pointer must come to a small robot, in points.
const GRIP: f64 = 7.0;
/// Looking under the pointer waits for the device, so it stops when the pointer has rested.
const HOVER_SECONDS: f32 = 2.0;
const MAX_LISTED: usize = 6;

#[derive(Default)]
pub struct Inspect {
    inspector: Option<Inspector>,
    findings: Findings,
    /// A robot, and the count of scenes when it was chosen.
    followed: Option<(u32, u64)>,
    keep_in_view: bool,
    looked_at: [f32; 2],
}

impl Panel for Inspect {
    fn show(&mut self, _context: &Context, view: &View) {
        self.followed
            .take_if(|(id, run)| *run != view.run || *id >= view.simulation.scene.agents());
        self.inspector
            .take_if(|_| Fleet::of(view.simulation).is_none());
    }

    fn bars(&mut self, context: &Context, view: &View) {
        if Fleet::of(view.simulation).is_none() {
            return;
        }
        if STEP_BACK.pressed(context) {
            view.send(Command::GoTo(view.simulation.steps().saturating_sub(1)));
        }
        let frame = Frame::new()
            .fill(theme::BAR)
            .inner_margin(Margin::symmetric(14, 4));
        TopBottomPanel::bottom("history")
            .frame(frame)
            .show(context, |ui| ui.horizontal(|ui| timeline(ui, view)));
    }

    fn side(&mut self, side: Side, ui: &mut Ui, view: &View) {
        if let (Side::Right, Some(_), Some(fleet)) =
            (side, self.followed, Fleet::of(view.simulation))
            && let Some(&own) = self.findings.queue.first()
        {
            section(ui, &format!("Robot {}", own.id), |ui| {
                self.describe(ui, own, fleet, view)
            });
        }
    }

    fn canvas(&mut self, canvas: &Canvas, view: &View) -> bool {
        let Some(fleet) = Fleet::of(view.simulation) else {
            return false;
        };
        let (response, context) = (canvas.response, &canvas.response.ctx);
        let (is_lively, has_modifiers, escapes) = context.input(|input| {
            (
                input.pointer.time_since_last_movement() < HOVER_SECONDS,
                input.modifiers.any(),
                input.key_pressed(Key::Escape),
            )
        });
        self.followed.take_if(|_| escapes);
        self.keep_in_view &= !response.dragged();
        let reach = f64::from(view.stage.agent_radius).max(GRIP / canvas.points_per_unit());
        let is_looking = (is_lively || view.paused || response.clicked())
            && !response.dragged()
            && !has_modifiers;
        let question = Question {
            pointer: canvas
                .pointer()
                .filter(|_| is_looking)
                .map(|place| (place, reach)),
            followed: self.followed.map(|(id, _)| id),
            blend: view.blend,
        };
        if question.pointer.is_none() && question.followed.is_none() {
            return false;
        }
        // A device that has failed is reported by the scene's own steps.
        self.findings = view
            .simulation
            .time_on_the_side(|| fleet.inspect(&mut self.inspector, question))
            .unwrap_or_default();
        let radius = (view.stage.agent_radius * canvas.points_per_unit() as f32).max(3.0) + 3.0;
        self.paint(canvas, radius, view);

        let hovered = self.findings.hovered;
        if let Some(hovered) = hovered {
            ring(canvas, &hovered, radius, theme::TEXT);
            context.set_cursor_icon(CursorIcon::PointingHand);
            canvas.hint("Click to follow this robot");
        } else if self.followed.is_some() {
            canvas
                .hint("Click the floor or press Esc to let go  ·  Drag to pan  ·  Scroll to zoom");
        }
        let claims = (hovered.is_some() || self.followed.is_some()) && !response.dragged();
        if claims && response.clicked() {
            (self.followed, self.keep_in_view) =
                (hovered.map(|hovered| (hovered.id, view.run)), true);
            context.request_repaint();
        }
        claims
    }
}

impl Inspect {
    fn paint(&mut self, canvas: &Canvas, radius: f32, view: &View) {
        let Findings {
            queue, route, plan, ..
        } = &self.findings;
        let Some(own) = queue.first() else {
            return;
        };
        let (painter, stroke) = (canvas.painter, Stroke::new(2.0_f32, theme::GOOD));
        painter.line(
            [own.place]
                .iter()
                .chain(route)
                .map(|&place| canvas.to_screen(place))
                .collect(),
            stroke,
        );
        if own.robot.job.goal != NO_GOAL {
            let goal =
                egui::Rect::from_center_size(canvas.to_screen(own.goal), Vec2::splat(2.0 * radius));
            painter.rect_stroke(goal, 2, stroke, StrokeKind::Middle);
        }
        let planned: Vec<_> = [own.place]
            .iter()
            .chain(plan)
            .map(|&place| canvas.to_screen(place))
            .collect();
        painter.line(planned.clone(), Stroke::new(2.5_f32, theme::STRONG));
        // A dot for each cell of the plan, and larger the longer the robot stays there.
        for stay in planned[1..].chunk_by(|a, b| a == b) {
            let size = (0.22 * radius * (stay.len() as f32).sqrt()).clamp(2.0, radius);
            painter.circle_filled(stay[0], size, theme::STRONG);
        }
        for pair in queue.windows(2) {
            let ends = [pair[0].place, pair[1].place].map(|place| canvas.to_screen(place));
            painter.line_segment(ends, Stroke::new(2.0_f32, theme::ERROR));
            ring(canvas, &pair[1], radius, theme::ERROR);
        }
        ring(canvas, own, radius, theme::STRONG);
        let place = own.place.map(|along| along as f32);
        if self.keep_in_view && std::mem::replace(&mut self.looked_at, place) != place {
            view.send(Command::LookAt(place));
        }
    }

    fn describe(&mut self, ui: &mut Ui, own: Sighting, fleet: &Fleet, view: &View) {
        let (robot, seconds) = (own.robot, view.simulation.scene.step_seconds());
        let goal = match fleet.station_of(&robot) {
            Some(station) => station.to_owned(),
            None if robot.job.goal == NO_GOAL => "none".to_owned(),
            None => fleet
                .site()
                .describe(fleet.site().grid.cell(robot.job.goal_place)),
        };
        row(ui, "State", |ui| _ = ui.strong(activity(&own)));
        row(ui, "Goal", |ui| {
            _ = ui.add(egui::Label::new(RichText::new(goal).strong()).truncate())
        });
        if let Some(drive) = own.drive {
            let types = fleet
                .site()
                .workplace
                .iter()
                .flat_map(|workplace| &workplace.types);
            let kind = { types }.nth(drive.kind.into());
            kind.into_iter()
                .for_each(|kind| _ = row(ui, "Type", |ui| _ = ui.strong(&kind.name)));
            figure(ui, "Speed", &format!("{:.2}", drive.speed), "m/s");
            if kind.is_some_and(|kind| kind.run_time.is_some()) {
                figure(ui, "Battery", &format!("{:.0}", 100.0 * drive.battery), "%");
            }
        }
        let route = &self.findings.route;
        let legs = [&own.place].into_iter().chain(route).zip(route);
        let metres: f64 = legs
            .map(|(from, to)| (to[0] - from[0]).abs() + (to[1] - from[1]).abs())
            .sum();
        figure(ui, "Route ahead", &widgets::number(metres), "m");
        let planned = self.findings.plan.len() as u64;
        figure(ui, "Planned ahead", &widgets::count(planned), "steps");
        figure(
            ui,
            "Task age",
            &widgets::number(f64::from(robot.job.age) * seconds),
            "s",
        );
        figure(
            ui,
            "Tasks finished",
            &widgets::count(robot.job.order.number.into()),
            "",
        );

        let queue = &self.findings.queue;
        for (index, other) in queue.iter().enumerate().skip(1).take(MAX_LISTED) {
            row(
                ui,
                if index == 1 {
                    "Blocked by"
                } else {
                    "who waits for"
                },
                |ui| {
                    if ui
                        .link(format!("{}, {}", other.id, activity(other).to_lowercase()))
                        .clicked()
                    {
                        (self.followed, self.keep_in_view) = (Some((other.id, view.run)), true);
                    }
                },
            );
        }
        if let Some(cause) = cause(&self.findings, fleet) {
            ui.label(RichText::new(cause).color(theme::WARNING));
        }
        ui.horizontal(|ui| {
            if ui
                .checkbox(&mut self.keep_in_view, "Keep in view")
                .changed()
            {
                self.looked_at = [f32::NAN; 2];
            }
            self.followed.take_if(|_| ui.button("Let go").clicked());
        });
    }
}

fn activity(sighting: &Sighting) -> &'static str {
    ACTIVITY_NAMES
        .get(usize::from(sighting.robot.motion.activity))
        .map_or("", |(label, _)| label)
}

/// What is at the head of the queue that a robot stands in.
fn cause(findings: &Findings, fleet: &Fleet) -> Option<String> {
    let (own, head) = (findings.queue.first()?, findings.queue.last()?);
    let count = findings.queue.len();
    Some(
        match (
            u32::from(own.robot.motion.activity),
            u32::from(head.robot.motion.activity),
        ) {
            _ if swarmfloor_fleet::is_lost(&own.robot) => {
                "There is no route to its goal.".to_owned()
            }
            (WAITING, _) if findings.is_ring => format!("{count} robots are in one another's way."),
            (WAITING, DWELLING) => format!(
                "It is queuing behind robot {}, which dwells at {}.",
                head.id,
                fleet.station_of(&head.robot)?
            ),
            (WAITING, _) if count == 1 => {
                "It is giving way to a robot with a prior claim on its route.".to_owned()
            }
            (WAITING, _) if count > MAX_LISTED => format!("It is in a queue of {count} or more."),
            _ => return None,
        },
    )
}

fn ring(canvas: &Canvas, sighting: &Sighting, radius: f32, colour: Color32) {
    canvas.painter.circle_stroke(
        canvas.to_screen(sighting.place),
        radius,
        Stroke::new(2.0_f32, colour),
    );
}

fn timeline(ui: &mut Ui, view: &View) {
    let now = view.simulation.steps();
    let past = view.past.clone().unwrap_or(now..=now);
    let (first, last) = (*past.start(), *past.end());
    ui.weak("History");
    for (text, step, is_possible) in [
        ("⏴", now.saturating_sub(1), now > first),
        ("⏵", now + 1, true),
    ] {
        if ui
            .add_enabled(is_possible, Button::new(text).small())
            .clicked()
        {
            view.send(Command::GoTo(step));
        }
    }
    ui.spacing_mut().slider_width = (ui.available_width() - 150.0).max(40.0);
    let mut step = now;
    let slider = ui.add_enabled(first < last, Slider::new(&mut step, past).show_value(false));
    if slider
        .on_hover_text("Drag to go back. Keys: , and .")
        .changed()
    {
        view.send(Command::GoTo(step));
    }
    ui.weak(match view.goal {
        Some(goal) => format!("going to step {}…", widgets::count(goal)),
        None if now < last => format!("{} back", counted((last - now) as usize, "step")),
        None => format!("{} kept", counted((last - first) as usize, "step")),
    });
}
