//! Finding room for agents: at the start, and when a new wall lands on them.

use std::cell::LazyCell;
use std::f32::consts::TAU;

use glam::Vec2;
use swarmfloor_base::random::Random;
use swarmfloor_kernels::abi::Float4;

use super::ground::Ground;

/// A row of a hexagonal lattice is this share of its spacing high.
const ROW_HEIGHT: f32 = 0.866_025_4;

/// The places that are tried near displaced agents, in all. The window waits for this search.
const MAX_NEARBY_TRIES: usize = 1 << 25;
/// The places that are tried for each agent after that.
const RANDOM_TRIES: usize = 16;

/// The points of a hexagonal lattice at which an agent could start.
fn sites(ground: &Ground, spacing: f32) -> impl Iterator<Item = Vec2> {
    let [width, height] = ground.extent();
    let rows = (0..(height / (spacing * ROW_HEIGHT)).ceil() as u64).flat_map(move |row| {
        let (shift, y) = (
            0.25 + (row % 2) as f32 / 2.0,
            (row as f32 + 0.5) * ROW_HEIGHT,
        );
        (0..(width / spacing).ceil() as u64)
            .map(move |column| Vec2::new(column as f32 + shift, y) * spacing)
    });
    rows.filter(|&site| ground.is_home(site))
}

/// A spacing at which the lattice has room for `count`, with its number of sites; or else the
/// number of agents that fit when they touch.
pub(crate) fn lattice_for(ground: &Ground, count: u32) -> Result<(f32, usize), usize> {
    let area = ground.home_pixels as f32 / ground.pixels_per_metre().powi(2);
    let diameter = 2.0 * ground.radius;
    // With twice the sites that are needed, those chosen do not look like a lattice.
    let mut spacing = (area / (2.0 * count as f32 * ROW_HEIGHT)).sqrt();
    loop {
        spacing = spacing.max(diameter);
        match sites(ground, spacing).count() {
            sites if sites >= count as usize => return Ok((spacing, sites)),
            sites if spacing == diameter => return Err(sites),
            _ => spacing *= 0.8,
        }
    }
}

/// `count` agents at rest, spread evenly over the `lattice` that `lattice_for` found.
pub(crate) fn scatter(
    ground: &Ground,
    count: u32,
    (spacing, available): (f32, usize),
    random: &mut Random,
) -> Vec<Float4> {
    let leeway = (spacing / 2.0 - ground.radius) * std::f32::consts::FRAC_1_SQRT_2;
    let mut agents = Vec::with_capacity(count as usize);
    for (site, left) in sites(ground, spacing).zip((1..=available as u32).rev()) {
        if random.below(left) < count - agents.len() as u32 {
            let shifted = site + leeway * Vec2::new(random.signed(), random.signed());
            agents.push(at_rest(if ground.is_home(shifted) {
                shifted
            } else {
                site
            }));
        }
    }
    agents
}

fn at_rest(place: Vec2) -> Float4 {
    Float4 {
        x: place.x,
        y: place.y,
        z: 0.0,
        w: 0.0,
    }
}

pub(crate) fn place_of(agent: &Float4) -> Vec2 {
    Vec2::new(agent.x, agent.y)
}

/// Moves each agent that can no longer stand where it is to the nearest free place, or to any
/// once that search has grown long.
/// False if there is nowhere at all.
pub(crate) fn relocate(ground: &Ground, agents: &mut [Float4]) -> bool {
    let displaced: Vec<usize> = (0..agents.len())
        .filter(|&agent| !ground.can_stand(place_of(&agents[agent])))
        .collect();
    if displaced.is_empty() {
        return true;
    }
    // Not into a sealed pocket, unless that is all there is.
    let allowed = |place: Vec2| {
        if ground.home_pixels > 0 {
            ground.is_home(place)
        } else {
            ground.can_stand(place)
        }
    };
    let mut taken = OccupancyGrid::new(ground, agents.len());
    agents
        .iter()
        .map(place_of)
        .filter(|&place| ground.can_stand(place))
        .for_each(|place| taken.insert(place));
    let (mut random, mut tries) = (Random::new(0), 0);
    let pixels = LazyCell::new(|| {
        let all = 0..ground.home.len() as u32;
        Vec::from_iter(all.filter(|&pixel| allowed(point_in(ground, pixel, [0.5; 2]))))
    });
    for agent in displaced {
        let mut nearest = None;
        let nearby = rings(ground, place_of(&agents[agent]), &mut random)
            .take(MAX_NEARBY_TRIES - tries)
            .inspect(|_| tries += 1)
            .filter(|&place| allowed(place))
            .inspect(|&place| _ = nearest.get_or_insert(place))
            .find(|&place| taken.has_room(place));
        // On a full floor agents may overlap, and separation then parts them.
        let nearby = nearby.or(nearest.filter(|_| tries < MAX_NEARBY_TRIES));
        let anywhere = || {
            let mut place = None;
            for _ in (0..RANDOM_TRIES).filter(|_| !pixels.is_empty()) {
                let pixel = pixels[random.below(pixels.len() as u32) as usize];
                // Clear of the pixel's edges, past which rounding could take it.
                let within = [(); 2].map(|()| 0.5 + 0.49 * random.signed());
                place = Some(point_in(ground, pixel, within));
                if place.is_some_and(|place| taken.has_room(place)) {
                    break;
                }
            }
            place
        };
        let Some(place) = nearby.or_else(anywhere) else {
            return false;
        };
        taken.insert(place);
        agents[agent] = at_rest(place);
    }
    true
}

/// `within` goes from 0 to 1 across the pixel.
fn point_in(ground: &Ground, pixel: u32, within: [f32; 2]) -> Vec2 {
    let width = ground.width as u32;
    let corner = Vec2::new((pixel % width) as f32, (pixel / width) as f32);
    (corner + Vec2::from(within)) / ground.pixels_per_metre()
}

/// Points on ever wider rings, which are sampled ever more thinly so that a search always ends soon.
fn rings(ground: &Ground, centre: Vec2, random: &mut Random) -> impl Iterator<Item = Vec2> {
    const POINTS: usize = 48;
    let turn = Vec2::from_angle(TAU / POINTS as f32);
    let (step, longest) = (ground.radius, Vec2::from(ground.extent()).length());
    let radii = std::iter::successors(Some(step), move |radius| {
        Some(radius + step.max(radius * 0.03))
    });
    radii
        .take_while(move |&radius| radius <= longest)
        .flat_map(move |radius| {
            let first = radius * Vec2::from_angle(random.unit() * TAU / POINTS as f32);
            let spokes = std::iter::successors(Some(first), move |&spoke| Some(turn.rotate(spoke)));
            spokes.take(POINTS).map(move |spoke| centre + spoke)
        })
}

/// Squares at least a diameter wide, marked where an agent stands.
struct OccupancyGrid {
    side: f32,
    columns: usize,
    marks: Vec<bool>,
}

impl OccupancyGrid {
    fn new(ground: &Ground, agents: usize) -> Self {
        const MAX_SQUARES_PER_AGENT: f32 = 64.0;
        let [width, height] = ground.extent();
        let side = (width * height / (MAX_SQUARES_PER_AGENT * agents.max(1 << 16) as f32))
            .sqrt()
            .max(2.0 * ground.radius);
        // With a spare square on each side.
        let [columns, rows] = [width, height].map(|length| (length / side) as usize + 3);
        Self {
            side,
            columns,
            marks: vec![false; columns * rows],
        }
    }

    fn square(&self, place: Vec2) -> usize {
        ((place.y / self.side) as usize + 1) * self.columns + (place.x / self.side) as usize + 1
    }

    fn insert(&mut self, place: Vec2) {
        let square = self.square(place);
        self.marks[square] = true;
    }

    fn has_room(&self, place: Vec2) -> bool {
        let square = self.square(place);
        [square - self.columns, square, square + self.columns]
            .iter()
            .all(|&middle| !self.marks[middle - 1..=middle + 1].contains(&true))
    }
}

#[cfg(test)]
mod tests {
    use swarmfloor_map::Floor;

    use super::*;

    #[test]
    fn on_a_full_floor_an_agent_under_a_wall_stays_beside_it() {
        let floor = Floor::from_text(&["P.........", "....#.....", ".........D"], 2.0);
        let ground = Ground::new(floor.into(), 0.25);
        let mut agents: Vec<_> = sites(&ground, 0.5).map(at_rest).collect();
        let buried = Vec2::new(9.0, 3.0);
        agents.push(at_rest(buried));
        assert!(relocate(&ground, &mut agents));
        let place = place_of(&agents[agents.len() - 1]);
        assert!(
            ground.is_home(place) && place.distance(buried) < 1.6,
            "{place}"
        );
    }

    #[test]
    fn a_crowd_that_loses_its_floor_is_spread_over_the_rest() {
        let floor = Floor::from_text(&["P.........", "..........", ".........D"], 2.0);
        let ground = Ground::new(floor.into(), 0.004);
        // As on a level that was removed.
        let beyond = |id: u32| at_rest(Vec2::new(25.0 + id as f32 * 1e-4, 3.0));
        let mut agents: Vec<_> = (0..100_000).map(beyond).collect();
        assert!(relocate(&ground, &mut agents));
        let (mut taken, mut by_half) = (OccupancyGrid::new(&ground, agents.len()), [0; 2]);
        let mut crowded = 0;
        for place in agents.iter().map(place_of) {
            assert!(ground.is_home(place), "{place}");
            crowded += u32::from(!taken.has_room(place));
            taken.insert(place);
            by_half[usize::from(place.x > 10.0)] += 1;
        }
        assert!(
            crowded < 100 && by_half[0] > 40_000,
            "{crowded} {by_half:?}"
        );
    }
}
