//! One picture at several resolutions.

use mrf_core::ndarray::ArrayD;
use mrf_core::{ModelError, Workers, memory};

use super::Levels;
use crate::probabilities::shaped;
use crate::{Compatibility, Probabilities, World};

impl Levels {
    /// A pyramid's usual coupling: a parent counts as much as a pixel's four neighbours.
    pub const COUPLING: f32 = 4.0;

    /// `depth` grids, each half as long on every axis as the one below, and their probabilities: those
    /// that are given, and then the means of each cell's children.
    ///
    /// A cell sees its neighbours, its parent and its children through `table`. The parent counts as
    /// `coupling` neighbours, and so do the children together.
    pub fn pyramid<'a>(
        probabilities: impl Into<Probabilities<'a>>,
        table: impl Into<Compatibility>,
        depth: usize,
        coupling: f32,
    ) -> Result<(Self, Vec<ArrayD<f32>>), ModelError> {
        if !(1..=32).contains(&depth) {
            return Err(ModelError::bad_value(
                "the depth",
                depth,
                "it must be from 1 to 32",
            ));
        }
        if !(0.0..=1e6).contains(&coupling) {
            return Err(ModelError::bad_value(
                "the coupling",
                coupling,
                "it must be from 0 to 1e6",
            ));
        }
        let (probabilities, table) = (probabilities.into(), table.into());
        let mut levels = Self::new(vec![World::grid(
            probabilities.dimensions()?.0,
            table.clone(),
        )?])?;
        let labels = levels.worlds[0].label_count();
        let mut values = levels.worlds[0].read(&probabilities, Workers::ALL)?;
        let mut starts = vec![shaped(&levels.worlds[0].array_shape(), values.clone())];
        for level in 1..depth {
            let fine = levels.worlds[level - 1].clone();
            let coarse = World::grid(
                &Vec::from_iter(fine.shape().iter().map(|len| len.div_ceil(2))),
                table.clone(),
            )?;
            let mut pairs = Vec::from_iter(
                (0..fine.unit_count())
                    .map(|child| [child as u32, parent(fine.shape(), child) as u32]),
            );
            let mut sums = memory::zeros::<f32>(coarse.unit_count() * labels)?;
            for (pair, row) in pairs.iter().zip(values.chunks(labels)) {
                sums[pair[1] as usize * labels..]
                    .iter_mut()
                    .zip(row)
                    .for_each(|(sum, value)| *sum += value);
            }
            values = coarse.read(&(&shaped(&coarse.array_shape(), sums)).into(), Workers::ALL)?;
            starts.push(shaped(&coarse.array_shape(), values.clone()));
            levels.worlds.push(coarse);

            let scaled = |factor: f32| Compatibility {
                values: table.values.iter().map(|value| value * factor).collect(),
                ..table.clone()
            };
            levels.couple(level - 1, level, &pairs, scaled(coupling))?;
            pairs.iter_mut().for_each(|pair| pair.reverse());
            let halved = fine.shape().iter().filter(|&&len| len > 1).count();
            levels.couple(
                level,
                level - 1,
                &pairs,
                scaled(coupling * 0.5_f32.powi(halved as i32)),
            )?;
        }
        Ok((levels, starts))
    }
}

fn parent(shape: &[usize], child: usize) -> usize {
    let (mut rest, mut parent, mut stride) = (child, 0, 1);
    for &len in shape.iter().rev() {
        parent += stride * (rest % len / 2);
        (rest, stride) = (rest / len, stride * len.div_ceil(2));
    }
    parent
}
