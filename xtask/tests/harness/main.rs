//! `cargo xtask` as its users run it. The stand-in solvers are shell commands.

#![cfg(unix)]

mod bad_files;
mod datasets;
mod distrust;
mod folder;
mod outputs;
mod running;
