//! A queue of nodes that can be appended to without a branch.

#[derive(Debug, Clone, Default)]
pub(super) struct Queue {
    /// The nodes are `slots[head..tail]`.
    slots: Vec<u32>,
    head: usize,
    tail: usize,
}

/// A queue with room set aside, whose ends the compiler can keep in registers.
pub(super) struct Cursor<'a> {
    slots: &'a mut [u32],
    head: usize,
    tail: usize,
}

impl Queue {
    /// Runs `work`, which may call [`Cursor::push_if`] up to `pushes` times.
    #[inline(always)]
    pub(super) fn with_room<R>(
        &mut self,
        pushes: usize,
        work: impl FnOnce(&mut Cursor<'_>) -> R,
    ) -> R {
        if self.tail + pushes > self.slots.len() {
            self.make_room(pushes);
        }
        let mut cursor = Cursor {
            slots: &mut self.slots,
            head: self.head,
            tail: self.tail,
        };
        let result = work(&mut cursor);
        (self.head, self.tail) = if cursor.head < cursor.tail {
            (cursor.head, cursor.tail)
        } else {
            (0, 0)
        };
        result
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
    pub(super) fn push(&mut self, node: usize) {
        if self.tail == self.slots.len() {
            self.make_room(1);
        }
        self.slots[self.tail] = node as u32;
        self.tail += 1;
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

    /// The node that is `ahead` places behind the next one.
    #[inline(always)]
    pub(super) fn peek(&self, ahead: usize) -> Option<usize> {
        (self.head + ahead < self.tail).then(|| self.slots[self.head + ahead] as usize)
    }

    #[inline(always)]
    pub(super) fn is_empty(&self) -> bool {
        self.head == self.tail
    }
}

impl Cursor<'_> {
    /// The node that is `ahead` places behind the next one.
    #[inline(always)]
    pub(super) fn peek(&self, ahead: usize) -> Option<usize> {
        (self.head + ahead < self.tail).then(|| self.slots[self.head + ahead] as usize)
    }

    #[inline(always)]
    pub(super) fn mark(&self) -> usize {
        self.tail
    }

    /// Forgets what was pushed since `mark`, unless it is `wanted`.
    #[inline(always)]
    pub(super) fn rewind_unless(&mut self, mark: usize, wanted: bool) {
        self.tail = std::hint::select_unpredictable(wanted, self.tail, mark);
    }

    #[inline(always)]
    pub(super) fn push_if(&mut self, node: usize, wanted: bool) {
        self.slots[self.tail] = node as u32;
        self.tail += usize::from(wanted);
    }

    #[inline(always)]
    pub(super) fn pop(&mut self) -> Option<usize> {
        (self.head < self.tail).then(|| {
            self.head += 1;
            self.slots[self.head - 1] as usize
        })
    }
}
