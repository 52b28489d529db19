//! Reading, understanding and writing files, through the public interface.

#![cfg(test)]

mod reading;
mod scribbles;
mod support;
mod volumes;
mod writing;
