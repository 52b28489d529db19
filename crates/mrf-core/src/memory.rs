//! Allocation of large arrays: fallible, and on huge pages where the system has them.
//!
//! First touching 4 KiB pages costs more than all the arithmetic of a typical cut.

#![allow(unsafe_code)]

use std::alloc::{self, Layout};
use std::fmt;
use std::ops::{Deref, DerefMut};
use std::ptr::NonNull;
use std::sync::atomic::{AtomicUsize, Ordering};

use bytemuck::{Pod, Zeroable};

const HUGE_PAGE: usize = 2 << 20;

/// The system refused an allocation.
#[derive(Debug, Clone, Copy, PartialEq, Eq, thiserror::Error)]
#[error("not enough memory: the system refused {} MiB", bytes.div_ceil(1 << 20))]
pub struct OutOfMemory {
    /// The size of the request.
    pub bytes: usize,
}

/// `len` zeros, for an array that will be used throughout.
pub fn zeros<T: Zeroable>(len: usize) -> Result<Vec<T>, OutOfMemory> {
    let mut array = sparse_zeros::<T>(len)?;
    // SAFETY: the range is the vector's own.
    unsafe { prefer_huge_pages(array.as_mut_ptr().cast(), size_of_val(&array[..])) };
    Ok(array)
}

/// `len` zeros, for an array of which little will be touched: the other pages cost nothing.
pub fn sparse_zeros<T: Zeroable>(len: usize) -> Result<Vec<T>, OutOfMemory> {
    bytemuck::allocation::try_zeroed_vec(len).map_err(|()| OutOfMemory {
        bytes: len.saturating_mul(size_of::<T>()),
    })
}

/// An array of fixed length that lies on huge pages even if it is smaller than one.
pub struct Buffer<T> {
    /// `len` initialised values inside the allocation; dangling if there is none.
    values: NonNull<T>,
    len: usize,
    allocation: Option<(NonNull<u8>, Layout)>,
}

// SAFETY: a buffer owns its values, as a `Vec` does.
unsafe impl<T: Send> Send for Buffer<T> {}
// SAFETY: as above.
unsafe impl<T: Sync> Sync for Buffer<T> {}

impl<T: Pod> Buffer<T> {
    /// `len` zeros.
    pub fn zeros(len: usize) -> Result<Self, OutOfMemory> {
        /// From here on, one huge page is cheaper than the small ones.
        const SMALL: usize = HUGE_PAGE / 8;
        /// From here on, allocators ask the system for fresh pages, which need no clearing.
        const LARGE: usize = 16 * HUGE_PAGE;
        const CACHE_LINE: usize = 64;
        static BUFFERS: AtomicUsize = AtomicUsize::new(0);
        const { assert!(align_of::<T>() <= CACHE_LINE) };

        let bytes = len.saturating_mul(size_of::<T>());
        if bytes == 0 {
            return Ok(Self {
                len,
                ..Self::default()
            });
        }
        let refused = OutOfMemory { bytes };
        // Arrays that are read side by side must not begin at the same place in a page: they
        // would compete for the same sets of the cache.
        let (boundary, stagger) = match bytes {
            ..SMALL => (CACHE_LINE, 0),
            _ => (
                HUGE_PAGE,
                BUFFERS.fetch_add(1, Ordering::Relaxed) * 73 % 1024 * CACHE_LINE,
            ),
        };
        let span = bytes
            .checked_add(stagger)
            .and_then(|end| end.checked_next_multiple_of(boundary));
        let span = span.ok_or(refused)?;
        let layout = Layout::array::<u8>(span.saturating_add(boundary)).map_err(|_| refused)?;

        // SAFETY: the layout is not empty. It has room to skip less than `boundary` bytes and then
        // hold `span`, which covers the stagger and the values. All zeros are a valid `Pod`.
        unsafe {
            let start = if bytes < LARGE {
                alloc::alloc(layout)
            } else {
                alloc::alloc_zeroed(layout)
            };
            let start = NonNull::new(start).ok_or(refused)?;
            let aligned = start.add(start.addr().get().wrapping_neg() % boundary);
            prefer_huge_pages(aligned.as_ptr(), span);
            let values = aligned.add(stagger).cast::<T>();
            debug_assert!(values.addr().get() + bytes <= start.addr().get() + layout.size());
            if bytes < LARGE {
                values.write_bytes(0, len);
            }
            Ok(Self {
                values,
                len,
                allocation: Some((start, layout)),
            })
        }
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
        if let Some((start, layout)) = self.allocation {
            // SAFETY: `zeros` allocated it with this layout.
            unsafe { alloc::dealloc(start.as_ptr(), layout) };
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

impl<T: Pod> Clone for Buffer<T> {
    fn clone(&self) -> Self {
        let mut copy = Self::zeros(self.len)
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

/// # Safety
///
/// The `len` bytes from `start` must lie in one allocation of the caller's.
#[cfg(target_os = "linux")]
unsafe fn prefer_huge_pages(start: *mut u8, len: usize) {
    use rustix::mm::{Advice, madvise};

    let skipped = start.align_offset(HUGE_PAGE);
    let whole_pages = len.saturating_sub(skipped) / HUGE_PAGE * HUGE_PAGE;
    if whole_pages > 0 {
        debug_assert!(skipped + whole_pages <= len);
        // SAFETY: the range lies inside the caller's, and this advice changes no contents.
        // A kernel without huge pages refuses it, which is harmless.
        let _ = unsafe {
            madvise(
                start.add(skipped).cast(),
                whole_pages,
                Advice::LinuxHugepage,
            )
        };
    }
}

#[cfg(not(target_os = "linux"))]
unsafe fn prefer_huge_pages(_: *mut u8, _: usize) {}
