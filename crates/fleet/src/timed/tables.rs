//! What timed motion reads and never changes, on a device.

use anyhow::Result;
use bytemuck::Zeroable;
use statrs::distribution::{ContinuousCDF, Normal};
use swarmfloor_base::params::Params;
use swarmfloor_compute::{Buffer, Device};
use swarmfloor_kernels::abi::fleet::Span32;
use swarmfloor_kernels::abi::fleet_timed::{Limits, NO_STATION, Road};
use swarmfloor_kernels::abi::fleet_work::{Consignment, Desk, NEVER, QUANTILES};
use swarmfloor_map::{Service, Spread};

use super::berths::Berths;
use super::pace::Pace;
use super::workplace::Workplace;
use crate::params::{DROP_OFF_TIME, ORDER_RATE, PICK_UP_TIME, SERVICE_LEVEL};
use crate::site::Site;

const WHAT: &str = "the orders and the stations";

/// `Works` and `Timed` describe these.
pub(crate) struct Tables {
    pub(crate) roads: Buffer<Road>,
    pub(crate) berth_desks: Buffer<u32>,
    pub(crate) charger_desks: Buffer<u32>,
    pub(crate) thresholds: Buffer<u32>,
    pub(crate) rates: Buffer<f64>,
    pub(crate) listed: Buffer<Consignment>,
    pub(crate) priorities: Buffer<Span32>,
    pub(crate) first_stops: Buffer<u32>,
    pub(crate) stops: Buffer<u32>,
    /// From an order's release to when it is due, unless it says.
    pub(crate) allowance: u64,
}

/// Those that follow from the live parameters.
pub(crate) struct LiveTables {
    pub(crate) pace: Pace,
    pub(crate) limits: Buffer<Limits>,
    pub(crate) desks: Buffer<Desk>,
    pub(crate) quantiles: Buffer<f32>,
}

impl Tables {
    pub(crate) fn new(
        device: &Device,
        site: &Site,
        workplace: &Workplace,
        berths: &Berths,
        params: &Params,
    ) -> Result<Self> {
        let mut berth_desks = vec![NO_STATION; berths.goals.len()];
        for (desk, [bays, _]) in (0..).zip(&berths.desks) {
            berth_desks[bays.first as usize..][..bays.count as usize].fill(desk);
        }
        let profile = if workplace.profile.is_empty() {
            &[1.0][..]
        } else {
            &workplace.profile
        };
        let per_share = params.number(&ORDER_RATE) / 3600.0 * profile.len() as f64
            / profile.iter().sum::<f64>();
        let allowance = Some(params.number(&SERVICE_LEVEL))
            .filter(|&seconds| seconds > 0.0)
            .map_or(NEVER, |seconds| (seconds * 1000.0) as u64);
        let (listed, priorities) = listed(device, workplace, allowance)?;
        Ok(Self {
            roads: device.upload(&site.roads(), "the roadmap")?,
            berth_desks: device.upload(&berth_desks, WHAT)?,
            charger_desks: device.upload(&berths.charger_desks, WHAT)?,
            thresholds: device.upload(
                &(0..site.lists.len())
                    .flat_map(|list| site.thresholds(list))
                    .collect::<Vec<_>>(),
                WHAT,
            )?,
            rates: device.upload(
                &profile
                    .iter()
                    .map(|share| share * per_share)
                    .collect::<Vec<_>>(),
                WHAT,
            )?,
            listed,
            priorities: device.upload(&priorities, WHAT)?,
            first_stops: device.upload(&workplace.first_stops, WHAT)?,
            stops: device.upload(&workplace.stops, WHAT)?,
            allowance,
        })
    }
}

/// By priority and then by time, and each priority's part of them.
fn listed(
    device: &Device,
    workplace: &Workplace,
    allowance: u64,
) -> Result<(Buffer<Consignment>, Vec<Span32>)> {
    // Millions of orders are not held a third time on their way to the device.
    const CHUNK: usize = 1 << 16;
    let Some(list) = &workplace.orders else {
        return Ok((device.zeros(0, "the orders")?, vec![Span32::zeroed()]));
    };
    let (listed, mut priorities, mut written) =
        (device.zeros(list.len(), "the orders")?, Vec::new(), 0);
    for rank in 0..list.priorities() {
        let first = written as u32;
        let own = (0u32..)
            .zip(&list.orders)
            .filter(|(_, order)| order.rank() == rank);
        let mut own = own
            .map(|(number, order)| Consignment {
                released: order.released,
                due: order
                    .due()
                    .unwrap_or((order.released + allowance).min(NEVER)),
                number,
                stop_count: workplace.first_stops[number as usize + 1]
                    - workplace.first_stops[number as usize],
            })
            .peekable();
        while own.peek().is_some() {
            let chunk: Vec<_> = own.by_ref().take(CHUNK).collect();
            listed.write(written, &chunk)?;
            written += chunk.len();
        }
        priorities.push(Span32 {
            first,
            count: written as u32 - first,
        });
    }
    Ok((listed, priorities))
}

/// In seconds, for each kind of stop.
pub(crate) fn service_times(service: Service, params: &Params) -> [f64; 3] {
    [&PICK_UP_TIME, &DROP_OFF_TIME, &PICK_UP_TIME]
        .map(|usual| service.time.unwrap_or(params.number(usual)))
}

impl LiveTables {
    pub(crate) fn new(
        device: &Device,
        site: &Site,
        berths: &Berths,
        pace: Pace,
        params: &Params,
    ) -> Result<Self> {
        let mut quantiles = quantiles_of(|share| -(1.0 - share).ln());
        let mut variations: Vec<f64> = Vec::new();
        let mut lognormal = |variation: f64| {
            let index = variations
                .iter()
                .position(|&known| known == variation)
                .unwrap_or_else(|| {
                    let sigma = (variation * variation).ln_1p().sqrt();
                    quantiles.extend(quantiles_of(|share| {
                        (sigma * Normal::standard().inverse_cdf(share)).exp()
                    }));
                    variations.push(variation);
                    variations.len() - 1
                });
            (index as u32 + 1) * QUANTILES + 1
        };
        let desk = |(index, &[bays, spots]): (usize, &[Span32; 2])| {
            let service = site
                .floor
                .stations
                .get(index)
                .map(|station| station.service)
                .unwrap_or_default();
            let service_times = service_times(service, params);
            let distributions = service_times.map(|mean| match service.spread {
                Spread::Lognormal(deviation) if mean > 0.0 => lognormal(deviation / mean),
                Spread::Exponential => 1,
                Spread::Fixed | Spread::Lognormal(_) => 0,
            });
            Desk {
                bays,
                spots,
                service_times,
                distributions,
                unused: 0,
            }
        };
        let desks: Vec<_> = berths.desks.iter().enumerate().map(desk).collect();
        Ok(Self {
            limits: device.upload(&pace.limits, WHAT)?,
            desks: device.upload(&desks, WHAT)?,
            quantiles: device.upload(&quantiles, WHAT)?,
            pace,
        })
    }
}

/// Kernels draw from these, since their logarithms differ from one back end to the next.
fn quantiles_of(inverse: impl Fn(f64) -> f64) -> Vec<f32> {
    let values =
        (0..QUANTILES).map(|index| inverse((f64::from(index) + 0.5) / f64::from(QUANTILES)));
    let mean = values.clone().sum::<f64>() / f64::from(QUANTILES);
    values.map(|value| (value / mean) as f32).collect()
}
