//! Dijkstra's search over cells and headings, with buckets for a queue (Dial 1969).

pub(crate) const UNREACHED: u32 = u32::MAX / 2;
/// No move, with its turns, may cost as many times the cheapest.
const BUCKETS: u32 = 512;

pub(crate) fn quarter_turns(from: u8, to: u8) -> u32 {
    [0, 1, 2, 1][usize::from(from.wrapping_sub(to) % 4)]
}

/// For each cell and direction, the least cost between `origin` and that cell of a way whose edge
/// there has that direction. `edge` gives the far end and the cost of a cell's edge, which is at
/// least `cheapest`. Following edges backward gives the costs to `origin`.
pub(crate) fn costs_by_heading(
    cells: usize,
    origin: u32,
    [cheapest, turn_cost]: [u32; 2],
    edge: impl Fn(u32, u8) -> Option<(u32, u32)>,
) -> Vec<[u32; 4]> {
    let mut costs = vec![[UNREACHED; 4]; cells];
    costs[origin as usize] = [0; 4];
    let mut buckets = vec![Vec::new(); BUCKETS as usize];
    buckets[0].extend((0..4).map(|heading: u8| (origin, heading)));
    let (mut bucket, mut last) = (0, 0);
    while bucket <= last {
        while let Some((cell, heading)) = buckets[(bucket % BUCKETS) as usize].pop() {
            let cost = costs[cell as usize][usize::from(heading)];
            if cost < bucket * cheapest {
                continue;
            }
            for way in 0..4 {
                let Some((next, price)) = edge(cell, way) else {
                    continue;
                };
                let through = cost + turn_cost * quarter_turns(heading, way) + price;
                let known = &mut costs[next as usize][usize::from(way)];
                if through < *known {
                    *known = through;
                    buckets[(through / cheapest % BUCKETS) as usize].push((next, way));
                    last = last.max(through / cheapest);
                }
            }
        }
        bucket += 1;
    }
    costs
}
