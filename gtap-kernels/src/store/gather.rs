//! Picking a batch out of a list that several paths share.

use super::link::Entries;
use crate::abi::LANES;
use crate::sys::{self, Address, Lane, Local, Mask, PerLane, Word};
use crate::tuning::GATHERED_ROWS;

/// Gives the path of the newest entry, and how many entries on it, up to `most`, are then the newest of all.
///
/// Those near the top move above the others, and both sorts keep their order. So the tree is still walked depth first.
///
/// # Safety
/// `most` is from 1 to 32, and there are that many entries. Nothing else refers to an entry by its index.
#[inline(always)]
pub(super) unsafe fn gather(entries: Entries, most: u32, path_at: impl Fn(Local) -> u32) -> (u32, u32) {
    let at = |depth: u32| entries.address(entries.len() - 1 - depth);
    let depth = |row: usize, lane: Lane| row as u32 * LANES + lane.index();
    let exists = |row, lane| depth(row, lane) < entries.len();
    let path = path_at(at(0));
    let alike = |row| sys::ballot(|lane| exists(row, lane) && path_at(at(depth(row, lane))) == path);
    let top = if most == 1 { 1 } else { alike(0) };
    if top.trailing_ones() >= most {
        return (path, most);
    }

    let mut rows: [Mask; GATHERED_ROWS] = [top; GATHERED_ROWS];
    sys::unrolled(
        GATHERED_ROWS - 1,
        #[inline(always)]
        |row| rows[row + 1] = alike(row + 1),
    );
    let before = |row: usize| rows[..row].iter().map(|mask| mask.count_ones()).sum::<u32>();
    let found = before(GATHERED_ROWS);
    let targets: PerLane<[u32; GATHERED_ROWS]> = PerLane::new(|lane| {
        core::array::from_fn(|row| {
            let above = before(row) + lane.rank(rows[row]);
            if lane.is_in(rows[row]) { above } else { found + depth(row, lane) - above }
        })
    });
    for word in 0..entries.stride() {
        sys::rolled();
        let values: PerLane<[Word; GATHERED_ROWS]> = PerLane::new(|lane| {
            core::array::from_fn(|row| {
                // SAFETY: the entry exists, and has that word.
                if exists(row, lane) { unsafe { at(depth(row, lane)).at(word).read() } } else { Word::uninit() }
            })
        });
        sys::sync();
        sys::each(|lane| {
            for row in (0..GATHERED_ROWS).filter(|&row| exists(row, lane)) {
                // SAFETY: the targets are the depths of the entries that were read, each once.
                unsafe { at(targets[lane][row]).at(word).write(values[lane][row]) };
            }
        });
    }
    sys::sync();
    (path, found.min(most))
}
