//! A queue of nodes that can be appended to without a branch.

#[derive(Debug, Clone, Default)]
pub(super) struct Queue {
    /// The nodes are `slots[head..tail]`.
    slots: Vec<u32>,
    head: usize,
    tail: usize,
}

impl Queue {
    /// Makes room for `count` calls of [`Self::push_if`].
    #[inline(always)]
    pub(super) fn reserve(&mut self, count: usize) {
        if self.tail + count > self.slots.len() {
            self.make_room(count);
        }
    }

    #[cold]
    fn make_room(&mut self, count: usize) {
        self.slots.copy_within(self.head..self.tail, 0);
        (self.head, self.tail) = (0, self.tail - self.head);
        let wanted = (self.tail + count) * 3 / 2 + 256;
        if self.slots.len() < wanted {
            self.slots.resize(wanted, 0);
        }
    }

    #[inline(always)]
    pub(super) fn push_if(&mut self, node: usize, wanted: bool) {
        self.slots[self.tail] = node as u32;
        self.tail += usize::from(wanted);
    }

    #[inline(always)]
    pub(super) fn push(&mut self, node: usize) {
        self.reserve(1);
        self.push_if(node, true);
    }

    #[inline(always)]
    pub(super) fn pop(&mut self) -> Option<usize> {
        if self.is_empty() {
            (self.head, self.tail) = (0, 0);
            return None;
        }
        self.head += 1;
        Some(self.slots[self.head - 1] as usize)
    }

    #[inline(always)]
    pub(super) fn is_empty(&self) -> bool {
        self.head == self.tail
    }
}
