//! Sharing out work in which each item waits for those before it in a pass.

use std::sync::{Mutex, PoisonError};
use std::time::{Duration, Instant};

use mrf_core::{Interrupt, Run};

use crate::lanes::engine::Pass;

/// How long a thread leaves an earlier item to the thread whose cache holds it.
const PATIENCE: Duration = Duration::from_micros(200);

/// The results of `work`, in the items' order. A thread has the same item in both passes, but first
/// does any earlier one that nobody begins, so any number of threads will do.
pub(super) fn pipeline<T: Send, R: Send>(
    items: &mut [T],
    pass: Pass,
    run: &mut Run<'_>,
    work: impl Fn(&mut T, &mut Interrupt<'_>) -> R + Sync,
) -> Vec<R> {
    let count = items.len();
    let waiting: Vec<_> = items
        .iter_mut()
        .map(|item| Mutex::new(Some(item)))
        .collect();
    let lock = |number: usize| {
        waiting[number]
            .lock()
            .unwrap_or_else(PoisonError::into_inner)
    };
    let results = run.map(0..count, |own, interrupt| {
        let (start, mut results) = (Instant::now(), Vec::new());
        for number in (0..count).map(|done| pass.nth(0..count, done)) {
            while number != own && lock(number).is_some() && start.elapsed() < PATIENCE {
                std::hint::spin_loop();
            }
            let item = lock(number).take();
            results.extend(item.map(|item| (number, work(item, interrupt))));
            if number == own {
                break;
            }
        }
        results
    });
    let mut results: Vec<_> = results.into_iter().flatten().collect();
    results.sort_by_key(|(number, _)| *number);
    results.into_iter().map(|(_, result)| result).collect()
}
