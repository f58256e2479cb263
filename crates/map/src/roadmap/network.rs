//! Joining lanes into nodes and edges. Whatever would come within a pitch of something that is
//! there already is left out, which is what makes any choice of lanes safe.

use std::collections::HashMap;

use super::clearance::{Clearance, Dock, Point};
use super::lanes::Lane;
use super::{NO_NODE, Node};

/// Junctions on lanes that mend an opening rank before all others.
const REPAIR_RANKS: usize = 2;

/// The least and the greatest corner of a point or of a stretch along an axis.
type Extent = [Point; 2];

/// A lane, and two of its stops.
type Edge = (usize, [(i32, u32); 2]);

struct Vertex {
    /// A point, or a jog.
    extent: Extent,
    ports: [Point; 4],
    links: [u32; 4],
}

/// Something that takes room: an edge between two vertices, or a vertex named twice.
struct Part {
    extent: Extent,
    vertices: [u32; 2],
}

pub(super) struct Network<'a> {
    clearance: &'a Clearance,
    pub(super) lanes: Vec<Lane>,
    /// For each lane, where its vertices are along it, in order once it is built.
    pub(super) stops: Vec<Vec<(i32, u32)>>,
    vertices: Vec<Vertex>,
    parts: Vec<Part>,
    /// The parts that touch each square of a pitch.
    squares: HashMap<Point, Vec<u32>>,
}

/// A place for a vertex, on one lane or two.
struct Junction {
    rank: usize,
    at: Point,
    lanes: [usize; 2],
}

fn hull(a: Extent, point: Point) -> Extent {
    [
        [0, 1].map(|axis| a[0][axis].min(point[axis])),
        [0, 1].map(|axis| a[1][axis].max(point[axis])),
    ]
}

impl<'a> Network<'a> {
    /// Earlier lanes have priority.
    pub(super) fn new(clearance: &'a Clearance, lanes: &[Lane], docks: &[Dock]) -> Self {
        let mut network = Self {
            clearance,
            lanes: lanes.to_vec(),
            stops: vec![Vec::new(); lanes.len()],
            vertices: Vec::new(),
            parts: Vec::new(),
            squares: HashMap::new(),
        };
        let junctions = network.junctions(docks);
        let (of_repairs, others) =
            junctions.split_at(junctions.partition_point(|junction| junction.rank < REPAIR_RANKS));
        let mut edges = network.join(of_repairs, lanes.partition_point(|lane| lane.pass == 0));
        edges.extend(network.join(others, lanes.len()));
        for lane in 0..lanes.len() {
            edges.extend(
                [0, 1]
                    .into_iter()
                    .filter_map(|end| network.add_dead_end(lane, end)),
            );
        }
        edges
            .into_iter()
            .for_each(|(lane, ends)| network.divide(lane, ends));
        network
            .stops
            .iter_mut()
            .for_each(|stops| stops.sort_unstable());
        network
    }

    /// Adds junctions, and then the edges between those of the first `lanes` lanes.
    fn join(&mut self, junctions: &[Junction], lanes: usize) -> Vec<Edge> {
        let crowded: Vec<_> = junctions
            .iter()
            .filter(|junction| !self.add_junction(junction))
            .collect();
        for junction in crowded
            .into_iter()
            .filter(|junction| junction.lanes[0] != junction.lanes[1])
        {
            self.add_jog(junction);
        }
        let mut edges = Vec::new();
        for lane in 0..lanes {
            self.stops[lane].sort_unstable();
            self.stops[lane].dedup();
            for pair in self.stops[lane].clone().windows(2) {
                edges.extend(self.add_edge(lane, [pair[0], pair[1]]));
            }
        }
        edges
    }

    /// Crossings where a robot can turn, and the points of lanes at docks; the most wanted first.
    fn junctions(&self, docks: &[Dock]) -> Vec<Junction> {
        let by_line = [0, 1].map(|axis| {
            let own = self
                .lanes
                .iter()
                .enumerate()
                .filter(|(_, lane)| lane.axis == axis);
            let mut lines: Vec<_> = own.map(|(index, lane)| (lane.line, index)).collect();
            lines.sort_unstable();
            lines
        });
        let between = |axis: usize, [from, to]: [i32; 2]| {
            let lines = &by_line[axis];
            let rest = &lines[lines.partition_point(|&(line, _)| line < from)..];
            rest.iter()
                .take_while(move |&&(line, _)| line <= to)
                .map(|&(_, index)| (index, self.lanes[index]))
        };
        let mut junctions = Vec::new();
        for &(y, row) in &by_line[0] {
            for (column, lane) in between(1, self.lanes[row].ends) {
                let (at, passes) = ([lane.line, y], [self.lanes[row].pass, lane.pass]);
                if lane.spans(y) && self.clearance.can_turn(at) {
                    let ends_repair =
                        |lane: Lane| lane.pass == 0 && lane.ends.contains(&at[lane.axis]);
                    let rank = match passes {
                        [0, 0] => 0,
                        _ if ends_repair(lane) || ends_repair(self.lanes[row]) => 1,
                        [first, second] => REPAIR_RANKS + 2 * first.max(second),
                    };
                    junctions.push(Junction {
                        rank,
                        at,
                        lanes: [row, column],
                    });
                }
            }
        }
        let reach = self.clearance.pitch / 2;
        for (dock, axis) in docks.iter().flat_map(|dock| [(dock.at, 0), (dock.at, 1)]) {
            let near = between(axis, [dock[1 - axis] - reach, dock[1 - axis] + reach]);
            junctions.extend(near.filter(|(_, lane)| lane.spans(dock[axis])).map(
                |(index, lane)| Junction {
                    rank: if lane.pass == 0 && lane.ends.contains(&dock[axis]) {
                        1
                    } else {
                        REPAIR_RANKS + 2 * lane.pass + 1
                    },
                    at: lane.point(dock[axis]),
                    lanes: [index; 2],
                },
            ));
        }
        junctions.sort_by_key(|junction| junction.rank);
        junctions
    }

    fn squares_of(&self, extent: Extent, margin: i32) -> impl Iterator<Item = Point> + use<> {
        let square = |at: i32| at.div_euclid(self.clearance.pitch);
        let [columns, rows] =
            [0, 1].map(|axis| square(extent[0][axis] - margin)..=square(extent[1][axis] + margin));
        rows.flat_map(move |y| columns.clone().map(move |x| [x, y]))
    }

    /// Those within a pitch, some more than once.
    fn parts_near(&self, extent: Extent) -> impl Iterator<Item = &Part> {
        let pitch = self.clearance.pitch;
        let listed = self
            .squares_of(extent, pitch - 1)
            .filter_map(|square| self.squares.get(&square));
        listed
            .flatten()
            .map(|&part| &self.parts[part as usize])
            .filter(move |part| {
                (0..2).all(|axis| {
                    part.extent[0][axis] - extent[1][axis] < pitch
                        && extent[0][axis] - part.extent[1][axis] < pitch
                })
            })
    }

    /// But for some vertices and their edges.
    fn is_clear(&self, extent: Extent, own: &[u32]) -> bool {
        self.parts_near(extent)
            .all(|part| part.vertices.iter().any(|vertex| own.contains(vertex)))
    }

    fn occupy(&mut self, extent: Extent, vertices: [u32; 2]) {
        for square in self.squares_of(extent, 0) {
            self.squares
                .entry(square)
                .or_default()
                .push(self.parts.len() as u32);
        }
        self.parts.push(Part { extent, vertices });
    }

    fn add_vertex(&mut self, at: Point) -> u32 {
        self.vertices.push(Vertex {
            extent: [at; 2],
            ports: [at; 4],
            links: [NO_NODE; 4],
        });
        self.vertices.len() as u32 - 1
    }

    fn add_stops(&mut self, junction: &Junction, vertex: u32) {
        for lane in junction.lanes {
            self.stops[lane].push((junction.at[self.lanes[lane].axis], vertex));
        }
    }

    fn add_junction(&mut self, junction: &Junction) -> bool {
        let extent = [junction.at; 2];
        let there = self.parts_near(extent).find(|part| part.extent == extent);
        let vertex = match there.map(|part| part.vertices[0]) {
            Some(vertex) => vertex,
            None if !self.is_clear(extent, &[]) => return false,
            None => {
                let vertex = self.add_vertex(junction.at);
                self.occupy(extent, [vertex; 2]);
                vertex
            }
        };
        self.add_stops(junction, vertex);
        true
    }

    /// Stretches the vertex that is too near a crossing, along a lane that they share, to reach it.
    fn add_jog(&mut self, junction: &Junction) {
        let Some(vertex) = self
            .parts_near([junction.at; 2])
            .find(|part| part.vertices[0] == part.vertices[1])
            .map(|part| part.vertices[0])
        else {
            return;
        };
        let [at, other_end] = self.vertices[vertex as usize].extent;
        let is_on = |&lane: &usize| self.stops[lane].iter().any(|&(_, stop)| stop == vertex);
        let extent = hull([at; 2], junction.at);
        let axis = usize::from(at[0] == junction.at[0]);
        let is_open = self.vertices[vertex as usize].links
            [axis + 2 * usize::from(junction.at[axis] < at[axis])]
            == NO_NODE;
        if at == other_end
            && is_open
            && self.clearance.can_turn(at)
            && junction.lanes.iter().any(is_on)
            && self.is_clear(extent, &[vertex])
        {
            self.vertices[vertex as usize].extent = extent;
            self.occupy(extent, [vertex; 2]);
            self.add_stops(junction, vertex);
        }
    }

    fn add_edge(&mut self, lane: usize, ends: [(i32, u32); 2]) -> Option<Edge> {
        let Lane { axis, .. } = self.lanes[lane];
        let (extent, vertices) = (
            ends.map(|(along, _)| self.lanes[lane].point(along)),
            ends.map(|(_, vertex)| vertex),
        );
        let is_open = |end: usize| {
            let vertex = &self.vertices[vertices[end] as usize];
            let is_crossed = vertex.links[1 - axis] != NO_NODE || vertex.links[3 - axis] != NO_NODE;
            vertex.links[axis + 2 * end] == NO_NODE
                && vertex.extent[1 - end][axis] == ends[end].0
                && (!is_crossed || self.clearance.can_turn(extent[end]))
        };
        if vertices[0] == vertices[1]
            || !is_open(0)
            || !is_open(1)
            || !self.is_clear(extent, &vertices)
        {
            return None;
        }
        self.occupy(extent, vertices);
        self.link(lane, ends);
        Some((lane, ends))
    }

    fn link(&mut self, lane: usize, ends: [(i32, u32); 2]) {
        let lane = self.lanes[lane];
        for (end, (along, vertex)) in ends.into_iter().enumerate() {
            let (vertex, way) = (&mut self.vertices[vertex as usize], lane.axis + 2 * end);
            (vertex.ports[way], vertex.links[way]) = (lane.point(along), ends[1 - end].1);
        }
    }

    /// Carries a lane on past its first or last vertex, as far as there is room.
    fn add_dead_end(&mut self, index: usize, end: usize) -> Option<Edge> {
        let (lane, pitch) = (self.lanes[index], self.clearance.pitch);
        if self.stops[index].is_empty() && lane.ends[1] - lane.ends[0] >= pitch {
            let is_free = |&along: &i32| self.is_clear([lane.point(along); 2], &[]);
            let at = lane.point((lane.ends[0]..=lane.ends[1]).find(is_free)?);
            self.add_junction(&Junction {
                rank: 0,
                at,
                lanes: [index; 2],
            });
        }
        let stops = self.stops[index].iter().copied();
        let last = if end == 0 { stops.min() } else { stops.max() }?;
        let outward = if end == 0 { -1 } else { 1 };
        let beyond =
            (pitch..=(lane.ends[end] - last.0).abs()).map(|length| last.0 + outward * length);
        let along = beyond
            .take_while(|&along| self.is_clear([lane.point(along); 2], &[]))
            .last()?;
        let tip = (along, self.add_vertex(lane.point(along)));
        let Some(edge) = self.add_edge(index, if end == 0 { [tip, last] } else { [last, tip] })
        else {
            self.vertices.pop();
            return None;
        };
        self.occupy([lane.point(along); 2], [tip.1; 2]);
        self.stops[index].push(tip);
        Some(edge)
    }

    /// Puts as many vertices on an edge as fit.
    fn divide(&mut self, lane: usize, [first, last]: [(i32, u32); 2]) {
        let length = i64::from(last.0 - first.0);
        let (pieces, mut before) = (length / i64::from(self.clearance.pitch), first);
        for piece in 1..pieces {
            let along = first.0 + (length * piece / pieces) as i32;
            let stop = (along, self.add_vertex(self.lanes[lane].point(along)));
            self.link(lane, [before, stop]);
            self.stops[lane].push(stop);
            before = stop;
        }
        self.link(lane, [before, last]);
    }

    /// In the order of the vertices that `stops` name.
    pub(super) fn nodes(&self) -> Vec<Node> {
        let node = |vertex: &Vertex| {
            // A jog that no lane uses must not be driven.
            let used = (0..4)
                .find(|&way| vertex.links[way] != NO_NODE)
                .unwrap_or(0);
            let port = |way: usize| {
                vertex.ports[if vertex.links[way] == NO_NODE {
                    used
                } else {
                    way
                }]
            };
            Node {
                ports: [0, 1, 2, 3].map(|way| self.clearance.metres(port(way))),
                links: vertex.links,
                can_turn: self.clearance.can_turn(port(used)),
            }
        };
        self.vertices.iter().map(node).collect()
    }
}
