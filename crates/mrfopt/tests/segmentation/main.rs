//! Whole segmentations of synthetic images.

mod bad_input;
mod hard_cases;
mod interactive;
mod many_classes;
mod quality;
mod scene;
