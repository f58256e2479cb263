//! Which of a drawing's shapes are walls.

use anyhow::Result;
use glam::{DVec2, Vec3Swizzles};
use swarmfloor_base::params::Params;
use swarmfloor_base::progress::Progress;

use super::entities::Form;
use super::model::{Extent, Model, Shape};
use crate::read::layers::{Asked, Layer, Meaning, choice_note};

/// A layer with this many lines across half of it, each way, is a grid.
const MIN_GRID_LINES: usize = 4;
/// A hatch over this share of the plan is a floor's finish.
const FINISH_SHARE: f64 = 0.4;
/// How far a door's leaf may end from its swing and its hinge, as a share of its length.
const LEAF_SLACK: f64 = 0.1;

/// Marks the layers that are walls, and leaves only their shapes.
pub(super) fn keep_walls(model: &mut Model, params: &Params, progress: &Progress) -> Result<()> {
    let meanings: Vec<_> = (model.layers.iter())
        .map(|layer| Meaning::of(&layer.name))
        .collect();
    let asked = Asked::of(params);
    let walls = match &asked {
        Some(asked) => {
            asked.check(&model.layers)?;
            Layer::asked(&model.layers, params)
        }
        None => first_choice(model, &meanings),
    };
    (model.layers.iter_mut().zip(&walls)).for_each(|(layer, &wall)| layer.wall = wall);
    model.layers.sort_by_key(|layer| layer.name.to_lowercase());
    if let Some(note) = choice_note(&model.layers).filter(|_| asked.is_none()) {
        progress.warn(note);
    }
    model.shapes.retain(|shape| walls[shape.layer]);

    // Whoever asks for a layer of doors wants them whole.
    let leaves = Leaves::of(&model.shapes);
    let before = model.shapes.len();
    (model.shapes).retain(|it| meanings[it.layer] == Meaning::NoObstacle || !leaves.swing(it));
    if model.shapes.len() < before {
        let swings = before - model.shapes.len();
        progress.warn(format!("door swings are left out: {swings} of its arcs"));
    }
    Ok(())
}

/// What is named as an obstacle, and what is not named at all unless it looks like something else.
fn first_choice(model: &Model, meanings: &[Meaning]) -> Vec<bool> {
    let mut shapes = vec![Vec::new(); meanings.len()];
    (model.shapes.iter()).for_each(|shape| shapes[shape.layer].push(shape));
    let is_shown = |layer: usize| !model.layers[layer].hidden;
    let is_of_walls = |layer: usize| is_shown(layer) && meanings[layer] == Meaning::Walls;
    let building = Extent::round(model.shapes.iter().filter(|it| is_of_walls(it.layer)));
    let slack = building.size() / 20.0;
    let is_in_building = |shape: &&&Shape| {
        let Extent { low, high } = shape.extent;
        slack == DVec2::ZERO
            || (low.cmpge(building.low - slack) & high.cmple(building.high + slack)).all()
    };
    let is_likely = |layer: usize| match meanings[layer] {
        Meaning::Walls | Meaning::Obstacles => true,
        Meaning::Unknown => {
            let shapes = &shapes[layer];
            let is_within = 2 * shapes.iter().filter(is_in_building).count() > shapes.len();
            is_within && !model.dashed[layer] && !is_grid(shapes)
        }
        Meaning::NoObstacle => false,
    };
    let rules: [&dyn Fn(usize) -> bool; 3] = [
        &|layer| is_shown(layer) && is_likely(layer),
        &|layer| is_shown(layer) && meanings[layer] != Meaning::NoObstacle,
        &is_shown,
    ];
    let mut choices = (rules.iter()).map(|rule| (0..meanings.len()).map(rule).collect::<Vec<_>>());
    let choice = choices.find(|walls| walls.contains(&true));
    choice.unwrap_or(vec![true; meanings.len()])
}

/// Whether nearly all of the shapes are single lines that run across the others.
fn is_grid(shapes: &[&Shape]) -> bool {
    let half = Extent::round(shapes.iter().copied()).size() / 2.0;
    let across = [0, 1].map(|axis| {
        let is_long = |shape: &Shape| shape.extent.size()[axis] > half[axis];
        let lines = shapes.iter().filter(|it| it.paths[0].len() == 2);
        lines.filter(|shape| is_long(shape)).count()
    });
    across.iter().all(|&lines| lines >= MIN_GRID_LINES)
        && 3 * (across[0] + across[1]) >= shapes.len()
}

/// The straight segments, each from both of its ends, in order from the left.
struct Leaves(Vec<[DVec2; 2]>);

impl Leaves {
    fn of(shapes: &[Shape]) -> Self {
        let has_arcs = (shapes.iter()).any(|it| matches!(it.form, Form::QuarterCircle(_)));
        let plain = (shapes.iter()).filter(|it| has_arcs && it.paths[0].len() <= 5);
        let segments = plain.flat_map(Shape::segments);
        let mut leaves: Vec<_> = segments.flat_map(|[a, b]| [[a, b], [b, a]]).collect();
        leaves.sort_by(|a, b| a[0].x.total_cmp(&b[0].x));
        Self(leaves)
    }

    /// Whether it is a quarter circle with a line from its centre to one of its ends.
    fn swing(&self, shape: &Shape) -> bool {
        let (Form::QuarterCircle(hinge), [first, .., last]) = (shape.form, &shape.paths[0][..])
        else {
            return false;
        };
        let (hinge, slack) = (hinge.xy(), LEAF_SLACK * hinge.xy().distance(*first));
        let start = self.0.partition_point(|it| it[0].x < hinge.x - slack);
        let mut near = (self.0[start..].iter()).take_while(|it| it[0].x <= hinge.x + slack);
        near.any(|[from, to]| {
            from.distance(hinge) < slack && to.distance(*first).min(to.distance(*last)) < slack
        })
    }
}

/// Leaves the outlines of the hatches that would make a wall of the floor.
pub(super) fn drop_floor_finishes(shapes: &mut [Shape], whole: Extent, progress: &Progress) {
    let others = shapes.len() > 1;
    for shape in shapes
        .iter_mut()
        .filter(|it| others && it.form == Form::Area)
    {
        let area = |path: &Vec<DVec2>| {
            let fan = (path.windows(2)).map(|it| (it[0] - path[0]).perp_dot(it[1] - path[0]));
            fan.sum::<f64>().abs() / 2.0
        };
        let areas = shape.paths.iter().map(area);
        let without_holes = 2.0 * areas.clone().fold(0.0, f64::max) - areas.sum::<f64>();
        if without_holes > FINISH_SHARE * whole.size().element_product() {
            shape.form = Form::Line;
            progress.warn("a hatch that covers much of it is taken for floor, within its outline");
        }
    }
}
