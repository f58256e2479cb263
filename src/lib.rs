//! Swarms and robot fleets on floor plans, simulated on the GPU and drawn from its memory.

mod files;
mod params;
mod progress;

mod map;
