//! The ends of a graph's edges, on their way into 32 bits.

use std::sync::Arc;

use crate::{ModelError, memory};

/// Edges whose ends have not been checked yet.
pub(crate) struct EdgeList {
    /// An end that does not fit is `u32::MAX`.
    ends: Vec<[u32; 2]>,
    highest: usize,
}

impl EdgeList {
    pub(crate) fn new(edges: impl IntoIterator<Item = [usize; 2]>) -> Self {
        let edges = edges.into_iter();
        let mut ends = memory::with_capacity(edges.size_hint().0).unwrap_or_default();
        let mut highest = 0;
        ends.extend(edges.map(|ends| {
            highest = highest.max(ends[0].max(ends[1]));
            ends.map(|end| end.min(u32::MAX as usize) as u32)
        }));
        Self { ends, highest }
    }

    /// The edges, if all their ends are below `count`.
    pub(crate) fn checked(self, count: usize) -> Result<Arc<Vec<[u32; 2]>>, ModelError> {
        if self.highest >= count {
            check_ends(&self.ends, count, self.highest)?;
        }
        Ok(Arc::new(self.ends))
    }
}

/// Names the first edge with an end of `count` or more. `highest` stands for `u32::MAX`.
pub(crate) fn check_ends(
    edges: &[[u32; 2]],
    count: usize,
    highest: usize,
) -> Result<(), ModelError> {
    let mut ends = edges.as_flattened().iter().enumerate();
    match ends.find(|&(_, &end)| end as usize >= count) {
        None => Ok(()),
        Some((index, &end)) => Err(ModelError::NoSuchVariable {
            place: format!("edge {}", index / 2),
            variable: if end == u32::MAX {
                highest
            } else {
                end as usize
            },
            count,
        }),
    }
}
