//! The states that bodies start from. Each has a total mass of 1 and no net momentum.

use std::f64::consts::{PI, TAU};

use glam::{DQuat, DVec3};
use swarmfloor_base::random::Random;

#[derive(Clone, Copy)]
pub(crate) struct Body {
    pub position: DVec3,
    pub(crate) velocity: DVec3,
    pub mass: f64,
}

/// With this scale radius, a Plummer sphere has the standard total energy of -1/4.
const STANDARD_PLUMMER_RADIUS: f64 = 3.0 * PI / 16.0;

const BULGE_RADIUS: f64 = 0.2;
/// A heavy bulge of few bodies steadies the disc, as a dark halo would.
const BULGE_MASS: f64 = 0.72;
const BULGE_BODIES: f64 = 0.2;
const DISC_SCALE_LENGTH: f64 = 0.42;
const DISC_THICKNESS: f64 = 0.025;
/// Random motion, as a share of the circular speed.
const DISC_WARMTH: f64 = 0.06;

/// The bodies, and how many of them belong to the first galaxy.
pub(crate) fn preset(name: &str, count: u32, softening: f64, seed: u64) -> (Vec<Body>, u32) {
    let random = &mut Random::new(seed);
    let (mut bodies, first_galaxy) = match name {
        "plummer" => (
            plummer(count, 1.0, STANDARD_PLUMMER_RADIUS, 0.99, random),
            count,
        ),
        "disc" => (galaxy(count, 1.0, softening, random), count),
        _ => (collision(count, softening, random), count.div_ceil(2)),
    };
    let mass: f64 = bodies.iter().map(|body| body.mass).sum();
    let mean = |of: fn(&Body) -> DVec3| {
        bodies
            .iter()
            .map(|body| of(body) * body.mass)
            .sum::<DVec3>()
            / mass
    };
    let (centre, drift) = (mean(|body| body.position), mean(|body| body.velocity));
    for body in &mut bodies {
        *body = Body {
            position: body.position - centre,
            velocity: body.velocity - drift,
            mass: body.mass / mass,
        };
    }
    (bodies, first_galaxy)
}

/// Strictly between 0 and 1.
fn uniform(random: &mut Random) -> f64 {
    f64::from(random.unit()) + 0.5 / f64::from(1 << 24)
}

fn direction(random: &mut Random) -> DVec3 {
    let (z, angle) = (2.0 * uniform(random) - 1.0, TAU * uniform(random));
    let ring = (1.0 - z * z).sqrt();
    DVec3::new(ring * angle.cos(), ring * angle.sin(), z)
}

fn normal(random: &mut Random) -> f64 {
    (-2.0 * uniform(random).ln()).sqrt() * (TAU * uniform(random)).cos()
}

/// The innermost `share` of a Plummer sphere, sampled as by Aarseth, Hénon and Wielen (1974).
fn plummer(count: u32, mass: f64, scale: f64, share: f64, random: &mut Random) -> Vec<Body> {
    let body = |_| {
        let radius = scale / ((share * uniform(random)).powf(-2.0 / 3.0) - 1.0).sqrt();
        let of_escape = loop {
            let candidate = uniform(random);
            if 0.1 * uniform(random) < candidate.powi(2) * (1.0 - candidate.powi(2)).powf(3.5) {
                break candidate;
            }
        };
        let escape = (2.0 * mass / radius.hypot(scale)).sqrt();
        Body {
            position: radius * direction(random),
            velocity: of_escape * escape * direction(random),
            mass: mass / f64::from(count),
        }
    };
    (0..count).map(body).collect()
}

/// An exponential disc in the x-y plane, turning anticlockwise about a bulge.
fn galaxy(count: u32, mass: f64, softening: f64, random: &mut Random) -> Vec<Body> {
    let in_bulge = (f64::from(count) * BULGE_BODIES).ceil() as u32;
    let mut bodies = plummer(in_bulge, mass * BULGE_MASS, BULGE_RADIUS, 0.95, random);
    let disc_mass = mass * (1.0 - BULGE_MASS);
    for _ in in_bulge..count {
        // The sum of two exponential variates has the disc's radial distribution.
        let mut scaled = || -(uniform(random) * uniform(random)).ln();
        let lengths = std::iter::repeat_with(&mut scaled)
            .find(|&lengths| lengths < 5.5)
            .unwrap_or(1.0);
        let radius = lengths * DISC_SCALE_LENGTH;
        let pull = |mass: f64, core: f64| {
            mass * radius * radius / (radius * radius + core * core).powf(1.5)
        };
        let disc_within = disc_mass * (1.0 - (1.0 + lengths) * (-lengths).exp());
        let speed = (pull(mass * BULGE_MASS, BULGE_RADIUS.hypot(softening))
            + pull(disc_within, softening))
        .sqrt();
        let (sin, cos) = (TAU * uniform(random)).sin_cos();
        let stirring =
            DVec3::new(normal(random), normal(random), normal(random) / 2.0) * DISC_WARMTH;
        bodies.push(Body {
            position: DVec3::new(radius * cos, radius * sin, DISC_THICKNESS * normal(random)),
            velocity: speed * (DVec3::new(-sin, cos, 0.0) + stirring),
            mass: disc_mass / f64::from(count - in_bulge),
        });
    }
    bodies
}

/// Two tilted galaxies on a bound orbit that turns their way, which draws out long tails.
fn collision(count: u32, softening: f64, random: &mut Random) -> Vec<Body> {
    let (place, velocity) = (DVec3::new(2.3, 0.0, 0.0), DVec3::new(-0.17, 0.15, 0.0));
    let galaxies = [
        (count.div_ceil(2), 1.0, DQuat::from_rotation_x(0.25)),
        (count / 2, -1.0, DQuat::from_rotation_y(0.9)),
    ];
    let placed = galaxies.into_iter().flat_map(|(count, side, tilt)| {
        galaxy(count, 0.5, softening, random)
            .into_iter()
            .map(move |body| Body {
                position: tilt * body.position + side * place,
                velocity: tilt * body.velocity + side * velocity,
                ..body
            })
    });
    placed.collect()
}
