use swarmfloor_base::random::Random;
use swarmfloor_compute::testing::on_every_device;

use super::*;
use crate::view::Overlay;

on_every_device!(
    agents_are_sorted_by_cell_and_then_by_key,
    occupancy_counts_each_cell
);

fn at(x: f32, y: f32) -> Float4 {
    Float4 {
        x,
        y,
        z: 0.0,
        w: 0.0,
    }
}

fn agents_are_sorted_by_cell_and_then_by_key(device: &Device) {
    // One agent, one cell, a strip, and more scan tiles than one look back covers.
    for (count, extent) in [
        (1, [9.0, 9.0]),
        (700, [1.0, 1.0]),
        (997, [300.0, 1.0]),
        (300_000, [545.0, 545.0]),
    ] {
        let mut random = Random::new(count.into());
        // Some lie outside the grid, on every side.
        let mut coordinate = |side: f32| random.unit() * (side + 4.0) - 2.0;
        let states: Vec<_> = (0..count)
            .map(|_| at(coordinate(extent[0]), coordinate(extent[1])))
            .collect();
        let keys: Vec<u32> = (0..count).rev().collect();
        let shape = grid_covering(extent, [1.0, 1.0], count);
        let mut particles = Particles::new(device, shape, &states, &keys).unwrap();
        particles.regrid(shape, 1.0).unwrap();

        let cell = |state: &Float4| {
            (state.y as u32).min(shape.rows - 1) * shape.columns
                + (state.x as u32).min(shape.columns - 1)
        };
        let mut expected: Vec<_> = states
            .iter()
            .zip(keys)
            .map(|(state, key)| (cell(state), key, *state))
            .collect();
        expected.sort_by_key(|&(cell, key, _)| (cell, key));
        assert!(
            particles
                .sorted
                .to_vec()
                .unwrap()
                .into_iter()
                .take(count as usize)
                .eq(expected.iter().map(|agent| agent.2))
        );
        assert!(
            particles
                .keys
                .to_vec()
                .unwrap()
                .into_iter()
                .eq(expected.iter().map(|agent| agent.1))
        );
        let starts = particles.cells.starts.to_vec().unwrap();
        for cell in 0..=shape.cells() {
            assert_eq!(
                starts[cell as usize] as usize,
                expected.partition_point(|agent| agent.0 < cell)
            );
        }
    }
}

fn occupancy_counts_each_cell(device: &Device) {
    let shape = grid_covering([2.0, 2.0], [1.0, 1.0], 3);
    let states = [at(0.5, 1.5), at(1.5, 0.5), at(0.1, 1.9)];
    let particles = Particles::new(device, shape, &states, &[0, 1, 2]).unwrap();
    let mut occupancy = Occupancy::default();
    occupancy.latest(&particles).unwrap();
    device.synchronize().unwrap();
    let overlay = occupancy.latest(&particles).unwrap().unwrap();
    assert!(matches!(&*overlay, Overlay::Heat(heat) if heat.values == [0.0, 1.0, 2.0, 0.0]));
}

#[test]
fn tiny_cells_grow_until_the_grid_fits_its_memory() {
    let shape = grid_covering([1000.0, 10.0], [1e-4, 1e-4], 100);
    assert!(shape.cells() <= max_cells(100));
    assert!(shape.columns as f32 / shape.columns_per_unit >= 1000.0);
}

#[test]
fn a_heap_in_one_cell_gets_a_warning() {
    let shape = grid_covering([8.0; 2], [1.0; 2], 20_000);
    let warnings = |places: &[([f32; 2], usize)]| {
        let states = places.iter().flat_map(|&([x, y], count)| {
            std::iter::repeat_n(
                Float4 {
                    x,
                    y,
                    z: 0.0,
                    w: 0.0,
                },
                count,
            )
        });
        let progress = Progress::default();
        warn_of_a_heap(shape, &states.collect::<Vec<_>>(), &progress);
        progress.take_warnings()
    };
    assert!(warnings(&[([0.5, 7.5], 16_384), ([1.5, 7.5], 1)]).is_empty());
    // What is outside the grid is in its nearest cell.
    let heaped = warnings(&[([0.5, 7.5], 16_384), ([-3.0, 99.0], 1)]);
    assert!(heaped[0].starts_with("16385 agents start in one cell"));
}
