//! A board whose first rows have queens, as three bit masks.

use gtap_kernels::Data;

/// The squares of the next row that the queens so far attack, a bit for each column.
#[derive(Clone, Copy, Debug, Data)]
pub struct Board {
    /// Along columns. The bits past the board's edge are set too.
    pub(crate) columns: u32,
    /// Along the diagonals that move up a bit with each row.
    pub(crate) rising: u32,
    /// Along those that move down.
    pub(crate) falling: u32,
}

impl Board {
    /// The largest board.
    pub const MOST: u32 = 20;

    /// An empty board with `size` rows and columns, unless that is more than [`MOST`](Self::MOST).
    pub fn empty(size: u32) -> Option<Self> {
        (size <= Self::MOST).then(|| Self { columns: u32::MAX << size, rising: 0, falling: 0 })
    }

    /// Whether every row has its queen.
    pub fn is_full(self) -> bool {
        self.columns == u32::MAX
    }

    /// The squares of the next row that no queen attacks.
    pub(crate) fn safe(self) -> u32 {
        !(self.columns | self.rising | self.falling)
    }

    /// The boards that have one more queen, in the next row.
    pub fn placements(self) -> impl Iterator<Item = Self> {
        let mut safe = self.safe();
        core::iter::from_fn(move || {
            let queen = safe & safe.wrapping_neg();
            safe ^= queen;
            (queen != 0).then_some(Self {
                columns: self.columns | queen,
                rising: (self.rising | queen) << 1,
                falling: (self.falling | queen) >> 1,
            })
        })
    }
}
