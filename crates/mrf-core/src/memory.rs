//! Allocation of large arrays: fallible, and on huge pages where the system has them.

use bytemuck::Zeroable;

/// The system refused an allocation.
#[derive(Debug, Clone, Copy, PartialEq, Eq, thiserror::Error)]
#[error("not enough memory: the system refused {} MiB", bytes.div_ceil(1 << 20))]
pub struct OutOfMemory {
    /// The size of the request.
    pub bytes: usize,
}

/// `len` zeros, for an array that will be used throughout.
pub fn zeros<T: Zeroable>(len: usize) -> Result<Vec<T>, OutOfMemory> {
    let mut array = sparse_zeros(len)?;
    prefer_huge_pages(&mut array);
    Ok(array)
}

/// `len` zeros, for an array of which little will be touched: the other pages cost nothing.
pub fn sparse_zeros<T: Zeroable>(len: usize) -> Result<Vec<T>, OutOfMemory> {
    bytemuck::allocation::try_zeroed_vec(len).map_err(|()| OutOfMemory {
        bytes: len.saturating_mul(size_of::<T>()),
    })
}

/// First touching 4 KiB pages costs more than all the arithmetic of a typical cut.
#[cfg(target_os = "linux")]
#[allow(unsafe_code)]
fn prefer_huge_pages<T>(array: &mut [T]) {
    use rustix::mm::{Advice, madvise};
    const HUGE_PAGE: usize = 2 << 20;

    let start = array.as_mut_ptr().cast::<u8>();
    let skipped = start.align_offset(HUGE_PAGE);
    let len = size_of_val(array).saturating_sub(skipped) / HUGE_PAGE * HUGE_PAGE;
    if len > 0 {
        debug_assert!(skipped + len <= size_of_val(array));
        // SAFETY: the range lies inside `array`, and this advice changes no contents.
        // A kernel without huge pages refuses it, which is harmless.
        let _ = unsafe { madvise(start.add(skipped).cast(), len, Advice::LinuxHugepage) };
    }
}

#[cfg(not(target_os = "linux"))]
fn prefer_huge_pages<T>(_: &mut [T]) {}
