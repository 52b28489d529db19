//! A few freed allocations, kept for the next buffers of their size.
//!
//! An allocator gives the several megabytes of a dropped model back to the system, and the next
//! model of a series then pays for fresh pages again.

use std::alloc::{self, Layout};
use std::cell::Cell;
use std::collections::VecDeque;
use std::ptr::NonNull;
use std::sync::Mutex;

use super::pages::{Pages, advise};

/// The most that is kept, in bytes.
const CAPACITY: usize = 64 << 20;
/// Smaller allocations are left to the allocator.
const SMALLEST: usize = 64 << 10;
/// The allocator soon finds a use for smaller ones, and fresh pages are slow.
const WORTH_GIVING: usize = 128 << 10;

/// The oldest first. Nobody waits for the lock, so a forked process cannot hang on it.
static SPARES: Mutex<VecDeque<Allocation>> = Mutex::new(VecDeque::new());

thread_local! {
    static IS_DISCARDING: Cell<bool> = const { Cell::new(false) };
}

/// Drops `value`, and keeps none of its buffers as spares: they must make room for other sizes.
pub fn discard<T>(value: T) {
    let was_discarding = IS_DISCARDING.replace(true);
    drop(value);
    IS_DISCARDING.set(was_discarding);
}

/// As [`discard`], for a vector.
pub fn discard_vec<T: Copy>(mut values: Vec<T>) {
    let bytes = values.capacity() * size_of::<T>();
    // SAFETY: this is the vector's own allocation, and values that are `Copy` are dropped unread.
    unsafe { give_back(values.as_mut_ptr().cast(), bytes) };
}

/// The allocator may hold on to freed pages, for a size that nobody will ask for.
///
/// # Safety
///
/// The `len` bytes from `start` must be an allocation of the caller's that nothing reads again.
unsafe fn give_back(start: *mut u8, len: usize) {
    if len >= WORTH_GIVING {
        // SAFETY: the caller's promise.
        unsafe { advise(start, len, Pages::Unneeded) };
    }
}

/// Bytes from the global allocator, which go back to it when dropped.
pub(super) struct Allocation {
    start: NonNull<u8>,
    layout: Layout,
}

// SAFETY: an allocation is the only owner of its bytes.
unsafe impl Send for Allocation {}

impl Allocation {
    /// At least `bytes` bytes, and whether they are zeros. `None` if the system refuses.
    pub(super) fn new(bytes: usize) -> Option<(Self, bool)> {
        /// From here on, allocators ask the system for fresh pages, which need no clearing.
        const LARGE: usize = 32 << 20;

        if let Some(spare) = Self::spare(bytes) {
            return Some((spare, false));
        }
        let (layout, is_zeroed) = (Layout::array::<u8>(bytes.max(1)).ok()?, bytes >= LARGE);
        // SAFETY: the layout is not empty.
        let start = NonNull::new(unsafe {
            if is_zeroed {
                alloc::alloc_zeroed(layout)
            } else {
                alloc::alloc(layout)
            }
        })?;
        Some((Self { start, layout }, is_zeroed))
    }

    fn spare(bytes: usize) -> Option<Self> {
        if !is_worth_keeping(bytes) {
            return None;
        }
        let mut spares = SPARES.try_lock().ok()?;
        let sizes = bytes..=bytes + bytes / 16;
        let newest = spares
            .iter()
            .rposition(|spare| sizes.contains(&spare.layout.size()))?;
        spares.remove(newest)
    }

    pub(super) fn start(&self) -> NonNull<u8> {
        self.start
    }

    /// Keeps this for [`Self::new`], or frees it.
    pub(super) fn release(self) {
        if IS_DISCARDING.get() {
            // SAFETY: this is the allocation's own range, and nothing reads it again.
            unsafe { give_back(self.start.as_ptr(), self.layout.size()) };
        } else if is_worth_keeping(self.layout.size())
            && let Ok(mut spares) = SPARES.try_lock()
        {
            spares.push_back(self);
            while spares
                .iter()
                .map(|spare| spare.layout.size())
                .sum::<usize>()
                > CAPACITY
            {
                spares.pop_front();
            }
        }
    }
}

fn is_worth_keeping(bytes: usize) -> bool {
    (SMALLEST..=CAPACITY / 4).contains(&bytes)
}

impl Drop for Allocation {
    fn drop(&mut self) {
        // SAFETY: `new` got it with this layout.
        unsafe { alloc::dealloc(self.start.as_ptr(), self.layout) };
    }
}
