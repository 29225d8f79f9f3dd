//! A bounded part of a list.

use std::fmt;

use serde::Serialize;

#[derive(Clone, Copy, Debug)]
pub(crate) struct Paging {
    pub offset: usize,
    pub limit: usize,
}

#[derive(Clone, Debug, Serialize)]
pub(crate) struct Page<T> {
    pub total: usize,
    pub offset: usize,
    pub items: Vec<T>,
}

impl Paging {
    pub const ALL: Self = Self { offset: 0, limit: usize::MAX };

    pub fn of<T>(self, items: Vec<T>) -> Page<T> {
        let total = items.len();
        Page { total, offset: self.offset, items: items.into_iter().skip(self.offset).take(self.limit).collect() }
    }
}

impl<T> Page<T> {
    /// Says what was left out, if anything was.
    pub fn footer(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let (shown, total, offset) = (self.items.len(), self.total, self.offset);
        if shown == total {
            return Ok(());
        }
        writeln!(f, "({shown} of {total} shown, from offset {offset}; --offset and --limit show others)")
    }
}
