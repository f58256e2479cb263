//! What the swarm says of generated floors that keep agents from their goals.

use super::*;

on_cpu_and_gpu!(agents_that_a_wall_cuts_off_are_stuck_until_it_goes);

fn alerts(simulation: &mut Simulation) -> Vec<(String, Option<[f32; 2]>)> {
    // The figures of one frame arrive in a later one.
    for _ in 0..2 {
        simulation.readouts().unwrap();
        simulation.device().synchronize().unwrap();
    }
    let alert = |readout| match readout {
        Readout::Alert { text, place } => Some((text, place)),
        _ => None,
    };
    let readouts = simulation.readouts().unwrap();
    readouts.into_iter().filter_map(alert).collect()
}

fn agents_that_a_wall_cuts_off_are_stuck_until_it_goes(device: &Device) {
    for seed in 0..3 {
        let mut random = Random::new(seed);
        let with = |walls: &[Rect]| floor([240, 120], walls, [5, 5, 20, 30], [60, 80, 20, 30]);
        let mut simulation = start(device, on(with(&[]), 30, &[("radius", "0.15")]));
        let wall = 110 + random.below(60);
        let is_beyond = |row: &&[f64]| row[0] > f64::from(wall) * 0.05;
        edit(&mut simulation, with(&[[wall, 0, 2, 120]])).unwrap();
        let sealed_in = after(&mut simulation, 1500)
            .rows()
            .filter(is_beyond)
            .count();
        assert!(sealed_in > 0);
        assert_eq!(simulation.scene.results().unwrap()["stuck"], 0);

        simulation.advance(700).unwrap();
        let results = simulation.scene.results().unwrap();
        assert_eq!(results["stuck"], sealed_in, "seed {seed}");
        let [(text, Some(place))] = &alerts(&mut simulation)[..] else {
            panic!("seed {seed}: no alert with a place");
        };
        assert_eq!(results["warning"], text.as_str());
        assert!(place[0] > wall as f32 * 0.05, "seed {seed}: {text}");

        edit(&mut simulation, with(&[])).unwrap();
        simulation.advance(2200).unwrap();
        assert_eq!(simulation.scene.results().unwrap()["stuck"], 0);
        assert_eq!(alerts(&mut simulation), []);
    }
}

#[test]
fn a_lane_is_named_just_when_it_leaves_no_way_back() {
    let lanes = [
        (Lane::East, "east"),
        (Lane::North, "north"),
        (Lane::West, "west"),
        (Lane::South, "south"),
    ];
    for (seed, (lane, way)) in (0..).zip(lanes.repeat(4)) {
        let mut random = Random::new(seed);
        let mut plan = floor([160, 160], &[], [5, 5, 20, 20], [135, 135, 20, 20]);
        let gap = if seed < 8 { 0 } else { 30 + random.below(40) };
        let (from, length) = (40 + random.below(40), 1 + random.below(40));
        let area @ [left, top, width, height] = match lane {
            Lane::East | Lane::West => [from, gap, length, 160 - gap],
            _ => [gap, from, 160 - gap, length],
        };
        let mut painted = vec![Lane::Any; 160 * 160];
        // One that does no harm comes first.
        pixels(160, [125, 5, 20, 20]).for_each(|pixel| painted[pixel as usize] = Lane::South);
        pixels(160, area).for_each(|pixel| painted[pixel as usize] = lane);
        plan.lanes = Some(painted);

        let (setup, progress) = (on(plan, 10, &[("radius", "0.15")]), Progress::default());
        let mut simulation = Simulation::start(&cpu(), setup, &progress).unwrap();
        let (alerts, warnings) = (alerts(&mut simulation), progress.take_warnings());
        if gap > 0 {
            assert_eq!((alerts.len(), warnings.len()), (0, 0), "seed {seed}");
            continue;
        }
        let [(text, Some([x, y]))] = &alerts[..] else {
            panic!("seed {seed}: {alerts:?}");
        };
        assert!(
            text.contains(&format!("one-way lane to the {way}")),
            "{text}"
        );
        assert_eq!(warnings, [text.as_str()]);
        let (column, row) = ((x / 0.05) as u32, (160.0 - y / 0.05) as u32);
        assert!((left..left + width).contains(&column), "{text}");
        assert!((top..top + height).contains(&row), "{text}");
    }
}

#[test]
fn the_automatic_radius_serves_every_side_room_with_a_door() {
    for seed in 0..6 {
        let mut random = Random::new(seed);
        let (door, is_sealed) = (2 + random.below(14), seed == 0);
        let mut rooms = vec![[2, 2, 150, 116], [155, 2, 60, 116]];
        if !is_sealed {
            rooms.push([150, 10 + random.below(80), 10, door]);
        }
        let drop_offs = [[100, 10, 16, 16], [190, 50, 16, 16]];
        let plan = carved([220, 120], &rooms, [5, 50, 16, 16], &drop_offs);
        let mut simulation = start(&cpu(), on(plan, 5 + random.below(20), &[]));
        let (radius, alerts) = (swarm(&simulation).radius(), alerts(&mut simulation));
        assert_eq!(alerts.len(), usize::from(is_sealed), "seed {seed}");
        if is_sealed {
            assert!(radius > 0.15, "no radius helps, so none is given up");
        } else {
            assert!(2.0 * radius < door as f32 * 0.05, "seed {seed}");
        }
    }
}
