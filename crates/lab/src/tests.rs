use std::sync::Arc;

use half::f16;
use swarmfloor_base::progress::Progress;
use swarmfloor_compute::Device;
use swarmfloor_compute::testing::{self, on_cpu_and_gpu, on_every_device};
use swarmfloor_kernels::abi::lab_preview::ImageFromHalf;

use super::analysis::{Entry, write_csv};
use super::blur::{Blur, Filter, Variant, to_half};
use super::check::{Reference, Verdict, one_row};
use super::ladder::{Activity, Case, Measurement, Outcome, Role, Size};
use super::stopwatch::Stopwatch;

fn climb(name: &str, size: Size, stopwatch: Stopwatch<'_>) -> Vec<Measurement> {
    let mut measurements = Vec::new();
    let case = Case::named(name).unwrap();
    case.climb_at(size, stopwatch, None, &Progress::default(), &mut |done| {
        measurements.push(done)
    })
    .unwrap();
    let reported: Vec<_> = measurements.iter().map(|done| done.rung).collect();
    assert_eq!(reported, case.rungs);
    measurements
}

/// Every rung of ours that the device can run agrees with the reference.
fn assert_right(device: &Device, name: &str, sizes: &[Size]) {
    for &size in sizes {
        for done in climb(name, size, Stopwatch::stopped(device)) {
            let excused = matches!(done.rung.role, Role::Peer(_))
                || done.rung.unsupported_reason(device).is_some();
            assert!(
                done.timed().is_some() || excused,
                "{name} {} at {size:?}: {:?}",
                done.rung.name,
                done.note()
            );
        }
    }
}

fn blur3_is_right_at_awkward_sizes(device: &Device) {
    assert_right(
        device,
        "blur3",
        &[
            [1, 1, 1],
            [2, 3, 1],
            [1, 37, 1],
            [67, 35, 1],
            [64, 8, 1],
            [1031, 5, 1],
        ],
    );
}

fn gaussian_is_right_at_awkward_sizes(device: &Device) {
    assert_right(
        device,
        "gaussian",
        &[[1, 1, 1], [2, 71, 1], [67, 37, 1], [64, 8, 1], [523, 3, 1]],
    );
}

fn saxpy_is_right_at_awkward_sizes(device: &Device) {
    assert_right(
        device,
        "saxpy",
        &[[1, 1, 1], [4, 1, 1], [1031, 1, 1], [20_011, 1, 1]],
    );
}

fn sums_are_right_at_awkward_sizes(device: &Device) {
    assert_right(
        device,
        "reduce",
        &[[1, 1, 1], [256, 1, 1], [257, 1, 1], [70_001, 1, 1]],
    );
}

fn products_are_right_at_awkward_sizes(device: &Device) {
    for name in ["sgemm", "hgemm"] {
        assert_right(
            device,
            name,
            &[[1, 1, 1], [131, 7, 13], [5, 263, 64], [17, 19, 331]],
        );
    }
}

fn transfers_are_right_at_awkward_sizes(device: &Device) {
    assert_right(device, "transfer", &[[1, 1, 1], [1031, 1, 1]]);
}

/// A point of light spreads into the filter's own weights, at every radius.
fn an_impulse_gives_the_weights(device: &Device) {
    const SIDE: usize = 35;
    let mut pixels = vec![0.0; SIDE * SIDE];
    pixels[SIDE * SIDE / 2] = 1.0;
    let image = Arc::new(
        device
            .pitched(SIDE as u32, SIDE as u32, "an image")
            .unwrap(),
    );
    image.write(&pixels).unwrap();
    for (radius, sigma) in [(1, 0.5), (2, 3.0), (7, 2.0)] {
        let filter = Filter { radius, sigma };
        let bell = |at: usize| {
            let gap = at.abs_diff(SIDE / 2) as f64;
            if gap > radius.into() {
                0.0
            } else {
                (-gap * gap / (2.0 * sigma * sigma)).exp()
            }
        };
        let total = (0..SIDE).map(bell).sum::<f64>().powi(2);
        for variant in Variant::ALL
            .into_iter()
            .filter(|variant| variant.rung(filter).unsupported_reason(device).is_none())
        {
            let blur = Blur::new(variant, filter, image.clone()).unwrap();
            blur.run().unwrap();
            let tolerance = if variant == Variant::Half { 3e-4 } else { 1e-6 };
            for (at, got) in blur
                .result()
                .unwrap()
                .to_vec()
                .unwrap()
                .into_iter()
                .enumerate()
            {
                let wanted = bell(at % SIDE) * bell(at / SIDE) / total;
                assert!(
                    (f64::from(got) - wanted).abs() < tolerance,
                    "{variant:?} {filter:?} at {at}"
                );
            }
        }
    }
}

on_every_device!(
    blur3_is_right_at_awkward_sizes,
    gaussian_is_right_at_awkward_sizes,
    saxpy_is_right_at_awkward_sizes,
    sums_are_right_at_awkward_sizes,
    products_are_right_at_awkward_sizes,
    transfers_are_right_at_awkward_sizes,
    an_impulse_gives_the_weights,
);

#[test]
#[ignore = "needs a GPU"]
fn gpu_rungs_are_right_across_many_blocks() {
    let device = testing::gpu();
    for name in ["blur3", "gaussian"] {
        assert_right(&device, name, &[[2053, 1543, 1], [1543, 83, 1]]);
    }
    for name in ["sgemm", "hgemm"] {
        assert_right(&device, name, &[[2309, 521, 709], [257, 509, 1021]]);
    }
}

fn halves_round_as_ieee_754_says(device: &Device) {
    let all: Vec<u16> = (0..=u16::MAX).collect();
    let (halves, singles) = (
        device.upload(&all, "halves").unwrap(),
        device.zeros(all.len(), "singles").unwrap(),
    );
    let count = all.len() as u32;
    // SAFETY: both buffers hold `count` items.
    unsafe {
        device.launch(
            count,
            ImageFromHalf {
                from: halves.input(),
                to: singles.output(),
                count,
            },
        )
    }
    .unwrap();
    let mut values = singles.to_vec().unwrap();
    for (&bits, value) in all.iter().zip(&values) {
        let wanted = f16::from_bits(bits).to_f32();
        assert!(
            value.to_bits() == wanted.to_bits() || (value.is_nan() && wanted.is_nan()),
            "{bits:#x}"
        );
    }

    values.retain(|value| value.is_finite());
    let ties = values
        .windows(2)
        .map(|pair| pair[0].midpoint(pair[1]))
        .chain([65520.0]);
    let values: Vec<f32> = ties
        .flat_map(|tie| [tie.next_down(), tie, tie.next_up()])
        .collect();
    let image = device.pitched(values.len() as u32, 1, "singles").unwrap();
    image.write(&values).unwrap();
    for (bits, value) in to_half(&image)
        .unwrap()
        .to_vec()
        .unwrap()
        .into_iter()
        .zip(values)
    {
        assert_eq!(bits, f16::from_f32(value).to_bits(), "{value}");
    }
}

fn a_check_fails_on_nan_on_an_unwritten_item_and_on_a_wrong_one(device: &Device) {
    // Large enough to be sampled, and the middle item is not among the samples.
    const COUNT: usize = 1 << 20;
    let reference = Reference::new::<f32>(one_row(COUNT as u32), 0.0, |_, _| 1.0);
    let output = device.zeros::<f32>(COUNT, "an output").unwrap();
    let verdict = |items: &[f32]| {
        reference
            .verify(&output, || output.write(0, items))
            .unwrap()
    };
    let mut items = vec![1.0; COUNT];
    assert_eq!(verdict(&items), Verdict::Right { error: 0.0 });
    assert!(matches!(verdict(&items[1..]), Verdict::Wrong(_)));
    items[COUNT / 2] = f32::NAN;
    assert!(matches!(verdict(&items), Verdict::Wrong(_)));
    (items[COUNT / 2], items[COUNT - 1]) = (1.0, 1.001);
    let wrong = verdict(&items);
    assert!(matches!(&wrong, Verdict::Wrong(why) if why.starts_with("item 1048575 of row 0")));

    let outcome = Stopwatch::new(device).time(wrong, || panic!("a wrong result is not timed"));
    assert!(matches!(outcome.unwrap(), Outcome::Wrong(_)));
}

fn a_timeline_keeps_each_stream_in_order(device: &Device) {
    let measurements = climb("transfer", [1 << 16, 1, 1], Stopwatch::new(device));
    let timeline = &measurements[2].timed().unwrap().timeline;
    assert_eq!(timeline.len(), 3 * 32);
    for stream in 0..4 {
        let spans: Vec<_> = timeline
            .iter()
            .filter(|span| span.stream == stream)
            .collect();
        let order = [Activity::CopyIn, Activity::Kernels, Activity::CopyOut].repeat(8);
        assert_eq!(
            spans.iter().map(|span| span.activity).collect::<Vec<_>>(),
            order
        );
        assert!(
            spans
                .windows(2)
                .all(|pair| pair[0].end <= pair[1].start && pair[1].start <= pair[1].end)
        );
    }
}

on_cpu_and_gpu!(
    halves_round_as_ieee_754_says,
    a_check_fails_on_nan_on_an_unwritten_item_and_on_a_wrong_one,
    a_timeline_keeps_each_stream_in_order,
);

#[test]
fn the_csv_has_a_row_for_each_kernel_and_a_reason_for_each_rung_not_run() {
    let measurements = climb("blur3", [40, 30, 1], Stopwatch::new(&testing::cpu()));
    let entries: Vec<_> = measurements.iter().map(Entry::of_rung).collect();
    let mut text = Vec::new();
    write_csv(&mut text, "a, device", &entries).unwrap();
    let rows: Vec<std::collections::HashMap<String, String>> = csv::Reader::from_reader(&text[..])
        .deserialize()
        .map(Result::unwrap)
        .collect();
    let named = |name: &'static str| rows.iter().filter(move |row| row["name"] == name);

    let kernels: Vec<_> = named("separable")
        .map(|row| row["kernel"].as_str())
        .collect();
    assert_eq!(kernels, ["blur_rows", "blur_columns"]);
    let naive = named("naive").next().unwrap();
    let number = |column: &str| naive[column].parse::<f64>().unwrap();
    assert!((number("gb_per_s") * number("ms") * 1e6 / (40.0 * 30.0 * 8.0) - 1.0).abs() < 1e-4);
    assert_eq!(
        (naive["device"].as_str(), naive["size"].as_str()),
        ("a, device", "40x30")
    );
    assert_eq!(
        named("shared_tiles").next().unwrap()["note"],
        "not run: its threads cooperate, which needs a GPU"
    );
    assert_eq!(
        named("cudnn").next().unwrap()["note"],
        "not run: it needs an NVIDIA GPU"
    );
}

#[test]
#[ignore = "needs a GPU"]
fn gpu_reports_registers_shared_memory_and_occupancy() {
    let measurements = climb("sgemm", [64; 3], Stopwatch::new(&testing::gpu()));
    let tiles = &measurements[1].timed().unwrap().kernels[0];
    let resources = tiles.resources.unwrap();
    assert_eq!(resources.shared_bytes, 2 * 16 * 16 * 4);
    assert!((8..=255).contains(&resources.registers));
    let registers = &measurements[2].timed().unwrap().kernels[0];
    assert!(0.0 < registers.occupancy().unwrap() && registers.occupancy() < tiles.occupancy());
}

#[test]
fn a_card_with_less_shared_memory_runs_what_fits_and_says_why_not_the_rest() {
    let small = testing::limited(&testing::fibers(32), |card| card.shared_bytes = 48 << 10);
    let (mut notes, progress) = (Vec::new(), Progress::default());
    let mut report = |done: Measurement| notes.push((done.rung.name, done.note()));
    Case::named("hgemm")
        .unwrap()
        .check(&small, [3, 5, 7], &progress, &mut report)
        .unwrap();
    let note = |name| {
        notes
            .iter()
            .find(|(rung, _)| *rung == name)
            .unwrap()
            .1
            .as_deref()
    };
    assert_eq!(note("tensor_cores"), None);
    assert!(
        note("tensor_pipelined")
            .unwrap()
            .ends_with("98304 bytes of shared memory, and this GPU gives a block 49152")
    );
}
