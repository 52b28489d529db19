//! Labellings and evidence.

#![cfg_attr(fuzzing, no_main)]

mrf_io_fuzz::target!(mrf_io_fuzz::read_labels_and_evidence);
