//! `.bbk` and `.bq` files.

#![cfg_attr(fuzzing, no_main)]

mrf_io_fuzz::target!(|bytes| mrf_io_fuzz::read_as(bytes, &["bbk", "bq"]));
