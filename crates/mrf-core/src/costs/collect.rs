//! Validating and narrowing costs in one pass, block by block through the cache.

use std::any::TypeId;
use std::sync::Arc;

use super::survey::{Storage, Survey};
use super::{CostValue, Costs, Data, Stored, coordinates, element_count};
use crate::error::COST_RULE;
use crate::memory::{Buffer, OutOfMemory};
use crate::{ModelError, Workers, scattered, vectorized};

/// Values produced at a time: they stay in the first-level cache.
const BLOCK: usize = 2048;
/// Values in one thread's unit of work.
const TASK: usize = 16 * BLOCK;

type Fill<'a, T> = dyn Fn(usize, &mut [T]) + Sync + 'a;

impl Costs {
    /// Builds the costs of an array of `shape` without a temporary copy of it.
    ///
    /// `fill(start, block)` must overwrite `block` with the values from the C-order index `start` on.
    /// It may be asked for a value more than once. `start` and the block's length are multiples of
    /// the last axis, if that has at most 256 entries. An error calls the array `name`.
    pub fn from_blocks<T: CostValue>(
        name: &str,
        shape: &[usize],
        workers: Workers,
        fill: impl Fn(usize, &mut [T]) + Sync,
    ) -> Result<Self, ModelError> {
        let len = element_count(shape).ok_or(OutOfMemory { bytes: usize::MAX })?;
        let group = shape
            .last()
            .copied()
            .filter(|axis| (1..=256).contains(axis))
            .unwrap_or(1);
        let blocks = Blocks {
            len,
            group,
            fill: &fill,
        };

        // The sample's storage is usually the final one. It is never too wide.
        let mut storage = blocks.sample().storage();
        loop {
            let (data, survey) = blocks.convert(storage, workers)?;
            if !survey.valid {
                return Err(blocks.first_fault(name, shape));
            }
            if survey.storage() == storage {
                return Ok(Self {
                    data: Arc::new(data),
                    survey,
                });
            }
            storage = survey.storage();
        }
    }

    /// Takes over 16-bit costs that were worked out in place.
    pub fn from_buffer(values: Buffer<i16>, workers: Workers) -> Result<Self, ModelError> {
        let surveys = workers.map(values.chunks(8 * TASK), |part| {
            vectorized(
                #[inline(always)]
                || <i16 as super::Convert>::survey(part),
            )
        });
        let survey = surveys.into_iter().fold(Survey::EMPTY, Survey::union);
        match survey.storage() {
            Storage::I16 => Ok(Self {
                data: Arc::new(Data::I16(values)),
                survey,
            }),
            _ => Self::from_slice("the costs", &values),
        }
    }
}

pub(super) fn convert(
    storage: Storage,
    len: usize,
    workers: Workers,
    fill: &Fill<'_, f64>,
) -> Result<(Data, Survey), OutOfMemory> {
    Blocks {
        len,
        group: 1,
        fill,
    }
    .convert(storage, workers)
}

struct Blocks<'a, T> {
    len: usize,
    /// Blocks hold whole groups of this many values.
    group: usize,
    fill: &'a Fill<'a, T>,
}

impl<T: CostValue> Blocks<'_, T> {
    fn whole_groups(&self, count: usize) -> usize {
        count / self.group * self.group
    }

    fn sample(&self) -> Survey {
        let mut block = vec![T::zeroed(); self.whole_groups(256).min(self.len)];
        let places = (self.len / (8 * BLOCK)).clamp(1, 64);
        (0..places).fold(Survey::EMPTY, |survey, place| {
            let start = scattered(place + 1, self.len - block.len());
            (self.fill)(self.whole_groups(start), &mut block);
            survey.union(T::survey(&block))
        })
    }

    /// The data is right only if the survey's storage is `storage`.
    fn convert(&self, storage: Storage, workers: Workers) -> Result<(Data, Survey), OutOfMemory> {
        match storage {
            Storage::I16 => self.convert_to(Data::I16, workers),
            Storage::I32 => self.convert_to(Data::I32, workers),
            Storage::F32 => self.convert_to(Data::F32, workers),
            Storage::F64 => self.convert_to(Data::F64, workers),
        }
    }

    fn convert_to<S: Stored>(
        &self,
        wrap: fn(Buffer<S>) -> Data,
        workers: Workers,
    ) -> Result<(Data, Survey), OutOfMemory> {
        let (task_len, block_len) = (self.whole_groups(TASK), self.whole_groups(BLOCK));
        let (stored, surveys) =
            Buffer::build(self.len, task_len, workers, |start, stored: &mut [S]| {
                let (mut scratch, mut survey) = (Vec::new(), Survey::EMPTY);
                for (index, stored) in stored.chunks_mut(block_len).enumerate() {
                    let start = start + index * block_len;
                    if TypeId::of::<T>() == TypeId::of::<S>() {
                        let block = bytemuck::cast_slice_mut(stored);
                        (self.fill)(start, block);
                        survey = survey.union(vectorized(
                            #[inline(always)]
                            || T::survey(block),
                        ));
                        continue;
                    }
                    scratch.resize(stored.len(), T::zeroed());
                    let block = &mut scratch[..];
                    (self.fill)(start, block);
                    survey = survey.union(vectorized(
                        #[inline(always)]
                        || {
                            stored
                                .iter_mut()
                                .zip(&*block)
                                .for_each(|(to, &from)| *to = S::store(from));
                            T::survey(block)
                        },
                    ));
                }
                survey
            })?;
        Ok((
            wrap(stored),
            surveys.into_iter().fold(Survey::EMPTY, Survey::union),
        ))
    }

    fn first_fault(&self, name: &str, shape: &[usize]) -> ModelError {
        let mut scratch = vec![T::zeroed(); self.whole_groups(BLOCK)];
        let block_len = scratch.len();
        let fault = (0..self.len).step_by(block_len).find_map(|start| {
            let block = &mut scratch[..block_len.min(self.len - start)];
            (self.fill)(start, block);
            if T::survey(block).valid {
                return None;
            }
            let index = block.iter().position(|&value| !T::survey(&[value]).valid)?;
            Some((start + index, block[index]))
        });
        let Some((index, value)) = fault else {
            return ModelError::Inconsistent(format!("{name} changed while it was being read"));
        };
        let rule = if value.to_f64().is_finite() {
            "an integer cost must be exact as a 64-bit float (+inf forbids a choice)"
        } else {
            COST_RULE
        };
        ModelError::bad_value(
            format!("{name} at {:?}", coordinates(shape, index)),
            value,
            rule,
        )
    }
}
