//! A round trip: copy in, three kernels, copy out.

use anyhow::Result;
use rayon::prelude::*;
use swarmfloor_compute::{Buffer, Device, Mark, Pinned, Work};
use swarmfloor_kernels::abi::lab_common::Noise;
use swarmfloor_kernels::abi::lab_vector::{InPlace, PipelineAddOne, PipelineRoot, PipelineSquare};
use swarmfloor_kernels::abi::{Arguments, Kernel};

use super::arrays;
use crate::check::{Reference, Verdict, noise_at, one_row};
use crate::ladder::{Activity, Case, Climb, Outcome, Rung, Size, Span};
use crate::stopwatch::Stopwatch;

const PIPELINE: &[&Kernel] = &[
    PipelineSquare::KERNEL,
    PipelineAddOne::KERNEL,
    PipelineRoot::KERNEL,
];

const PAGEABLE: Rung = Rung::variant(
    "pageable",
    PIPELINE,
    "Ordinary host memory, which the driver must copy through a pinned buffer of its own.",
);
const PINNED: Rung = Rung::variant(
    "pinned",
    PIPELINE,
    "Pinned host memory, which the GPU reads and writes directly, one stage after another.",
);
const STREAMS: Rung = Rung::variant(
    "streams",
    PIPELINE,
    "Parts take turns on several streams, so that both copies and the kernels overlap.",
);
const BOTH_COPIES: Rung = Rung::limit(
    "both_copies",
    "Only the two copies, whole and at the same time, to show what the link carries.",
);

pub(crate) const CASE: Case = Case {
    name: "transfer",
    summary: "Copy in, three kernels, copy out. The link to the host is the limit, in both directions at once.",
    rungs: &[&PAGEABLE, &PINNED, &STREAMS, &BOTH_COPIES],
    gpu_size: [1 << 26, 1, 1],
    cpu_size: [1 << 22, 1, 1],
    footprint: arrays::<2>,
    climb,
};

const ITEMS: Noise = Noise { seed: 1, low: 0.0 };
const STREAM_COUNT: usize = 4;
/// The first part's copy in and the last one's copy out overlap with nothing, so parts are small.
const PARTS: usize = 32;

fn climb(climb: &mut Climb<'_>, [count, ..]: Size) -> Result<()> {
    let (device, work) = (climb.device, Work::each(count, 8.0, 3.0));
    let input: Vec<f32> = (0..count)
        .into_par_iter()
        .map(|at| noise_at::<f32>(ITEMS, at) as f32)
        .collect();
    let reference = Reference::new::<f32>(one_row(count), 0.0, |at, _| {
        noise_at::<f32>(ITEMS, at).hypot(1.0)
    });
    let streams = |count: usize| -> Result<Vec<Device>> {
        (1..=count)
            .map(|number| device.fork_named(&format!("transfer {number}")))
            .collect()
    };

    climb.rung(&PAGEABLE, work, |watch| {
        let host = Host::Pageable {
            input: &input,
            output: vec![f32::NAN; input.len()],
        };
        let part = Part {
            stream: 0,
            data: device.zeros(input.len(), "the data")?,
            host,
        };
        RoundTrip {
            device,
            parts: vec![part],
        }
        .measure(watch, &reference)
    })?;
    climb.rung(&PINNED, work, |watch| {
        RoundTrip {
            device,
            parts: vec![Part::pinned(device, 0, &input)?],
        }
        .measure(watch, &reference)
    })?;
    climb.rung(&STREAMS, work, |watch| {
        let streams = streams(STREAM_COUNT)?;
        let turns = streams.iter().enumerate().cycle();
        let parts = input.chunks(input.len().div_ceil(PARTS)).zip(turns);
        let parts = parts.map(|(items, (number, stream))| Part::pinned(stream, number, items));
        RoundTrip {
            device,
            parts: parts.collect::<Result<_>>()?,
        }
        .measure(watch, &reference)
    })?;
    climb.rung(&BOTH_COPIES, Work::each(count, 8.0, 0.0), |watch| {
        both_copies(watch, device, &streams(2)?, &input)
    })
}

enum Host<'a> {
    Pageable {
        input: &'a [f32],
        output: Vec<f32>,
    },
    Pinned {
        input: Pinned<f32>,
        output: Pinned<f32>,
    },
}

struct Part<'a> {
    stream: usize,
    data: Buffer<f32>,
    host: Host<'a>,
}

impl Part<'_> {
    fn pinned(device: &Device, stream: usize, items: &[f32]) -> Result<Self> {
        let host = Host::Pinned {
            input: device.pinned(items)?,
            output: device.pinned(&vec![f32::NAN; items.len()])?,
        };
        Ok(Self {
            stream,
            data: device.zeros(items.len(), "the data")?,
            host,
        })
    }

    fn queue(&mut self, activity: Activity) -> Result<()> {
        match (activity, &mut self.host) {
            (Activity::CopyIn, Host::Pageable { input, .. }) => self.data.write(0, input),
            (Activity::CopyIn, Host::Pinned { input, .. }) => input.upload_to(&self.data),
            (Activity::CopyOut, Host::Pageable { output, .. }) => self.data.read(0, output),
            (Activity::CopyOut, Host::Pinned { output, .. }) => output.download_from(&self.data),
            (Activity::Kernels, _) => {
                let (device, count) = (self.data.device(), self.data.len().try_into()?);
                let data = InPlace {
                    items: self.data.output(),
                    count,
                };
                // SAFETY: `count` is the length of the buffer.
                unsafe {
                    device.launch(count, PipelineSquare { data })?;
                    device.launch(count, PipelineAddOne { data })?;
                    device.launch(count, PipelineRoot { data })
                }
            }
        }
    }

    fn output(&mut self) -> Result<&[f32]> {
        match &mut self.host {
            Host::Pageable { output, .. } => Ok(output),
            Host::Pinned { output, .. } => output.items(),
        }
    }
}

struct RoundTrip<'a> {
    device: &'a Device,
    parts: Vec<Part<'a>>,
}

impl RoundTrip<'_> {
    fn measure(mut self, watch: Stopwatch<'_>, reference: &Reference) -> Result<Outcome> {
        self.run(|_, _| Ok(()))?;
        let mut output = Vec::new();
        for part in &mut self.parts {
            output.extend_from_slice(part.output()?);
        }
        let verdict = if output.par_iter().all(|item| item.is_finite()) {
            reference.compare_with(|at| Ok(output[at].into()))?
        } else {
            Verdict::Wrong("part of the result never arrived".to_owned())
        };
        let mut outcome = watch.time(verdict, || self.run(|_, _| Ok(())))?;
        if let Outcome::Timed(timed) = &mut outcome {
            timed.timeline = self.timeline()?;
        }
        Ok(outcome)
    }

    /// Waits for the streams, so that an event on `device` after it comes after all of them.
    fn run(&mut self, mut after: impl FnMut(&Part<'_>, Activity) -> Result<()>) -> Result<()> {
        for part in &mut self.parts {
            for activity in [Activity::CopyIn, Activity::Kernels, Activity::CopyOut] {
                part.queue(activity)?;
                after(part, activity)?;
            }
        }
        self.parts
            .iter()
            .rev()
            .take(STREAM_COUNT)
            .try_for_each(|part| part.data.device().synchronize())
    }

    fn timeline(&mut self) -> Result<Vec<Span>> {
        let (start, mut ends) = (self.device.mark()?, Vec::new());
        self.run(|part, activity| {
            ends.push((part.stream, activity, part.data.device().mark()?));
            Ok(())
        })?;
        spans(self.device, &start, &ends)
    }
}

/// An event tells only when something ended. It began once its stream was free and, as each
/// direction carries one copy at a time, once the last of its kind had ended. The CPU does one
/// thing at a time.
fn spans(device: &Device, start: &Mark, ends: &[(usize, Activity, Mark)]) -> Result<Vec<Span>> {
    let mut spans = Vec::new();
    for &(stream, activity, ref end) in ends {
        spans.push(Span {
            stream,
            activity,
            start: 0.0,
            end: end.milliseconds_since(start)?,
        });
    }
    spans.sort_by(|a, b| a.end.total_cmp(&b.end));
    for index in 0..spans.len() {
        let span = spans[index];
        let same_link =
            |before: &Span| before.activity == span.activity && span.activity != Activity::Kernels;
        let held_up_by = spans[..index]
            .iter()
            .rfind(|before| !device.is_gpu() || before.stream == span.stream || same_link(before));
        spans[index].start = held_up_by.map_or(0.0, |before| before.end);
    }
    Ok(spans)
}

fn both_copies(
    watch: Stopwatch<'_>,
    device: &Device,
    streams: &[Device],
    input: &[f32],
) -> Result<Outcome> {
    let (inward, outward) = (&streams[0], &streams[1]);
    let (sent, arrived) = (
        inward.pinned(input)?,
        inward.zeros(input.len(), "the data")?,
    );
    let (leaving, mut returned) = (
        outward.upload(input, "the data")?,
        outward.pinned(&vec![f32::NAN; input.len()])?,
    );
    let run = |returned: &mut Pinned<f32>| {
        sent.upload_to(&arrived)?;
        returned.download_from(&leaving)?;
        let ends = [
            (0, Activity::CopyIn, inward.mark()?),
            (1, Activity::CopyOut, outward.mark()?),
        ];
        streams.iter().try_for_each(Device::synchronize)?;
        anyhow::Ok(ends)
    };
    run(&mut returned)?;
    let verdict = if returned.items()? == input && arrived.to_vec()? == input {
        Verdict::Right { error: 0.0 }
    } else {
        Verdict::Wrong("a copy changed the data".to_owned())
    };
    let mut outcome = watch.time(verdict, || run(&mut returned).map(drop))?;
    if let Outcome::Timed(timed) = &mut outcome {
        timed.timeline = spans(device, &device.mark()?, &run(&mut returned)?)?;
    }
    Ok(outcome)
}
