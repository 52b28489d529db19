//! Items grouped by a key, by counting.

/// For each key, the numbers of the items that have it, in order.
#[derive(Debug)]
pub(crate) struct Groups {
    starts: Vec<usize>,
    items: Vec<u32>,
}

impl Groups {
    /// `keys` are below `count`, and fewer than 2^32.
    pub(crate) fn new(count: usize, keys: impl Iterator<Item = usize> + Clone) -> Self {
        let mut starts = vec![0; count + 2];
        keys.clone().for_each(|key| starts[key + 2] += 1);
        (2..count + 2).for_each(|key| starts[key] += starts[key - 1]);
        let mut items = vec![0; starts[count + 1]];
        for (item, key) in keys.enumerate() {
            items[starts[key + 1]] = item as u32;
            starts[key + 1] += 1;
        }
        Self { starts, items }
    }

    pub(crate) fn of(&self, key: usize) -> &[u32] {
        &self.items[self.starts[key]..self.starts[key + 1]]
    }
}
