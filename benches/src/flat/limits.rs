//! The work of N-Queens and of Unbalanced Tree Search with no tree to schedule: the limit for any runtime.

use nqueens::Board;

use super::ptx;
use crate::shapes::hash_chain;

/// Adds up the solutions of `count` boards, with the example's own serial search on a thread for each.
#[unsafe(no_mangle)]
unsafe extern "ptx-kernel" fn flat_nqueens(boards: *const Board, count: u32, total: *mut u32) {
    let index = ptx::thread_in_grid();
    if index < count {
        // SAFETY: there are `count` boards.
        unsafe { ptx::add(total, nqueens::serial(*boards.add(index as usize)) as u32) };
    }
}

/// Does `each` hashes on every thread, and one more on the first `extra`.
#[unsafe(no_mangle)]
unsafe extern "ptx-kernel" fn flat_hashes(each: u32, extra: u32, fingerprints: *mut u32) {
    let thread = ptx::thread_in_grid();
    // SAFETY: there is a fingerprint for every thread.
    unsafe { *fingerprints.add(thread as usize) = hash_chain(thread, each + u32::from(thread < extra)) };
}
