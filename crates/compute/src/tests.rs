use swarmfloor_kernels::abi::grid::GridScan;

use super::testing::{self, on_cpu_and_gpu};
use super::*;

on_cpu_and_gpu!(
    operations_keep_their_order,
    a_recurring_batch_follows_changed_arguments,
    a_readback_brings_the_buffer_as_it_was_when_asked,
    a_sample_sums_the_launches_of_a_kernel,
    too_much_memory_is_an_error_and_the_device_carries_on,
);

fn operations_keep_their_order(device: &Device) {
    let (first, second) = (
        device.zeros::<u32>(1001, "a").unwrap(),
        device.zeros(1001, "b").unwrap(),
    );
    first.fill(7).unwrap();
    first.write(999, &[1]).unwrap();
    second.copy_from(&first).unwrap();
    first.fill(9).unwrap();
    drop(first);
    assert_eq!(second.to_vec().unwrap()[998..], [7, 1, 7]);
    assert_eq!(device.used_bytes(), 4004);
}

fn a_recurring_batch_follows_changed_arguments(device: &Device) {
    let buffer = device.zeros::<u32>(5, "words").unwrap();
    for round in 0..200 {
        let value = round / 5 % 13;
        buffer.fill(u32::MAX).unwrap();
        buffer.fill(value).unwrap();
        assert_eq!(buffer.to_vec().unwrap(), [value; 5]);
    }
}

fn a_readback_brings_the_buffer_as_it_was_when_asked(device: &Device) {
    let buffer = device.upload(&[1u32, 2, 3], "words").unwrap();
    let mut readback = Readback::new(device, 2).unwrap();
    assert_eq!(readback.poll().unwrap(), None);
    readback.request(&buffer).unwrap();
    buffer.fill(0).unwrap();
    device.synchronize().unwrap();
    assert_eq!(readback.poll().unwrap(), Some(&[1, 2][..]));
    assert_eq!(readback.poll().unwrap(), None);
}

fn a_sample_sums_the_launches_of_a_kernel(device: &Device) {
    let buffer = device.zeros::<u32>(100, "words").unwrap();
    let mut timings = Timings::default();
    for _ in 0..3 {
        timings
            .sample(device, || buffer.fill(1).and(buffer.fill(2)))
            .unwrap();
    }
    device.synchronize().unwrap();
    timings.collect().unwrap();
    let [times] = timings.kernels() else {
        panic!("expected one kernel")
    };
    assert_eq!(
        (times.kernel.name, times.ms.values().len()),
        ("fill_words", 3)
    );
    assert_eq!(times.work.unwrap().bytes, 800.0);
}

fn too_much_memory_is_an_error_and_the_device_carries_on(device: &Device) {
    let error = device.zeros::<u8>(1 << 50, "the moon").err().unwrap();
    assert!(
        format!("{error:#}").contains("MiB for the moon"),
        "{error:#}"
    );
    for [on_device, on_host] in [[1 << 40, 1], [1, 1 << 40]] {
        let each = Footprint { on_device, on_host };
        let refusal = device.ensure_room(1000, each).unwrap_err().to_string();
        assert!(refusal.ends_with("; 0 would"), "{refusal}");
        assert_eq!(refusal.contains("the host"), device.is_gpu() && on_host > 1);
    }
    assert_eq!(
        device.upload(&[5u8], "a byte").unwrap().to_vec().unwrap(),
        [5]
    );
}

#[test]
fn plain_loops_refuse_a_cooperative_kernel() {
    let device = testing::cpu();
    let (words, tiles) = (
        device.zeros(1, "words").unwrap(),
        device.zeros(1, "tiles").unwrap(),
    );
    let scan = GridScan {
        counts: words.output(),
        starts: words.output(),
        tiles: tiles.output(),
        sorts: words.input(),
    };
    assert!(
        // SAFETY: the launch is refused, so it touches nothing.
        unsafe { device.launch(1, scan) }
            .unwrap_err()
            .to_string()
            .contains("grid_scan")
    );
}

#[test]
fn a_series_keeps_its_latest_values_and_ranks_them() {
    let series: Series = (1..=100).rev().map(|n| n as f32).collect();
    assert_eq!((series.median(), series.percentile(0.95)), (50.0, 95.0));
    let long: Series = (0..2000).map(|n| n as f32).collect();
    assert_eq!(long.values().next(), Some((2000 - Series::CAPACITY) as f32));
    assert_eq!(Series::default().median(), 0.0);
}

#[test]
#[ignore = "needs a GPU"]
fn a_gpu_refuses_more_shared_memory_than_it_has() {
    let device = testing::gpu();
    let words = device.zeros(1, "words").unwrap();
    let fill = |shared_bytes| {
        let arguments = swarmfloor_kernels::abi::common::FillWords {
            words: words.output(),
            count: 1,
            value: 7,
        };
        // SAFETY: the buffers hold what one block reads and writes.
        unsafe {
            device.launch_blocks(
                Shape {
                    blocks: [1, 1],
                    shared_bytes,
                },
                arguments,
            )
        }
    };
    let limit = device.info().shared_bytes;
    assert!(
        fill(limit + 1)
            .unwrap_err()
            .to_string()
            .ends_with(&limit.to_string())
    );
    fill(limit).unwrap();
    assert_eq!(words.to_vec().unwrap(), [7]);
}
