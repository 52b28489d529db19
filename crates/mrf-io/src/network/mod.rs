//! Flow networks: DIMACS, `.bk`, and the binary files `.bbk` and `.bq`.

pub(crate) mod binary;
pub(crate) mod dimacs;
