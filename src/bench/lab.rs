//! The lab's ladders, each variant beside the fastest library that does the same job.

use anyhow::Result;
use swarmfloor_base::progress::Progress;
use swarmfloor_compute::Device;
use swarmfloor_lab::CASES;
use swarmfloor_lab::ladder::{Case, Measurement, Outcome, Role};

use super::{Row, Suite, Workload};

pub const SUITE: Suite = Suite { name: "lab", run };

fn run(device: &Device, workload: &Workload, progress: &Progress) -> Result<Vec<Row>> {
    let mut rows = Vec::new();
    for case in CASES {
        let size = if workload.quick {
            case.quick_size()
        } else {
            case.size_on(device)?
        };
        let mut ladder = Vec::new();
        case.measure(device, size, None, progress, &mut |done| ladder.push(done))?;
        rows.extend(ladder.iter().map(|done| row(device, case, done, &ladder)));
    }
    Ok(rows)
}

fn row(device: &Device, case: &Case, done: &Measurement, ladder: &[Measurement]) -> Row {
    let mut row = Row::new(device, SUITE.name, case.name, done.rung.name);
    let is_ours = done.rung.role == Role::Variant;
    row.floor_workload = is_ours && !done.rung.aside && done.size == case.gpu_size;
    row.note = done.note().unwrap_or_else(|| done.size_text());
    row.workload = Some(done.size_text());
    // A transfer is limited by the bus, which is neither ceiling.
    row.work = Some(done.work).filter(|_| case.name != "transfer");
    match &done.outcome {
        Outcome::Timed(timed) => {
            let (amount, unit) = done.headline_work();
            row = row.timed(timed.ms.into(), amount / 1e9, unit);
            row.verified = true;
        }
        Outcome::Wrong(_) => row.ms = Some(f64::NAN),
        Outcome::Unavailable(_) => {}
    }
    if let Some((library, ms)) = done
        .fastest_peer(ladder)
        .filter(|_| is_ours && row.verified)
    {
        (row.peer, row.peer_ms) = (Some(library.to_owned()), Some(ms.into()));
    }
    row
}
