//! A set of cells, as one bit for each.

/// Cells in one word of a [`CellSet`].
pub(super) const WORD: usize = u64::BITS as usize;

/// Cells past the last word are not in the set.
#[derive(Debug, Clone, Default)]
pub(super) struct CellSet {
    pub(super) words: Vec<u64>,
}

impl CellSet {
    #[inline(always)]
    fn word(&self, index: usize) -> u64 {
        self.words.get(index).copied().unwrap_or(0)
    }

    #[inline(always)]
    pub(super) fn contains(&self, cell: usize) -> bool {
        self.word(cell / WORD) >> (cell % WORD) & 1 == 1
    }

    /// The bits of a word's worth of cells from `start` on, which may have wrapped below zero.
    #[inline(always)]
    pub(super) fn window(&self, start: usize) -> u64 {
        let [low, high] = [start, start.wrapping_add(WORD)].map(|cell| self.word(cell / WORD));
        ((u128::from(high) << WORD | u128::from(low)) >> (start % WORD)) as u64
    }

    pub(super) fn count(&self) -> usize {
        self.words
            .iter()
            .map(|word| word.count_ones() as usize)
            .sum()
    }

    pub(super) fn for_each(&self, mut visit: impl FnMut(usize)) {
        for (index, &word) in self.words.iter().enumerate() {
            for_each_bit(word, |bit| visit(index * WORD + bit));
        }
    }
}

#[inline(always)]
pub(super) fn for_each_bit(mut word: u64, mut visit: impl FnMut(usize)) {
    while word != 0 {
        visit(word.trailing_zeros() as usize);
        word &= word - 1;
    }
}
