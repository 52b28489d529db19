//! The flat datasets of the HDF5 group that holds the model.

use hdf5_reader::group::Group;
use hdf5_reader::{Dataset, Datatype, H5Type, Hdf5File, OpenOptions};

use crate::error::{Fault, Result, refuse};
use crate::limits::{Allowance, MAX_EXACT};

impl From<hdf5_reader::error::Error> for Fault {
    fn from(error: hdf5_reader::error::Error) -> Self {
        Self::new(format_args!("the HDF5 content cannot be read ({error})"))
    }
}

pub(super) struct Datasets {
    group: Group,
    /// A dataset may be compressed, or not stored at all.
    allowance: Allowance,
}

impl Datasets {
    /// Opens the group `gm`, or else the only one that there is.
    pub(super) fn open(bytes: Vec<u8>, allowance: Allowance) -> Result<Self> {
        let options = OpenOptions::default()
            .with_chunk_cache_bytes(0)
            .with_max_chunk_bytes(allowance.left());
        let root = Hdf5File::from_vec_with_options(bytes, options)?.root_group()?;
        let names = root.member_names()?.0;
        let group = match &names[..] {
            [only] => root.group(only)?,
            _ if names.iter().any(|name| name == "gm") => root.group("gm")?,
            _ => refuse!("expected one group, or one called gm, but found {names:?}"),
        };
        Ok(Self { group, allowance })
    }

    fn find(&mut self, name: &str) -> Result<Dataset> {
        let dataset = match name.split_once('/') {
            Some((group, name)) => self.group.group(group)?.dataset(name)?,
            None => self.group.dataset(name)?,
        };
        let len = usize::try_from(dataset.num_elements()?).unwrap_or(usize::MAX);
        self.allowance
            .spend(len, format_args!("the dataset {name}"))?;
        Ok(dataset)
    }

    pub(super) fn values(&mut self, name: &str) -> Result<Vec<f64>> {
        let dataset = self.find(name)?;
        match *dataset.dtype() {
            Datatype::FloatingPoint { size: 4, .. } => read::<f32>(&dataset, f64::from),
            Datatype::FloatingPoint { .. } => read::<f64>(&dataset, |value| value),
            Datatype::FixedPoint { size, signed, .. } => match (size, signed) {
                (4, false) => read::<u32>(&dataset, f64::from),
                (4, true) => read::<i32>(&dataset, f64::from),
                (_, false) => read::<u64>(&dataset, |value| value as f64),
                (_, true) => read::<i64>(&dataset, |value| value as f64),
            },
            _ => refuse!("{name} does not hold integers or floats"),
        }
    }

    pub(super) fn indices(&mut self, name: &str) -> Result<Vec<usize>> {
        let index = |value: f64| match value as usize {
            index if index as f64 == value && value < MAX_EXACT => Ok(index),
            _ => refuse!("{name} must hold whole numbers from 0 to 2^53, but has {value}"),
        };
        self.values(name)?.into_iter().map(index).collect()
    }
}

fn read<T: H5Type + bytemuck::Zeroable>(
    dataset: &Dataset,
    convert: impl Fn(T) -> f64,
) -> Result<Vec<f64>> {
    let mut values = mrf_core::memory::zeros(dataset.num_elements()? as usize)?;
    dataset.read_into(&mut values)?;
    Ok(values.into_iter().map(convert).collect())
}

/// Takes the first `len` values of a dataset's rest.
pub(super) fn take<'a, T>(values: &mut &'a [T], len: usize) -> Result<&'a [T]> {
    values
        .split_off(..len)
        .ok_or_else(|| Fault::new("the dataset is too short"))
}
