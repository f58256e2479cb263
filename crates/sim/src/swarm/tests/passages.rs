//! Taking turns in generated passages from 1.2 to 2.5 diameters wide.

use glam::Vec2;

use super::*;

on_cpu_and_gpu!(
    every_kind_of_narrow_passage_serves_every_agent,
    one_direction_goes_at_a_time_and_the_others_wait_clear,
);

const SIZE: [u32; 2] = [300, 220];
/// In pixels of 5 cm.
const DIAMETER: u32 = 10;
const SETTINGS: &[(&str, &str)] = &[("radius", "0.25")];

#[derive(Clone, Copy, Debug)]
enum Kind {
    Door,
    Corridor,
    Slanted,
    Bends,
    Tee,
    DeadEnd,
    DeadEndsOffASpine,
    TwoInARow,
}

const KINDS: [Kind; 8] = [
    Kind::Door,
    Kind::Corridor,
    Kind::Slanted,
    Kind::Bends,
    Kind::Tee,
    Kind::DeadEnd,
    Kind::DeadEndsOffASpine,
    Kind::TwoInARow,
];

/// A hall with a pick-up on the left, and drop-offs beyond a passage `width` pixels wide.
fn generate(kind: Kind, width: u32, random: &mut Random) -> Floor {
    let (left, right) = ([2, 2, 100, 120], [200, 2, 98, 120]);
    let (top, middle) = (10 + random.below(70), 125 + random.below(30));
    let corridor = [100, top, 102, width];
    let mut drop_offs = vec![[272, 10 + random.below(70), 24, 30]];
    let rooms = match kind {
        Kind::Door => vec![
            [2, 2, 148, 120],
            [151 + random.below(6), 2, 141, 120],
            corridor,
        ],
        Kind::Corridor => vec![left, right, corridor],
        Kind::Slanted => vec![left, right],
        Kind::Bends => vec![
            left,
            right,
            [100, 10, middle - 100, width],
            [middle, 10, width, 80],
            [middle, 90, 202 - middle, width],
        ],
        Kind::Tee => {
            drop_offs.push([200, 190, 30, 24]);
            let stem = [middle, top, width, 140 - top];
            vec![left, right, corridor, stem, [90, 135, 150, 83]]
        }
        Kind::DeadEnd => {
            drop_offs = vec![[190 - width, top, width, width]];
            vec![left, [100, top, 90, width]]
        }
        Kind::DeadEndsOffASpine => {
            drop_offs = [130, 180].map(|x| [x, top + 60, width, 10]).into();
            let [first, second] = [130, 180].map(|x| [x, top, width, 70]);
            vec![left, [100, top, 80, width], first, second]
        }
        Kind::TwoInARow => vec![left, right, corridor, [115, 2, 70, 120]],
    };
    let mut plan = carved(SIZE, &rooms, [4, 10 + random.below(70), 24, 30], &drop_offs);
    if let Kind::Slanted = kind {
        let from = Vec2::new(95.0, 25.0);
        let across = Vec2::new(110.0, 20.0 + random.below(55) as f32)
            .normalize()
            .perp();
        for pixel in pixels(SIZE[0], [100, 0, 102, 122]) {
            let centre = Vec2::new((pixel % SIZE[0]) as f32, (pixel / SIZE[0]) as f32) + 0.5;
            // The corners of the wall's pixels must stay out of the passage.
            if (centre - from).dot(across).abs() < width as f32 / 2.0 + 0.71 {
                plan.cells[pixel as usize] = Cell::Free;
            }
        }
    }
    plan
}

fn every_kind_of_narrow_passage_serves_every_agent(device: &Device) {
    // A GPU has the time for many more.
    let rounds = if device.is_gpu() { 12 } else { 2 };
    for (seed, kind) in (0..).zip(KINDS.repeat(rounds)) {
        let mut random = Random::new(seed);
        let is_tightest = seed < KINDS.len() as u64;
        let width = DIAMETER * 12 / 10 + if is_tightest { 0 } else { random.below(14) };
        let (plan, agents) = (generate(kind, width, &mut random), 4 + random.below(13));
        let setup = on(plan.clone(), agents, SETTINGS);
        let mut simulation = start(device, Setup { seed, ..setup });
        let case = format!("seed {seed}: {agents} agents, {kind:?} of {width} pixels");
        simulation.advance(2000).unwrap();
        let each = deliveries_by_agent(&mut simulation, 4000);
        assert!(!each.contains(&0), "{case}: {each:?}");
        let results = simulation.scene.results().unwrap();
        assert_eq!(results.get("warning"), None, "{case}");
        let state = simulation.scene.state().unwrap();
        assert!(are_clear_of_walls(&plan, &state, 0.25), "{case}");
        assert!(keep_apart(&state, 0.25), "{case}");
    }
}

fn one_direction_goes_at_a_time_and_the_others_wait_clear(device: &Device) {
    // The corridor runs from 12 to 18 m along y = 5 m, and is two diameters wide.
    let run = |agents| start(device, on(two_halls([600, 200], 20), agents, SETTINGS));
    let (mut alone, mut crowd) = (run(1), run(20));
    alone.advance(6000).unwrap();
    crowd.advance(1000).unwrap();
    let (mut longest_convoy, mut in_the_way, mut occupied) = (0, 0, 0);
    for _ in 0..500 {
        crowd.advance(10).unwrap();
        let particles = &swarm(&crowd).particles;
        let (states, keys) = particles.download(|key| key >> KEY_ID_SHIFT).unwrap();
        let bound_for = |goal: u32, within: std::ops::Range<f32>| {
            let agents = states.iter().zip(&keys);
            let those = agents.filter(|(_, key)| **key & KEY_TO_DROP_OFF == goal);
            those
                .filter(|(at, _)| within.contains(&at.x) && (at.y - 5.0).abs() < 0.75)
                .count()
        };
        let [west, east] = [0, KEY_TO_DROP_OFF].map(|goal| bound_for(goal, 12.0..18.0));
        assert!(west == 0 || east == 0, "at step {}", crowd.steps());
        longest_convoy = longest_convoy.max(west + east);
        occupied += usize::from(west + east > 0);
        in_the_way += usize::from(west > 0 && bound_for(KEY_TO_DROP_OFF, 11.3..12.0) > 0);
        in_the_way += usize::from(east > 0 && bound_for(0, 18.0..18.7) > 0);
    }
    assert!(longest_convoy >= 4, "{longest_convoy}");
    assert!(in_the_way * 20 < occupied, "{in_the_way} of {occupied}");
    let [alone, crowd] = [alone, crowd].map(|simulation| deliveries(&simulation));
    assert!(crowd >= 10 * alone && alone > 0, "{crowd} against {alone}");
}

#[test]
fn a_room_has_no_passage_in_its_corners_and_a_door_has_one() {
    for (corridor, passages) in [(12, 1), (24, 1), (28, 0), (100, 0)] {
        let simulation = start(&cpu(), on(two_halls([400, 240], corridor), 1, SETTINGS));
        let found = swarm(&simulation).routes.passages().count;
        assert_eq!(found, passages, "{corridor}");
    }
}
