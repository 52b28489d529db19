//! Advice to the system about the pages of an allocation.

pub(super) const HUGE_PAGE: usize = 2 << 20;

pub(super) enum Pages {
    Huge,
    /// Their contents are lost.
    Unneeded,
}

/// Applies to the whole pages in the range: huge ones for [`Pages::Huge`].
///
/// # Safety
///
/// The `len` bytes from `start` must lie in one allocation of the caller's. If they are
/// [`Pages::Unneeded`], nothing may read them again.
#[cfg(target_os = "linux")]
pub(super) unsafe fn advise(start: *mut u8, len: usize, pages: Pages) {
    use rustix::mm::{Advice, madvise};

    let (advice, page) = match pages {
        Pages::Huge => (Advice::LinuxHugepage, HUGE_PAGE),
        Pages::Unneeded => (Advice::LinuxDontNeed, rustix::param::page_size()),
    };
    let skipped = start.align_offset(page);
    let whole_pages = len.saturating_sub(skipped) / page * page;
    if whole_pages > 0 {
        debug_assert!(skipped + whole_pages <= len);
        // SAFETY: the range lies inside the caller's. A kernel may refuse, which is harmless.
        let _ = unsafe { madvise(start.add(skipped).cast(), whole_pages, advice) };
    }
}

#[cfg(not(target_os = "linux"))]
pub(super) unsafe fn advise(_: *mut u8, _: usize, _: Pages) {}
