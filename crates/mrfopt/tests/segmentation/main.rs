//! Whole segmentations of synthetic images.

mod bad_input;
mod hard_cases;
mod interactive;
mod quality;
mod scene;
