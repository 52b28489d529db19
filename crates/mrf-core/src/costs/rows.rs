//! Picking rows of costs.

use std::sync::Arc;

use super::{Costs, Data, Stored};
use crate::Workers;
use crate::memory::{Buffer, OutOfMemory, prefetch};

/// Rows in one thread's unit of work.
const TASK: usize = 1 << 12;
/// Rows between asking for one and copying it.
const AHEAD: usize = 16;

impl Costs {
    /// These `rows`, one after another. Each has `len` costs, at least one, and must be in range.
    pub fn rows(&self, rows: &[u32], len: usize, workers: Workers) -> Result<Self, OutOfMemory> {
        let data = match &*self.data {
            Data::I16(values) => Data::I16(gather(values, rows, len, workers)?),
            Data::I32(values) => Data::I32(gather(values, rows, len, workers)?),
            Data::F32(values) => Data::F32(gather(values, rows, len, workers)?),
            Data::F64(values) => Data::F64(gather(values, rows, len, workers)?),
        };
        Ok(Self {
            data: Arc::new(data),
            survey: self.survey,
        })
    }
}

fn gather<S: Stored>(
    values: &[S],
    rows: &[u32],
    len: usize,
    workers: Workers,
) -> Result<Buffer<S>, OutOfMemory> {
    let mut picked = Buffer::zeros(rows.len().saturating_mul(len), workers)?;
    let tasks = picked.chunks_mut(TASK * len).zip(rows.chunks(TASK));
    workers.for_each(tasks, |(picked, rows)| {
        for (done, (out, &row)) in picked.chunks_mut(len).zip(rows).enumerate() {
            if let Some(&soon) = rows.get(done + AHEAD) {
                prefetch(values, soon as usize * len);
                prefetch(values, soon as usize * len + len - 1);
            }
            out.copy_from_slice(&values[row as usize * len..][..len]);
        }
    });
    Ok(picked)
}
