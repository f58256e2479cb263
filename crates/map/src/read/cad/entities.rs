//! What each kind of entity draws, in the coordinates of its block. The conventions are those of
//! Autodesk's DXF Reference.

use std::f64::consts::{FRAC_PI_2, TAU};

use acadrust::entities::{BoundaryEdge, EntityType, Hatch, MLine, PolyfaceMesh};
use acadrust::types::{Vector2, Vector3};
use glam::{DAffine3, DVec2, DVec3, Vec3Swizzles};

use super::curves::{bulged, ellipse, spline, sweep, through};

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Form {
    Line,
    /// A line that may be a door's swing, with its centre.
    QuarterCircle(DVec3),
    /// Filled by the even-odd rule.
    Area,
}

type Figure = (Form, Vec<Vec<DVec3>>);

/// A vertex of a polyline, with the bulge and the two widths of the segment that it starts.
type Vertex = (DVec2, f64, [f64; 2]);

/// The flag of a vertex that steers a smoothed polyline, and is not on it.
const FRAME_VERTEX: u8 = 16;

pub(super) fn point(at: Vector3) -> DVec3 {
    DVec3::new(at.x, at.y, at.z)
}

fn flat(at: Vector2) -> DVec2 {
    DVec2::new(at.x, at.y)
}

/// From the plane that an entity lies in to its block, by the arbitrary axis algorithm.
pub(super) fn plane(normal: Vector3) -> DAffine3 {
    let z = point(normal).normalize_or(DVec3::Z);
    let is_level = z.xy().abs().max_element() < 1.0 / 64.0;
    let x = (if is_level { DVec3::Y } else { DVec3::Z })
        .cross(z)
        .normalize();
    DAffine3::from_cols(x, z.cross(x), z, DVec3::ZERO)
}

/// The name of a kind that may stand for an obstacle, and cannot be drawn.
pub(super) fn undrawn(entity: &EntityType) -> Option<&str> {
    use EntityType::*;
    match entity {
        Solid3D(_) | Region(_) | Body(_) | Surface(_) => Some("3D solids and regions"),
        Mesh(_) | PolygonMesh(_) => Some("meshes"),
        RasterImage(_) | Underlay(_) => Some("images and underlays"),
        Unknown(unknown) => Some(&unknown.dxf_name),
        _ => None,
    }
}

pub(super) fn figures(entity: &EntityType) -> Vec<Figure> {
    let line = |path: Vec<DVec3>| vec![(Form::Line, vec![path])];
    match entity {
        EntityType::Line(it) => line(vec![point(it.start), point(it.end)]),
        EntityType::Circle(it) => arc(it.center, it.radius, [0.0, TAU], it.normal),
        EntityType::Arc(it) => {
            let angles = [it.start_angle, it.end_angle];
            arc(it.center, it.radius, angles, it.normal)
        }
        EntityType::Ellipse(it) => {
            let major = point(it.major_axis);
            let minor = plane(it.normal).z_axis.cross(major) * it.minor_axis_ratio;
            let (start, end) = (it.start_parameter, it.end_parameter);
            line(ellipse(
                point(it.center),
                [major, minor],
                start,
                sweep(start, end),
            ))
        }
        EntityType::LwPolyline(it) => {
            let vertices = it.vertices.iter().map(|vertex| {
                let widths = [vertex.start_width, vertex.end_width];
                let widths = or_default(widths, [it.constant_width; 2]);
                (flat(vertex.location), vertex.bulge, widths)
            });
            let figures = polyline(closed(vertices, it.is_closed));
            in_plane(figures, it.normal, it.elevation)
        }
        EntityType::Polyline2D(it) => {
            let on_it = (it.vertices.iter()).filter(|it| it.flags.bits() & FRAME_VERTEX == 0);
            let vertices = on_it.map(|vertex| {
                let widths = [vertex.start_width, vertex.end_width];
                let widths = or_default(widths, [it.start_width, it.end_width]);
                (point(vertex.location).xy(), vertex.bulge, widths)
            });
            let figures = polyline(closed(vertices, it.is_closed()));
            in_plane(figures, it.normal, it.elevation)
        }
        EntityType::Polyline(it) => {
            let points = it.vertices.iter().map(|vertex| point(vertex.location));
            line(closed(points, it.is_closed()))
        }
        EntityType::Polyline3D(it) => {
            let on_it = (it.vertices.iter()).filter(|it| it.flags as u8 & FRAME_VERTEX == 0);
            line(closed(on_it.map(|it| point(it.position)), it.flags.closed))
        }
        EntityType::Spline(it) => {
            let points: Vec<_> = it.control_points.iter().copied().map(point).collect();
            let fitted = || {
                let points = it.fit_points.iter().copied().map(point);
                through(&closed(points, it.flags.closed))
            };
            let curve = spline(it.degree, &it.knots, &points, &it.weights);
            line(curve.unwrap_or_else(|| if points.is_empty() { fitted() } else { points }))
        }
        EntityType::Solid(it) => {
            let corners = [
                it.first_corner,
                it.second_corner,
                it.fourth_corner,
                it.third_corner,
            ];
            let area = (Form::Area, vec![closed(corners.map(point), true)]);
            in_plane(vec![area], it.normal, 0.0)
        }
        EntityType::Face3D(it) => {
            let corners = [
                it.first_corner,
                it.second_corner,
                it.third_corner,
                it.fourth_corner,
            ];
            line(closed(corners.map(point), true))
        }
        EntityType::Hatch(it) => in_plane(vec![hatch(it)], it.normal, it.elevation),
        EntityType::MLine(it) => vec![(Form::Line, parallels(it))],
        EntityType::PolyfaceMesh(it) => vec![(Form::Line, faces(it))],
        _ => Vec::new(),
    }
}

fn or_default(widths: [f64; 2], default: [f64; 2]) -> [f64; 2] {
    if widths == [0.0; 2] { default } else { widths }
}

fn closed<T: Copy>(points: impl IntoIterator<Item = T>, is_closed: bool) -> Vec<T> {
    let mut points: Vec<T> = points.into_iter().collect();
    points.extend(points.first().copied().filter(|_| is_closed));
    points
}

fn in_plane(mut figures: Vec<Figure>, normal: Vector3, elevation: f64) -> Vec<Figure> {
    let to_block = plane(normal) * DAffine3::from_translation(DVec3::Z * elevation);
    let paths = figures.iter_mut().flat_map(|(_, paths)| paths);
    (paths.flatten()).for_each(|at| *at = to_block.transform_point3(*at));
    figures
}

fn arc(centre: Vector3, radius: f64, [start, end]: [f64; 2], normal: Vector3) -> Vec<Figure> {
    let (plane, sweep) = (plane(normal), sweep(start, end));
    let centre = plane.transform_point3(point(centre));
    let form = match (sweep - FRAC_PI_2).abs() < 0.2 {
        true => Form::QuarterCircle(centre),
        false => Form::Line,
    };
    let axes = [plane.x_axis, plane.y_axis].map(|axis| axis * radius);
    vec![(form, vec![ellipse(centre, axes, start, sweep)])]
}

/// Its middle line, and an area for each segment that has a width.
fn polyline(vertices: Vec<Vertex>) -> Vec<Figure> {
    let (mut figures, mut middle) = (Vec::new(), Vec::new());
    // The two sides at the end of the last wide segment, and at the start of the first.
    let mut ends: Vec<[DVec3; 2]> = Vec::new();
    for pair in vertices.windows(2) {
        let (from, bulge, [start, end]) = pair[0];
        let path = bulged(from, pair[1].0, bulge);
        if start > 0.0 || end > 0.0 {
            let last = path.len() - 1;
            let across = |at: usize| {
                let along = (path[(at + 1).min(last)] - path[at.saturating_sub(1)]).xy();
                let width = start + (end - start) * at as f64 / last as f64;
                let half = (along.perp().normalize_or_zero() * width / 2.0).extend(0.0);
                [path[at] + half, path[at] - half]
            };
            let there = (0..=last).map(|at| across(at)[0]);
            let back = (0..=last).rev().map(|at| across(at)[1]);
            figures.push((Form::Area, vec![closed(there.chain(back), true)]));
            ends.extend([across(0), across(last)]);
        }
        middle.extend(&path[usize::from(!middle.is_empty())..]);
    }
    if !ends.is_empty() {
        ends.rotate_left(1);
    }
    figures.extend(ends.as_chunks().0.iter().filter_map(joint));
    figures.push((Form::Line, vec![middle]));
    figures
}

/// What fills the corner between the ends of two wide segments that meet.
fn joint(&[before, after]: &[[DVec3; 2]; 2]) -> Option<Figure> {
    let [centre, other] = [before, after].map(|[left, right]| left.midpoint(right));
    let (one, two) = (before[0] - centre, after[0] - centre);
    (centre.distance(other) < 1e-6 * one.length()).then_some(())?;
    let cosine = one.normalize_or_zero().dot(two.normalize_or_zero());
    let mitre = (one + two) / (1.0 + cosine).max(0.5);
    let side = |sign: f64| {
        closed(
            [DVec3::ZERO, one, mitre, two].map(|to| centre + to * sign),
            true,
        )
    };
    Some((Form::Area, vec![side(1.0), side(-1.0)]))
}

/// Any pattern counts as solid.
fn hatch(hatch: &Hatch) -> Figure {
    let loops = hatch.paths.iter().map(|path| {
        let mut outline: Vec<DVec3> = Vec::new();
        for mut edge in path.edges.iter().map(edge) {
            // Programs do not agree on the direction of edges.
            if let (Some(end), [first, .., last]) = (outline.last(), &edge[..])
                && end.distance(*last) < end.distance(*first)
            {
                edge.reverse();
            }
            outline.extend(edge);
        }
        closed(outline, true)
    });
    (Form::Area, loops.collect())
}

fn edge(edge: &BoundaryEdge) -> Vec<DVec3> {
    let level = |at: Vector2| flat(at).extend(0.0);
    // The angles of a clockwise edge are measured clockwise.
    let arc = |centre, major: DVec2, ratio: f64, [start, end]: [f64; 2], is_anticlockwise| {
        let minor = major.perp() * if is_anticlockwise { ratio } else { -ratio };
        let axes = [major, minor].map(|axis| axis.extend(0.0));
        ellipse(level(centre), axes, start, sweep(start, end))
    };
    match edge {
        BoundaryEdge::Line(it) => vec![level(it.start), level(it.end)],
        BoundaryEdge::CircularArc(it) => {
            let (major, angles) = (DVec2::X * it.radius, [it.start_angle, it.end_angle]);
            arc(it.center, major, 1.0, angles, it.counter_clockwise)
        }
        BoundaryEdge::EllipticArc(it) => {
            let (major, angles) = (flat(it.major_axis_endpoint), [it.start_angle, it.end_angle]);
            arc(
                it.center,
                major,
                it.minor_axis_ratio,
                angles,
                it.counter_clockwise,
            )
        }
        BoundaryEdge::Spline(it) => {
            // The third coordinate is the weight here, and the bulge in a polyline.
            let points: Vec<_> = (it.control_points.iter())
                .map(|&at| point(at).with_z(0.0))
                .collect();
            let weights = it.control_points.iter().map(|at| at.z);
            let weights: Vec<_> = weights.filter(|_| it.rational).collect();
            let fit: Vec<_> = it.fit_points.iter().copied().map(level).collect();
            spline(it.degree, &it.knots, &points, &weights).unwrap_or_else(|| through(&fit))
        }
        BoundaryEdge::Polyline(it) => {
            let vertices = closed(it.vertices.iter().copied().map(point), true);
            let segment = |pair: &[DVec3]| bulged(pair[0].xy(), pair[1].xy(), pair[0].z);
            vertices.windows(2).flat_map(segment).collect()
        }
    }
}

fn parallels(lines: &MLine) -> Vec<Vec<DVec3>> {
    let count = lines.vertices.first().map_or(0, |it| it.segments.len());
    let line = |number: usize| {
        let points = lines.vertices.iter().filter_map(|vertex| {
            let offset = vertex.segments.get(number)?.parameters.first()?;
            Some(point(vertex.position) + point(vertex.miter) * *offset)
        });
        closed(points, lines.is_closed())
    };
    (0..count).map(line).collect()
}

fn faces(mesh: &PolyfaceMesh) -> Vec<Vec<DVec3>> {
    let corner = |number: i16| {
        let index = usize::from(number.unsigned_abs()).checked_sub(1)?;
        Some(point(mesh.vertices.get(index)?.location))
    };
    let corners = (mesh.faces.iter()).map(|it| [it.index1, it.index2, it.index3, it.index4]);
    corners
        .map(|numbers| closed(numbers.into_iter().filter_map(corner), true))
        .collect()
}
