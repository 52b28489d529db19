//! Every format, through the public functions.

mod round_trips;
mod support;
