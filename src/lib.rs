//! swarmfloor
