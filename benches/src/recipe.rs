//! From a generator to its instances.

use std::path::{Path, PathBuf};

use anyhow::bail;
use mrfopt::stencil;

use crate::generator::Strokes;
use crate::{Cost, Generator, Photo, PhotoFiles, Problem, Volume, graphs, grids};

/// The side of the cube that is taken from a scan. Larger volumes are mirror images of it.
const CUBE: usize = 128;

/// One instance, not yet made.
#[derive(Clone)]
pub struct Recipe {
    generator: Generator,
    photo: Option<PhotoFiles>,
    /// The folder of the MRI.
    scans: Option<PathBuf>,
}

impl Generator {
    /// Its instances, each with the name of the picture that it is made from, if any.
    ///
    /// Photos and the scan come from the folder `data`; without it they are bundled or synthetic.
    pub fn recipes(self, data: Option<&Path>) -> anyhow::Result<Vec<(Option<String>, Recipe)>> {
        let recipe = |name: Option<String>, photo, scans| {
            let generator = self.clone();
            (
                name,
                Recipe {
                    generator,
                    photo,
                    scans,
                },
            )
        };
        Ok(match (&self, data) {
            (
                Self::Photo {
                    bundled: false,
                    strokes,
                    ..
                },
                Some(data),
            ) => {
                let sets: &[_] = match strokes {
                    None => &["sparse", "dense"],
                    Some(Strokes::Sparse) => &["sparse"],
                    Some(Strokes::Dense) => &["dense"],
                };
                let mut recipes = Vec::new();
                for set in sets {
                    for files in PhotoFiles::grabcut(data, set)? {
                        let name = format!("{}/{set}", files.name);
                        recipes.push(recipe(Some(name), Some(files), None));
                    }
                }
                recipes
            }
            (Self::Photo { .. }, _) => vec![recipe(Some("coffee".into()), None, None)],
            (Self::Volume { .. }, _) => {
                let name = if data.is_some() { "ch2" } else { "phantom" };
                vec![recipe(
                    Some(name.into()),
                    None,
                    data.map(|data| data.join("volume")),
                )]
            }
            (Self::Stereo { shape, .. }, _) if shape.0.len() != 2 => {
                bail!("a stereo pair has two axes")
            }
            _ => vec![recipe(None, None, None)],
        })
    }
}

impl Recipe {
    /// Makes the instance. With `f64` its costs are those of `i32` before rounding.
    pub fn problem<T: Cost>(&self) -> anyhow::Result<Problem<T>> {
        let offsets = |axes, diagonals| match diagonals {
            true => stencil::touching(axes),
            false => stencil::axes(axes),
        };
        let random = fastrand::Rng::with_seed;
        Ok(match self.generator.clone() {
            Generator::Photo {
                pixels,
                diagonals,
                seeds_only,
                ..
            } => {
                let mut photo =
                    Photo::read(&self.photo.clone().unwrap_or_else(PhotoFiles::bundled))?;
                if let Some(pixels) = pixels {
                    photo = photo.resized(pixels.0);
                }
                photo.problem(offsets(2, diagonals), !seeds_only)
            }
            Generator::Volume {
                side,
                diagonals,
                seeds_only,
            } => {
                let scan = match &self.scans {
                    Some(scans) => {
                        Volume::read(&scans.join("ch2.nii.gz"), &scans.join("ch2bet.nii.gz"))?
                    }
                    None => Volume::phantom(),
                };
                let volume = scan.cropped(side.0.min(CUBE)).mirrored(side.0);
                match seeds_only {
                    true => volume.seed_problem(offsets(3, diagonals)),
                    false => volume.tissue_problem(offsets(3, diagonals)),
                }
            }
            Generator::Regions {
                shape,
                labels,
                seed,
            } => grids::regions(&shape.0, labels.0, &mut random(seed)),
            Generator::Stereo {
                shape,
                labels,
                seed,
            } => grids::stereo([shape.0[0], shape.0[1]], labels.0, &mut random(seed)),
            Generator::SpinGlass { shape, seed } => grids::spin_glass(&shape.0, &mut random(seed)),
            Generator::Nearest {
                variables,
                labels,
                seed,
            } => graphs::nearest(variables.0, labels.0, &mut random(seed)),
            Generator::Tree {
                variables,
                labels,
                seed,
            } => graphs::tree(variables.0, labels.0, &mut random(seed)),
            Generator::Qubo {
                variables,
                degree,
                seed,
            } => graphs::qubo(variables.0, degree.0, &mut random(seed)),
            Generator::Tables {
                variables,
                labels,
                degree,
                seed,
            } => graphs::tables(variables.0, labels.0, degree.0, &mut random(seed)),
        })
    }
}
