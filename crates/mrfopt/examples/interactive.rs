//! Corrects a segmentation stroke by stroke: `cargo run --release -p mrfopt --example interactive`.
//!
//! The picture is two discs of one colour. The first strokes pick the left one, and one more stroke
//! adds the right one.

#![allow(clippy::print_stdout)]

use mrfopt::ndarray::{Array2, Array3, s};
use mrfopt::vision::Image;
use mrfopt::{Control, Marks, SegmentOptions, Segmentation, Segmenter};

const SHAPE: [usize; 2] = [480, 640];

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let image = Image::from_channels(two_discs().view())?;
    let blank = Marks::from_scribbles(Array2::zeros(SHAPE).view())?;
    let mut segmenter = Segmenter::new(&image, blank, SegmentOptions::default());
    let mut control = Control::new();

    segmenter.add_stroke(1, &stroke(240, 150..260))?;
    segmenter.add_stroke(2, &stroke(40, 100..540))?;
    show("first strokes", segmenter.solve(&mut control)?);

    segmenter.add_stroke(1, &stroke(300, 490..530))?;
    show("one more stroke", segmenter.solve(&mut control)?);
    show("colour models fitted again", segmenter.refit(&mut control)?);
    Ok(())
}

fn two_discs() -> Array3<u8> {
    Array3::from_shape_fn((SHAPE[0], SHAPE[1], 3), |(row, column, channel)| {
        let near = |y, x, radius: usize| {
            row.abs_diff(y).pow(2) + column.abs_diff(x).pow(2) < radius.pow(2)
        };
        let is_disc = near(240, 200, 130) || near(300, 510, 50);
        let colour = if is_disc {
            [200, 120, 40]
        } else {
            [60, 110, 90]
        };
        colour[channel] + ((row * 7 + column * 13 + row * column * (channel + 1)) % 31) as u8
    })
}

fn stroke(row: usize, columns: std::ops::Range<usize>) -> Vec<[usize; 2]> {
    columns.map(|column| [row, column]).collect()
}

fn show(step: &str, Segmentation { mask, solution, .. }: &Segmentation) {
    let milliseconds = solution.seconds * 1e3;
    println!(
        "{step}: energy {} ({}) in {milliseconds:.1} ms",
        solution.energy, solution.stop
    );
    for row in mask.slice(s![..;32, ..;16]).rows() {
        println!(
            "{}",
            row.iter()
                .map(|&class| if class == 1 { '#' } else { '.' })
                .collect::<String>()
        );
    }
}
