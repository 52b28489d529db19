//! The arrays of an `.npz` file, behind an intact archive.

#![cfg_attr(fuzzing, no_main)]

mrf_io_fuzz::target!(mrf_io_fuzz::read_arrays);
