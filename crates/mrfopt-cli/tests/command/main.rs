//! The command from end to end.

#![cfg(test)]

mod folder;
mod maxflow;
mod models;
mod segment;
mod segment_classes;
