//! mimalloc, held to the memory limit, with a clear error where it would otherwise abort.
//!
//! Each stage fits its work to the limit by an estimate. This is the last guard: for what no estimate covers, and for
//! a damaged Parquet file, which can make a library ask for any amount at once.

use mimalloc::MiMalloc;
use std::alloc::{GlobalAlloc, Layout};
use std::cell::OnceCell;
use std::io::Write;
use std::sync::atomic::{AtomicUsize, Ordering};

/// Smaller blocks are too many to count cheaply, and come to little.
const COUNTED_FROM: usize = 1 << 14;
/// Reading any table takes buffers of about this size, so a lower limit is left to the estimates.
const LOWEST_LIMIT: usize = 1 << 26;

/// The program itself, and each thread's stack and small blocks.
const UNCOUNTED: usize = 20 << 20;
const UNCOUNTED_PER_THREAD: usize = 3 << 19;

static LIMIT: AtomicUsize = AtomicUsize::new(usize::MAX);
static IN_USE: AtomicUsize = AtomicUsize::new(0);
/// What mimalloc may still hold of the blocks that were freed. It keeps them for a while, to hand them out again.
static FREED: AtomicUsize = AtomicUsize::new(0);

unsafe extern "C" {
    /// With `force`, gives freed memory back to the system at once.
    safe fn mi_collect(force: bool);
    #[cfg(target_os = "linux")]
    fn prctl(option: std::ffi::c_int, ...) -> std::ffi::c_int;
}

/// Each of mimalloc's pages would take up 2 MB, which comes to tens of megabytes that no count sees.
#[cfg(target_os = "linux")]
fn refuse_huge_pages() {
    const PR_SET_THP_DISABLE: std::ffi::c_int = 41;
    // SAFETY: this option takes four numbers, and only sets a flag of the process.
    unsafe { prctl(PR_SET_THP_DISABLE, 1usize, 0usize, 0usize, 0usize) };
}

pub fn limit(bytes: u64) {
    #[cfg(target_os = "linux")]
    if bytes < 1 << 30 {
        refuse_huge_pages();
    }
    let uncounted = UNCOUNTED + UNCOUNTED_PER_THREAD * rayon::current_num_threads();
    LIMIT.store(
        usize::try_from(bytes).unwrap_or(usize::MAX).saturating_sub(uncounted).max(LOWEST_LIMIT),
        Ordering::Relaxed,
    );
}

/// Saves a process that is not fsel's to end. A thread that cannot have its memory reports that, and sleeps for good,
/// since an allocator may not unwind.
pub struct Rescue {
    pub largest_block: u64,
    pub report: Box<dyn Fn()>,
}

thread_local! {
    pub static RESCUE: OnceCell<Rescue> = const { OnceCell::new() };
}

#[cold]
fn is_barred(size: usize) -> bool {
    RESCUE.try_with(|rescue| rescue.get().is_some_and(|rescue| size as u64 > rescue.largest_block)) == Ok(true)
}

#[cold]
fn give_up() -> ! {
    if let Ok(Some(())) = RESCUE.try_with(|rescue| rescue.get().map(|rescue| (rescue.report)())) {
        loop {
            std::thread::park();
        }
    }
    let message =
        b"fsel: error: out of memory; raise --max-memory, or give fewer --threads, unless the file is damaged\n";
    let _ = std::io::stderr().write_all(message);
    signal_hook::low_level::exit(1)
}

pub struct Allocator;

#[inline]
fn checked(size: usize, allocate: impl FnOnce() -> *mut u8) -> *mut u8 {
    let fits = size < COUNTED_FROM
        || IN_USE.fetch_add(size, Ordering::Relaxed).saturating_add(size) <= LIMIT.load(Ordering::Relaxed);
    let is_allowed = fits && (size < LOWEST_LIMIT || !is_barred(size));
    let pointer = if is_allowed { allocate() } else { std::ptr::null_mut() };
    if pointer.is_null() {
        give_up();
    }
    pointer
}

#[inline]
fn release(size: usize) {
    if size >= COUNTED_FROM {
        IN_USE.fetch_sub(size, Ordering::Relaxed);
        FREED.fetch_add(size, Ordering::Relaxed);
    }
}

/// Gives freed blocks back before they, with one more of `size`, could carry the process past the limit.
#[inline]
fn make_room(size: usize) {
    /// Each call makes the system clear the pages again, so it must be worth this share of the limit.
    const LEAST_SHARE: usize = 32;
    if size >= COUNTED_FROM {
        let (freed, limit) = (FREED.load(Ordering::Relaxed), LIMIT.load(Ordering::Relaxed));
        if freed > limit / LEAST_SHARE
            && IN_USE.load(Ordering::Relaxed).saturating_add(size) > limit.saturating_sub(freed)
        {
            FREED.store(0, Ordering::Relaxed);
            mi_collect(true);
        }
    }
}

// SAFETY: every call goes to mimalloc unchanged, or never returns.
unsafe impl GlobalAlloc for Allocator {
    #[inline]
    unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
        make_room(layout.size());
        // SAFETY: the caller's terms are mimalloc's.
        checked(layout.size(), || unsafe { MiMalloc.alloc(layout) })
    }

    #[inline]
    unsafe fn alloc_zeroed(&self, layout: Layout) -> *mut u8 {
        make_room(layout.size());
        // SAFETY: as above.
        checked(layout.size(), || unsafe { MiMalloc.alloc_zeroed(layout) })
    }

    #[inline]
    unsafe fn realloc(&self, pointer: *mut u8, layout: Layout, size: usize) -> *mut u8 {
        release(layout.size());
        make_room(size);
        // SAFETY: as above.
        checked(size, || unsafe { MiMalloc.realloc(pointer, layout, size) })
    }

    #[inline]
    unsafe fn dealloc(&self, pointer: *mut u8, layout: Layout) {
        release(layout.size());
        // SAFETY: as above.
        unsafe { MiMalloc.dealloc(pointer, layout) }
    }
}
