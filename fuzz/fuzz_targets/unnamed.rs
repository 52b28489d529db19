//! Files whose content must tell their format and compression, `.npz` archives among them.

#![cfg_attr(fuzzing, no_main)]

mrf_io_fuzz::target!(mrf_io_fuzz::read_unnamed);
