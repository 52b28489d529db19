//! Parallel loops in which the calling thread takes part, and so stays able to run the observer.

use std::sync::atomic::{AtomicBool, AtomicU32, AtomicUsize, Ordering};
use std::sync::{Mutex, PoisonError};
use std::time::{Duration, Instant};

use rayon::{Scope, ThreadPool, ThreadPoolBuilder};

/// A number of threads: the caller's own, and the rest from rayon's current pool.
///
/// A forked process, which inherits that pool without its threads, gets a new one.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Workers {
    /// `None` means the pool's size. Asking for that starts the pool, which small jobs avoid.
    limit: Option<usize>,
}

/// Tells long work whether to give up. Ask it about once a millisecond.
pub struct Interrupt<'a> {
    raised: &'a AtomicBool,
    /// Present on the calling thread only.
    poll: Option<&'a mut dyn FnMut() -> bool>,
}

impl Interrupt<'_> {
    /// Whether a limit was reached or the user cancelled.
    pub fn is_raised(&mut self) -> bool {
        if self.poll.as_mut().is_some_and(|poll| poll()) {
            self.raised.store(true, Ordering::Relaxed);
        }
        self.raised.load(Ordering::Relaxed)
    }

    /// Tells the other items to give up, as they must if they wait for one that failed.
    pub fn raise(&self) {
        self.raised.store(true, Ordering::Relaxed);
    }
}

impl Workers {
    /// As many threads as rayon's current pool has.
    pub const ALL: Self = Self { limit: None };
    /// The calling thread alone.
    pub const ONE: Self = Self { limit: Some(1) };

    /// At most `threads` threads, and at least one.
    pub fn at_most(threads: usize) -> Self {
        Self {
            limit: Some(threads.max(1)),
        }
    }

    /// The number of threads.
    pub fn count(self) -> usize {
        match self.limit {
            Some(1) => 1,
            limit => limit.unwrap_or(usize::MAX).min(
                pool_after_fork()
                    .map_or_else(rayon::current_num_threads, ThreadPool::current_num_threads),
            ),
        }
    }

    /// Runs `work`, which uses rayon by itself, in a way that is safe in a forked process.
    pub fn install<R: Send>(work: impl FnOnce() -> R + Send) -> R {
        match pool_after_fork() {
            Some(pool) => pool.install(work),
            None => work(),
        }
    }

    /// Applies `work` to every item, and returns the results in the items' order.
    pub fn map<T: Send, R: Send>(
        self,
        items: impl IntoIterator<Item = T>,
        work: impl Fn(T) -> R + Sync,
    ) -> Vec<R> {
        self.map_polling(items, &mut || false, |item, _| work(item))
    }

    /// Applies `work` to every item.
    pub fn for_each<T: Send>(self, items: impl IntoIterator<Item = T>, work: impl Fn(T) + Sync) {
        self.map(items, work);
    }

    /// [`Self::map`], where `poll` runs on the calling thread and raises every worker's interrupt.
    pub(crate) fn map_polling<T: Send, R: Send>(
        self,
        items: impl IntoIterator<Item = T>,
        poll: &mut dyn FnMut() -> bool,
        work: impl Fn(T, &mut Interrupt<'_>) -> R + Sync,
    ) -> Vec<R> {
        let items: Vec<T> = items.into_iter().collect();
        let raised = AtomicBool::new(false);
        let mut own_interrupt = Interrupt {
            raised: &raised,
            poll: Some(poll),
        };
        let threads = if items.len() < 2 {
            1
        } else {
            self.count().min(items.len())
        };
        if threads == 1 {
            return items
                .into_iter()
                .map(|item| work(item, &mut own_interrupt))
                .collect();
        }

        let mut results: Vec<Option<R>> = items.iter().map(|_| None).collect();
        let queue = Mutex::new(items.into_iter().zip(&mut results));
        // The caller takes from the front and helpers from the back, so that they seldom fault
        // on the same huge page.
        let drain = |from_front: bool, interrupt: &mut Interrupt<'_>| loop {
            let mut rest = queue.lock().unwrap_or_else(PoisonError::into_inner);
            let Some((item, result)) = (if from_front {
                rest.next()
            } else {
                rest.next_back()
            }) else {
                break;
            };
            drop(rest);
            *result = Some(work(item, interrupt));
        };
        let busy_helpers = AtomicUsize::new(0);
        in_place_scope(|scope| {
            for _ in 1..threads {
                scope.spawn(|_| {
                    let _busy = Busy::enter(&busy_helpers);
                    drain(
                        false,
                        &mut Interrupt {
                            raised: &raised,
                            poll: None,
                        },
                    );
                });
            }
            drain(true, &mut own_interrupt);
            wait_polling(&busy_helpers, &mut own_interrupt);
        });
        drop(queue);
        results.into_iter().flatten().collect()
    }
}

/// `None` in the process that first used threads, and on a pool's own threads.
fn pool_after_fork() -> Option<&'static ThreadPool> {
    static FIRST_PROCESS: AtomicU32 = AtomicU32::new(0);
    // Never dropped: that would signal threads that a further fork has lost.
    static POOL: Mutex<Option<(u32, &'static ThreadPool)>> = Mutex::new(None);
    let process = std::process::id();
    let first = FIRST_PROCESS.compare_exchange(0, process, Ordering::Relaxed, Ordering::Relaxed);
    if first.is_ok() || first == Err(process) || rayon::current_thread_index().is_some() {
        return None;
    }
    let mut pool = POOL.lock().unwrap_or_else(PoisonError::into_inner);
    pool.take_if(|(owner, _)| *owner != process);
    let start = || {
        ThreadPoolBuilder::new()
            .build()
            .expect("threads can be started")
    };
    Some(
        pool.get_or_insert_with(|| (process, Box::leak(Box::new(start()))))
            .1,
    )
}

fn in_place_scope<'scope>(work: impl FnOnce(&Scope<'scope>)) {
    match pool_after_fork() {
        Some(pool) => pool.in_place_scope(work),
        None => rayon::in_place_scope(work),
    }
}

/// Counts a helper as busy until it is dropped, also by a panic.
struct Busy<'a>(&'a AtomicUsize);

impl<'a> Busy<'a> {
    fn enter(count: &'a AtomicUsize) -> Self {
        count.fetch_add(1, Ordering::Relaxed);
        Self(count)
    }
}

impl Drop for Busy<'_> {
    fn drop(&mut self) {
        self.0.fetch_sub(1, Ordering::Relaxed);
    }
}

fn wait_polling(busy_helpers: &AtomicUsize, interrupt: &mut Interrupt<'_>) {
    const SPIN: Duration = Duration::from_millis(2);
    let start = Instant::now();
    while busy_helpers.load(Ordering::Relaxed) > 0 {
        if start.elapsed() < SPIN {
            std::thread::yield_now();
        } else {
            interrupt.is_raised();
            std::thread::sleep(SPIN / 20);
        }
    }
}
