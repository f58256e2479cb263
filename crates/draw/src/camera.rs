//! Where the scene is seen from.

use glam::{DVec2, Mat4, Vec3};

/// Looks straight down on a plane.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct PlaneCamera {
    /// The place in the middle of the canvas.
    pub centre: DVec2,
    /// Points on screen for each of the scene's units.
    pub scale: f64,
    scale_limits: [f64; 2],
    /// Until the user moves it, it keeps the whole plane in view.
    fitted: bool,
    /// The lower left and upper right corners of what it takes for the whole plane, if not all of it.
    area: Option<[DVec2; 2]>,
}

impl Default for PlaneCamera {
    fn default() -> Self {
        Self {
            centre: DVec2::ZERO,
            scale: 1.0,
            scale_limits: [1.0; 2],
            fitted: true,
            area: None,
        }
    }
}

impl PlaneCamera {
    /// Points kept clear around a fitted plane, for the legend and the scale bar.
    const MARGINS: DVec2 = DVec2::new(16.0, 46.0);
    /// An agent's radius in points at the closest zoom.
    const MAX_AGENT: f64 = 40.0;

    /// Takes in the sizes of the plane and of the canvas, once a frame.
    pub fn frame(&mut self, extent: [f32; 2], canvas: [f32; 2], agent_radius: f32) {
        let [extent, canvas] = [extent, canvas].map(|size| DVec2::from(size.map(f64::from)));
        let [low, high] = self.area.unwrap_or([DVec2::ZERO, extent]);
        let room = (canvas - 2.0 * Self::MARGINS)
            .max(canvas / 2.0)
            .max(DVec2::ONE);
        let fit = (room / (high - low)).min_element();
        let closest = Self::MAX_AGENT / f64::from(agent_radius).max(1e-9);
        self.scale_limits = [fit / 4.0, closest.max(2.0 * fit)];
        if self.fitted {
            (self.centre, self.scale) = (low.midpoint(high), fit);
        }
        self.centre = self.centre.clamp(low, high);
        self.scale = self.scale.clamp(self.scale_limits[0], self.scale_limits[1]);
    }

    /// Keeps the whole plane in view from now on.
    pub fn fit(&mut self) {
        self.fitted = true;
    }

    /// Whether a place is in the area that it is confined to, if there is one.
    pub fn covers(&self, place: [f64; 2]) -> bool {
        let place = DVec2::from(place);
        (self.area).is_none_or(|[low, high]| place.clamp(low, high) == place)
    }

    /// Takes an area for the whole plane. From one area to another it stays on the same spot.
    pub fn confine_to(&mut self, area: Option<[[f64; 2]; 2]>) {
        let area = area.map(|corners| corners.map(DVec2::from));
        match (std::mem::replace(&mut self.area, area), area) {
            (Some(_), Some([low, high])) if self.centre.clamp(low, high) == self.centre => {}
            (Some([before, _]), Some([low, _])) => self.centre += low - before,
            (None, None) => {}
            _ => self.fit(),
        }
    }

    /// False once the user has moved it.
    pub fn is_fitted(&self) -> bool {
        self.fitted
    }

    /// Moves the picture by this many points, y up.
    pub fn pan(&mut self, points: DVec2) {
        self.fitted &= points == DVec2::ZERO;
        self.centre -= points / self.scale;
    }

    /// Leaves in place what is `anchor` points from the middle.
    pub fn zoom(&mut self, factor: f64, anchor: DVec2) {
        self.fitted &= factor == 1.0;
        let scale = (self.scale * factor).clamp(self.scale_limits[0], self.scale_limits[1]);
        self.centre += anchor / self.scale - anchor / scale;
        self.scale = scale;
    }

    /// Centres a place, close enough to tell agents apart.
    pub fn look_at(&mut self, place: [f32; 2], agent_radius: f32) {
        self.fitted = false;
        self.centre = place.map(f64::from).into();
        self.scale = self.scale.max(6.0 / f64::from(agent_radius));
    }
}

/// Circles a point in space, with z up. Lengths are in radii of the scene.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct OrbitCamera {
    target: Vec3,
    yaw: f32,
    pitch: f32,
    distance: f32,
    /// Until the user turns it, it turns slowly by itself, which shows depth.
    drifting: bool,
}

impl Default for OrbitCamera {
    fn default() -> Self {
        Self {
            target: Vec3::ZERO,
            yaw: -1.2,
            pitch: 0.6,
            distance: Self::FITTED_DISTANCE,
            drifting: true,
        }
    }
}

impl OrbitCamera {
    const FITTED_DISTANCE: f32 = 3.1;
    const FIELD_OF_VIEW: f32 = 0.75;

    /// By these angles to the right and down.
    pub fn turn(&mut self, [right, down]: [f32; 2]) {
        self.drifting = false;
        self.yaw -= right;
        self.pitch = (self.pitch + down).clamp(-1.55, 1.55);
    }

    /// False once the user has moved it.
    pub fn is_fitted(&self) -> bool {
        self.distance == Self::FITTED_DISTANCE
    }

    /// Turns it slowly, while the user leaves it alone.
    pub fn drift(&mut self, seconds: f32) {
        if self.drifting {
            self.yaw += 0.04 * seconds;
        }
    }

    /// A factor above 1 moves it nearer.
    pub fn zoom(&mut self, factor: f32) {
        self.distance = (self.distance / factor).clamp(0.02, 40.0);
    }

    /// By these shares of the canvas's height, to the right and down.
    pub fn pan(&mut self, [right, down]: [f32; 2]) {
        let height = 2.0 * self.distance * (Self::FIELD_OF_VIEW / 2.0).tan();
        let rightward = Vec3::Z.cross(self.backward()).normalize();
        self.target += height * (down * self.backward().cross(rightward) - right * rightward);
    }

    fn backward(&self) -> Vec3 {
        let (level, (sin, cos)) = (self.pitch.cos(), self.yaw.sin_cos());
        Vec3::new(level * cos, level * sin, self.pitch.sin())
    }

    /// From the origin, in the scene's radii.
    pub fn distance(&self) -> f32 {
        self.distance
    }

    /// How many times larger things look than when the scene is fitted.
    pub fn magnification(&self) -> f32 {
        Self::FITTED_DISTANCE / self.distance
    }

    /// From the scene's units to clip space, where w is the distance in radii.
    pub fn projection(&self, radius: f32, aspect: f32) -> Mat4 {
        let eye = self.target + self.distance * self.backward();
        Mat4::perspective_rh_gl(Self::FIELD_OF_VIEW, aspect, 0.01 * self.distance, 1e3)
            * Mat4::look_at_rh(eye, self.target, Vec3::Z)
            * Mat4::from_scale(Vec3::splat(radius.recip()))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn zooming_leaves_the_place_under_the_pointer_where_it_is() {
        let mut camera = PlaneCamera::default();
        camera.frame([100.0, 50.0], [832.0, 600.0], 0.1);
        assert_eq!((camera.centre, camera.scale), (DVec2::new(50.0, 25.0), 8.0));
        let anchor = DVec2::new(160.0, -80.0);
        for factor in [3.0, 1e9] {
            camera.zoom(factor, anchor);
            camera.frame([100.0, 50.0], [832.0, 600.0], 0.1);
            assert!(
                (camera.centre + anchor / camera.scale).abs_diff_eq(DVec2::new(70.0, 15.0), 1e-9)
            );
        }
        assert!((camera.scale - 400.0).abs() < 1e-3);
    }

    #[test]
    fn panning_in_space_moves_the_picture_with_the_pointer() {
        let mut camera = OrbitCamera::default();
        camera.pan([0.25, 0.1]);
        let origin = camera.projection(7.0, 1.0).project_point3(Vec3::ZERO);
        assert!(
            origin
                .truncate()
                .abs_diff_eq(glam::Vec2::new(0.5, -0.2), 1e-5)
        );
    }
}
