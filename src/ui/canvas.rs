//! The middle of the window: moving the camera, and what tools see of it.

use std::cell::Cell;

use egui::{
    Event, Key, Painter, PointerButton, Pos2, Rect, Response, Sense, Stroke, Ui, Vec2, vec2,
};
use glam::DVec2;
use swarmfloor_draw::PlaneCamera;
use swarmfloor_sim::Source;
use swarmfloor_sim::view::{Pointer, Space};

use super::annotations::{self, Stations};
use super::{Command, Interface, View, display, shortcuts, theme};
use crate::render::Look;

/// How far the pointer's force reaches, in points.
const POINTER_REACH: f32 = 110.0;
/// Points per second.
const KEY_PAN: f32 = 700.0;

/// A plane's canvas in one frame. Places are in the scene's units, which on a floor are floor metres.
pub struct Canvas<'a> {
    pub response: &'a Response,
    /// Paints over the scene.
    pub painter: &'a Painter,
    camera: PlaneCamera,
    hint: Cell<&'static str>,
}

impl<'a> Canvas<'a> {
    /// Moves the camera as the wheel, the middle button and the keys ask. `detail` is the size of
    /// the smallest thing worth zooming in on.
    pub fn navigate(
        response: &'a Response,
        painter: &'a Painter,
        camera: &mut PlaneCamera,
        extent: [f32; 2],
        detail: f32,
    ) -> Self {
        let Gesture { pan, zoom, anchor } = Gesture::read(response, camera.is_fitted());
        camera.frame(extent, response.rect.size().into(), detail);
        camera.zoom(zoom.into(), upward(anchor));
        camera.pan(upward(pan));
        Self {
            response,
            painter,
            camera: *camera,
            hint: Cell::new("Drag to pan  ·  Scroll to zoom"),
        }
    }

    pub fn to_screen(&self, place: [f64; 2]) -> Pos2 {
        let offset = (DVec2::from(place) - self.camera.centre) * self.camera.scale;
        self.response.rect.center() + vec2(offset.x as f32, -offset.y as f32)
    }

    pub fn to_world(&self, position: Pos2) -> [f64; 2] {
        let offset = upward(position - self.response.rect.center());
        (self.camera.centre + offset / self.camera.scale).into()
    }

    /// The rectangle on screen between two opposite corners.
    pub fn rect(&self, [from, to]: [[f64; 2]; 2]) -> Rect {
        Rect::from_two_pos(self.to_screen(from), self.to_screen(to))
    }

    /// False on a level that is hidden.
    pub fn shows(&self, place: [f64; 2]) -> bool {
        self.camera.covers(place)
    }

    pub fn points_per_unit(&self) -> f64 {
        self.camera.scale
    }

    /// The place under the pointer, while it hovers over the canvas or drags from it.
    pub fn pointer(&self) -> Option<[f64; 2]> {
        let position = self
            .response
            .interact_pointer_pos()
            .or(self.response.hover_pos());
        position.map(|position| self.to_world(position))
    }

    /// Says what the mouse does now, along the bottom of the canvas.
    pub fn hint(&self, text: &'static str) {
        self.hint.set(text);
    }
}

pub struct Navigation {
    pub station_names: bool,
    stations: Stations,
    /// The scene and the source that the look was chosen for.
    subject: Option<(&'static str, Source)>,
    space: Option<Space>,
    pointing: bool,
}

impl Default for Navigation {
    fn default() -> Self {
        Self {
            station_names: true,
            stations: Stations::default(),
            subject: None,
            space: None,
            pointing: false,
        }
    }
}

impl Navigation {
    /// Keeps the look through a reset, and starts afresh for another scene or plan.
    pub fn follow(&mut self, look: &mut Look, view: &View) {
        let setup = view.simulation.setup();
        let subject = self.subject.as_ref();
        if subject
            .is_none_or(|(scene, source)| (*scene, source) != (setup.kind.name, &setup.source))
        {
            self.subject = Some((setup.kind.name, setup.source.clone()));
            *look = Look::default();
        }
        if self.space.replace(view.stage.space) != Some(view.stage.space) {
            look.plane.fit();
        }
        look.colouring = look.colouring.min(view.colourings.len().saturating_sub(1));
        look.overlay = look
            .overlay
            .filter(|&index| index < view.simulation.overlays().len());
    }

    fn point(&mut self, canvas: &Canvas, view: &View) {
        canvas
            .hint("Hold left to attract, right to repel  ·  Scroll to zoom  ·  Middle drag to pan");
        let held = |button| {
            canvas.response.is_pointer_button_down_on()
                && canvas
                    .response
                    .ctx
                    .input(|input| input.pointer.button_down(button))
        };
        let repels = held(PointerButton::Secondary);
        let place = canvas
            .pointer()
            .filter(|_| repels || held(PointerButton::Primary));
        if let Some(place) = place {
            let colour = if repels {
                theme::WARNING
            } else {
                theme::STRONG
            };
            canvas.painter.circle_stroke(
                canvas.to_screen(place),
                POINTER_REACH,
                Stroke::new(1.0_f32, colour.gamma_multiply(0.5)),
            );
        }
        if std::mem::replace(&mut self.pointing, place.is_some()) || place.is_some() {
            view.send(Command::Point(place.map(|place| Pointer {
                position: place.map(|along| along as f32),
                reach: POINTER_REACH / canvas.points_per_unit() as f32,
                repels,
            })));
        }
    }
}

impl Interface {
    /// Returns the rectangle that the scene is drawn in.
    pub(super) fn canvas(&mut self, ui: &mut Ui, view: &View) -> Rect {
        let (response, painter) =
            ui.allocate_painter(ui.available_size(), Sense::CLICK | Sense::DRAG);
        let hint = match view.stage.space {
            Space::Plane { width, height } => {
                self.plane([width, height], &response, &painter, view)
            }
            Space::Volume { .. } => self.volume(&response, view),
        };
        annotations::hint(&painter, hint);
        display::controls(ui, response.rect, &mut self.look, view);
        response.rect
    }

    fn plane(
        &mut self,
        extent: [f32; 2],
        response: &Response,
        painter: &Painter,
        view: &View,
    ) -> &'static str {
        let radius = view.stage.agent_radius;
        let canvas = Canvas::navigate(response, painter, &mut self.look.plane, extent, radius);

        let claimed = self
            .panels
            .iter_mut()
            .any(|panel| panel.canvas(&canvas, view));
        if let Some(floor) = &view.stage.floor {
            self.navigation
                .stations
                .paint(&canvas, floor, self.navigation.station_names);
        }
        annotations::alerts(&canvas, view.readouts);
        annotations::scale_bar(&canvas, view.stage.unit);
        if !claimed && view.stage.pointable && view.stage.floor.is_none() {
            self.navigation.point(&canvas, view);
        } else if !claimed && response.dragged_by(PointerButton::Primary) {
            self.look.plane.pan(upward(response.drag_delta()));
        }
        canvas.hint.get()
    }

    fn volume(&mut self, response: &Response, view: &View) -> &'static str {
        let camera = &mut self.look.orbit;
        let Gesture { pan, zoom, .. } = Gesture::read(response, camera.is_fitted());
        camera.zoom(zoom);
        if response.dragged_by(PointerButton::Middle)
            || response.dragged_by(PointerButton::Secondary)
        {
            camera.pan((response.drag_delta() / response.rect.height()).into());
        } else if response.drag_delta() + pan != Vec2::ZERO {
            camera.turn(((response.drag_delta() + pan) * 0.006).into());
        } else if !view.paused {
            camera.drift(response.ctx.input(|input| input.stable_dt.min(0.1)));
        }
        "Drag to orbit  ·  Scroll to zoom  ·  Right drag to pan"
    }
}

/// What the wheel, the middle button, a touchpad and the keys ask of any camera.
struct Gesture {
    pan: Vec2,
    zoom: f32,
    /// The point that zooming leaves in place, from the middle of the canvas.
    anchor: Vec2,
}

impl Gesture {
    fn read(response: &Response, is_fitted: bool) -> Self {
        let mut gesture = Self {
            pan: Vec2::ZERO,
            zoom: 1.0,
            anchor: Vec2::ZERO,
        };
        if response.dragged_by(PointerButton::Middle) {
            gesture.pan = response.drag_delta();
        }
        let (keys, hover) = (
            shortcuts::keys_are_free(&response.ctx),
            response.hover_pos(),
        );
        response.ctx.input(|input| {
            if let Some(pointer) = hover {
                gesture.zoom = wheel_zoom(input, is_fitted);
                gesture.anchor = pointer - response.rect.center();
            }
            if keys && !input.modifiers.command {
                let axis =
                    |less, more| f32::from(input.key_down(more)) - f32::from(input.key_down(less));
                let toward = vec2(
                    axis(Key::ArrowRight, Key::ArrowLeft),
                    axis(Key::ArrowDown, Key::ArrowUp),
                );
                gesture.pan += toward * KEY_PAN * input.stable_dt.min(0.1);
                let presses = |key| input.num_presses(key) as i32;
                gesture.zoom *=
                    1.5_f32.powi(presses(Key::Plus) + presses(Key::Equals) - presses(Key::Minus));
            }
        });
        if gesture.pan != Vec2::ZERO {
            response.ctx.request_repaint();
        }
        gesture
    }
}

/// A distance on screen, with y up.
fn upward(offset: Vec2) -> DVec2 {
    DVec2::new(offset.x.into(), (-offset.y).into())
}

/// The factor by which the wheel or a pinch zooms in this frame.
pub fn wheel_zoom(input: &egui::InputState, is_fitted: bool) -> f32 {
    // A turn of the wheel is spread over many frames, whose rest must not undo a later Fit.
    let is_turned = (input.events.iter()).any(|event| {
        matches!(
            event,
            Event::MouseWheel { .. } | Event::Zoom(_) | Event::Touch { .. }
        )
    });
    if is_turned || !is_fitted {
        input.zoom_delta() * (input.smooth_scroll_delta.y / 200.0).exp()
    } else {
        1.0
    }
}
