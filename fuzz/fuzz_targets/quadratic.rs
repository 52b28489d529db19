//! qbsolv, COO, Biq Mac and max-cut files.

#![cfg_attr(fuzzing, no_main)]

mrf_io_fuzz::target!(|bytes| mrf_io_fuzz::read_as(bytes, &["qubo", "coo", "biqmac", "maxcut"]));
