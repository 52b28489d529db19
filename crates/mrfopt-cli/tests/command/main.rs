//! The command from end to end.

#![cfg(test)]

mod duals;
mod folder;
mod maxflow;
mod models;
mod pictures;
mod qpbo;
mod segment;
mod segment_classes;
