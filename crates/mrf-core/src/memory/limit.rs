//! How much memory the machine has.

use std::sync::OnceLock;

use sysinfo::{MemoryRefreshKind, System};

use super::OutOfMemory;

/// Refuses work that needs more than the machine's physical memory, or its container's limit.
///
/// Call it with the whole need before allocating: Linux grants what it cannot back, and kills the
/// process that then touches it.
pub fn require(bytes: usize) -> Result<(), OutOfMemory> {
    match exceeded_limit(bytes) {
        Some(_) => Err(OutOfMemory { bytes }),
        None => Ok(()),
    }
}

/// The machine's memory in bytes, if that is known and less than `bytes`.
pub(super) fn exceeded_limit(bytes: usize) -> Option<u64> {
    /// Every machine has this much, so small jobs never ask.
    const SURELY_THERE: usize = 64 << 20;
    static LIMIT: OnceLock<u64> = OnceLock::new();

    if bytes <= SURELY_THERE {
        return None;
    }
    let limit = *LIMIT.get_or_init(|| {
        let mut system = System::new();
        system.refresh_memory_specifics(MemoryRefreshKind::nothing().with_ram());
        match system.total_memory() {
            0 => isize::MAX as u64,
            physical => system
                .cgroup_limits()
                .map_or(physical, |limits| limits.total_memory.min(physical)),
        }
    });
    (bytes as u64 > limit).then_some(limit)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_what_cannot_fit_is_refused() {
        assert_eq!(require(100 << 20), Ok(()));
        let refusal = require(usize::MAX).unwrap_err().to_string();
        assert!(refusal.contains("this machine has"), "{refusal}");
    }
}
