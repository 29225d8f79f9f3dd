//! The memory that the threads of a block task or a warp task share, and the barrier at which they must agree.

use core::marker::PhantomData;
use core::panic::Location;

use super::function::Mode;
use crate::abi::block_area::{self, TURNS};
use crate::abi::{LANES, Settings, Shape, Status, WARP_SCRATCH_WORDS, header};
use crate::run::{fault, setting};
use crate::sys::{self, Address, Local, Number};

/// Where a thread is when it comes to a barrier.
#[derive(Clone, Copy)]
pub enum Site {
    /// The end of its segment: the number of its wait, below 2³¹, or zero if it has finished.
    End(u32),
    Barrier(&'static Location<'static>),
}

/// The [`block_area`] of a worker in mode `M`, and the threads that share it: a block's, or else a warp's.
pub struct Area<M>(PhantomData<M>);

impl<M> Clone for Area<M> {
    fn clone(&self) -> Self {
        *self
    }
}

impl<M> Copy for Area<M> {}

impl<M: Mode> Area<M> {
    /// # Safety
    /// The caller is a thread of such a worker, whose area has been cleared.
    #[inline(always)]
    pub unsafe fn current() -> Self {
        Self(PhantomData)
    }

    /// Zeroes the area that starts at `start`, so that nothing ever reads an uninitialised word.
    ///
    /// # Safety
    /// The layout of `shape` and `settings` puts it there, and no thread uses it yet.
    #[inline(always)]
    pub unsafe fn clear(start: Local, shape: &Shape, settings: &Settings) {
        // SAFETY: the layout gave the area this many words.
        sys::spread(block_area::words(shape, settings), |word| unsafe { Number::new(start.at(word)) }.set(0));
    }

    /// The caller's number among the threads.
    #[inline(always)]
    pub fn thread(self) -> u32 {
        if M::IS_BLOCK { sys::block::thread() } else { sys::block::thread() % LANES }
    }

    #[inline(always)]
    pub fn threads(self) -> u32 {
        if M::IS_BLOCK { sys::block::threads() } else { LANES }
    }

    /// A barrier that orders the threads' memory accesses. False if one of them has faulted.
    #[inline(always)]
    pub fn arrive(self) -> bool {
        if M::IS_BLOCK { sys::block::arrive() } else { sys::block::arrive_in_warp() }
    }

    #[inline(always)]
    fn start(self) -> Local {
        let before = if M::IS_BLOCK { 0 } else { sys::warp_in_block() * sys::header().get(header::WORKER_WORDS) };
        Local::origin().at(sys::header().get(header::BLOCK_AREA) + before)
    }

    /// This thread's word: which site the next barrier uses, in bit 0, and the marks of the branches that it is in.
    #[inline(always)]
    fn own_word(self) -> Number {
        // SAFETY: the area has one such word for each thread.
        unsafe { Number::new(self.start().at(TURNS + self.thread())) }
    }

    #[inline(always)]
    pub fn toggle_mark(self, mark: u32) {
        self.own_word().set(self.own_word().get() ^ mark & !1);
    }

    /// A barrier at which every thread must name the same `site`; any that does not ends the run.
    ///
    /// Thread 0 says where it is. Barriers use two words in turn, so that it cannot overwrite one before
    /// the slowest thread has read it.
    #[inline(always)]
    pub fn agree(self, site: Site) {
        let (start, own) = (self.start(), self.own_word());
        let word = own.get();
        own.set(word ^ 1);
        // SAFETY: the area starts with the two sites.
        let (agreed, marks) = (unsafe { Number::new(start.at(word & 1)) }, word & !1);
        let (site, location) = match site {
            Site::End(number) => (number, None),
            Site::Barrier(at) => {
                (1 << 31 | marks ^ (at.file().len() as u32) << 24 ^ at.line() << 10 ^ at.column(), Some(at))
            }
        };
        if self.thread() == 0 {
            agreed.set(site);
        }
        if !self.arrive() | (agreed.get() != site) {
            fault::claim(Status::Disagreement, location, 0, 0);
            sys::abandon();
        }
    }

    /// Where the threads' cells start.
    #[inline(always)]
    pub fn cells(self) -> Local {
        self.start().at(TURNS + self.threads())
    }

    /// Where the scratch starts, and its length in words.
    #[inline(always)]
    pub fn scratch(self) -> (Local, u32) {
        let start = self.start().at(block_area::scratch_at(self.threads()));
        (start, if M::IS_BLOCK { setting!(block_scratch_words) } else { WARP_SCRATCH_WORDS })
    }

    /// Where the mailbox starts.
    #[inline(always)]
    pub fn mailbox(self) -> Local {
        let (scratch, words) = self.scratch();
        scratch.at(words)
    }
}
