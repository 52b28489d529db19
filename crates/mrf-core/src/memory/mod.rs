//! Allocation of large arrays: fallible, and on huge pages where the system has them.
//!
//! First touching 4 KiB pages costs more than all the arithmetic of a typical cut.

#![allow(unsafe_code)]

mod limit;
mod pages;
mod spares;

use std::alloc::{self, Layout};
use std::fmt;
use std::mem::MaybeUninit;
use std::ops::{Deref, DerefMut};
use std::ptr::NonNull;
use std::sync::atomic::{AtomicUsize, Ordering};

use bytemuck::{Pod, Zeroable};

use crate::Workers;
pub use limit::require;
use pages::{HUGE_PAGE, Pages, advise};
use spares::Allocation;
pub use spares::{discard, discard_vec};

/// The system refused an allocation, or the machine has less memory than the work needs.
#[derive(Debug, Clone, Copy, PartialEq, Eq, thiserror::Error)]
pub struct OutOfMemory {
    /// The size of the request.
    pub bytes: usize,
}

impl fmt::Display for OutOfMemory {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        let needed = self.bytes.div_ceil(1 << 20);
        formatter.write_str("not enough memory: ")?;
        match limit::exceeded_limit(self.bytes).map(|limit| limit >> 20) {
            Some(limit) => write!(
                formatter,
                "this needs {needed} MiB, and this machine has {limit} MiB"
            ),
            None => write!(formatter, "the system refused {needed} MiB"),
        }
    }
}

impl OutOfMemory {
    fn of<T>(len: usize) -> Self {
        Self {
            bytes: len.saturating_mul(size_of::<T>()),
        }
    }
}

/// `len` zeros.
pub fn zeros<T: Zeroable>(len: usize) -> Result<Vec<T>, OutOfMemory> {
    let array = bytemuck::allocation::try_zeroed_vec(len);
    array
        .map(on_huge_pages)
        .map_err(|()| OutOfMemory::of::<T>(len))
}

/// An empty vector with room for `len` values.
pub fn with_capacity<T>(len: usize) -> Result<Vec<T>, OutOfMemory> {
    let mut array = Vec::new();
    array
        .try_reserve_exact(len)
        .map_err(|_| OutOfMemory::of::<T>(len))?;
    Ok(on_huge_pages(array))
}

fn on_huge_pages<T>(mut array: Vec<T>) -> Vec<T> {
    let bytes = array.capacity() * size_of::<T>();
    // SAFETY: the range is the vector's own allocation.
    unsafe { advise(array.as_mut_ptr().cast(), bytes, Pages::Huge) };
    array
}

/// Asks for the cache line of `values[index]`, and does not wait for it. Any index will do.
#[inline(always)]
pub fn prefetch<T>(values: &[T], index: usize) {
    let place = values.as_ptr().wrapping_add(index);
    #[cfg(target_arch = "x86_64")]
    // SAFETY: every x86-64 processor has this hint, which reads nothing and cannot fault.
    unsafe {
        use std::arch::x86_64::{_MM_HINT_T0, _mm_prefetch};
        _mm_prefetch::<_MM_HINT_T0>(place.cast());
    }
    let _ = place;
}

/// An array of fixed length that begins at a huge page, so that it can lie on them.
pub struct Buffer<T> {
    /// `len` initialised values inside the allocation; dangling if there is none.
    values: NonNull<T>,
    len: usize,
    allocation: Option<Allocation>,
}

// SAFETY: a buffer owns its values, as a `Vec` does.
unsafe impl<T: Send> Send for Buffer<T> {}
// SAFETY: as above.
unsafe impl<T: Sync> Sync for Buffer<T> {}

impl<T: Pod + Send> Buffer<T> {
    /// `len` zeros.
    pub fn zeros(len: usize, workers: Workers) -> Result<Self, OutOfMemory> {
        Ok(Self::build(len, 1 << 18, workers, |_, _| ())?.0)
    }

    /// Hands each part of `part_len` zeros to `fill`, with the index of its start, while it is still
    /// in the cache. Also returns what `fill` did.
    pub fn build<R: Send>(
        len: usize,
        part_len: usize,
        workers: Workers,
        fill: impl Fn(usize, &mut [T]) -> R + Sync,
    ) -> Result<(Self, Vec<R>), OutOfMemory> {
        let (mut buffer, is_zeroed) = Self::allocate(len)?;
        // SAFETY: the allocation has room for `len` values, and nothing else refers to it.
        let slots = unsafe {
            std::slice::from_raw_parts_mut(buffer.values.cast::<MaybeUninit<T>>().as_ptr(), len)
        };
        let results = workers.map(
            slots.chunks_mut(part_len.max(1)).enumerate(),
            |(part, slots)| {
                if !is_zeroed {
                    slots.fill(MaybeUninit::zeroed());
                }
                // SAFETY: the slots hold zeros, which are a valid `Pod`.
                fill(part * part_len.max(1), unsafe {
                    &mut *(std::ptr::from_mut(slots) as *mut [T])
                })
            },
        );
        buffer.len = len;
        Ok((buffer, results))
    }

    /// An empty buffer with room for `len` values, and whether that room holds zeros.
    fn allocate(len: usize) -> Result<(Self, bool), OutOfMemory> {
        /// An array of this size gets a whole huge page. A larger one ends on small pages.
        const SMALL: usize = HUGE_PAGE / 2;
        const CACHE_LINE: usize = 64;
        const STAGGERS: usize = 1024;
        static BUFFERS: AtomicUsize = AtomicUsize::new(0);
        const { assert!(align_of::<T>() <= CACHE_LINE) };

        let bytes = len.saturating_mul(size_of::<T>());
        if bytes == 0 {
            return Ok((Self::default(), true));
        }
        let refused = OutOfMemory { bytes };
        // Arrays that are read side by side must not begin at the same place in a page: they
        // would compete for the same sets of the cache.
        let (boundary, stagger, slack) = match bytes {
            ..SMALL => (CACHE_LINE, 0, 0),
            _ => (
                HUGE_PAGE,
                BUFFERS.fetch_add(1, Ordering::Relaxed) * 73 % STAGGERS * CACHE_LINE,
                STAGGERS * CACHE_LINE + SMALL,
            ),
        };
        let size = bytes.checked_add(slack + boundary).ok_or(refused)?;
        let (allocation, is_zeroed) = Allocation::new(size).ok_or(refused)?;
        let start = allocation.start();

        // SAFETY: there is room to skip less than `boundary` bytes, and then for the values and the
        // slack, which covers the stagger and the rest of a first huge page.
        let values = unsafe {
            let aligned = start.add(start.addr().get().wrapping_neg() % boundary);
            if bytes >= SMALL {
                advise(
                    aligned.as_ptr(),
                    HUGE_PAGE.max(stagger + bytes),
                    Pages::Huge,
                );
            }
            aligned.add(stagger).cast::<T>()
        };
        debug_assert!(values.addr().get() + bytes <= start.addr().get() + size);
        Ok((
            Self {
                values,
                len: 0,
                allocation: Some(allocation),
            },
            is_zeroed,
        ))
    }
}

impl<T> Default for Buffer<T> {
    fn default() -> Self {
        Self {
            values: NonNull::dangling(),
            len: 0,
            allocation: None,
        }
    }
}

impl<T> Drop for Buffer<T> {
    fn drop(&mut self) {
        if let Some(allocation) = self.allocation.take() {
            allocation.release();
        }
    }
}

impl<T> Deref for Buffer<T> {
    type Target = [T];

    #[inline(always)]
    fn deref(&self) -> &[T] {
        // SAFETY: see `values`.
        unsafe { std::slice::from_raw_parts(self.values.as_ptr(), self.len) }
    }
}

impl<T> DerefMut for Buffer<T> {
    #[inline(always)]
    fn deref_mut(&mut self) -> &mut [T] {
        // SAFETY: see `values`; the borrow is exclusive.
        unsafe { std::slice::from_raw_parts_mut(self.values.as_ptr(), self.len) }
    }
}

impl<T: Pod + Send> Clone for Buffer<T> {
    fn clone(&self) -> Self {
        let mut copy = Self::zeros(self.len, Workers::ONE)
            .unwrap_or_else(|_| alloc::handle_alloc_error(Layout::for_value(&**self)));
        copy.copy_from_slice(self);
        copy
    }
}

impl<T: fmt::Debug> fmt::Debug for Buffer<T> {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        (**self).fmt(formatter)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_buffer_in_the_place_of_a_freed_one_holds_zeros() {
        for len in [300_000, 300_000, 299_000, 301_000, 300_000] {
            let mut buffer = Buffer::<u64>::zeros(len, Workers::ONE).unwrap();
            assert!(buffer.len() == len && buffer.iter().all(|&value| value == 0));
            buffer.fill(u64::MAX);
        }
    }

    #[test]
    fn discarding_spares_the_neighbours() {
        for len in [0, 1, 16_383, 16_385, 40_001, 700_001] {
            let [before, vector, after] = [(); 3].map(|()| vec![u64::MAX; len]);
            let buffer = Buffer::<u64>::zeros(len, Workers::ONE).unwrap();
            let last = after.clone();
            discard_vec(vector);
            discard(buffer);
            assert!([before, after, last].concat() == vec![u64::MAX; 3 * len]);
        }
    }
}
