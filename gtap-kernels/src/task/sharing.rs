//! Which paths share a stack and a ready list.
//!
//! Each list needs room for a whole batch's children, so a list for every path would leave a program of many functions
//! few warps. A shared list holds tasks of several paths in one order, and a batch is picked out of its top.

use crate::tuning::{LARGE_ARGUMENT_WORDS, LISTS_IN_REGISTERS, PATHS_NEVER_SHARED, SMALL_LISTS};

/// The most paths in a program, which a profile's interval and a range have room to name.
pub const MAX_PATHS: usize = 128;

/// What a task takes of its worker.
#[derive(Clone, Copy)]
pub enum Kind {
    Lane,
    /// All the threads of a warp or a block.
    Joint,
    Walk,
}

/// A program's paths: each one's kind, and the words of its arguments.
pub struct Paths {
    all: [(Kind, u32); MAX_PATHS],
    len: usize,
}

impl Paths {
    pub const NONE: Self = Self { all: [(Kind::Lane, 0); MAX_PATHS], len: 0 };

    /// These, and then `count` more.
    pub const fn then(mut self, count: u32, kind: Kind, words: u32) -> Self {
        let end = self.len + count as usize;
        assert!(end <= MAX_PATHS, "a program may have at most 128 queues over all its tasks: split it in two");
        while self.len < end {
            self.all[self.len] = (kind, words);
            self.len += 1;
        }
        self
    }

    pub const fn then_all(mut self, later: &Self) -> Self {
        let mut path = 0;
        while path < later.len {
            self = self.then(1, later.all[path].0, later.all[path].1);
            path += 1;
        }
        self
    }

    pub const fn count(&self) -> u32 {
        self.len as u32
    }

    /// The paths that may share lists with `path` have the same class. Walks have none.
    const fn class(&self, path: usize, batch: u32) -> Option<usize> {
        let [large, huge] = LARGE_ARGUMENT_WORDS;
        match self.all[path] {
            _ if self.len <= if batch == 1 { LISTS_IN_REGISTERS } else { PATHS_NEVER_SHARED } => None,
            (Kind::Walk, _) => None,
            (Kind::Joint, _) => Some(JOINT),
            (Kind::Lane, words) => Some(SMALL + (words > large) as usize + (words > huge) as usize),
        }
    }

    /// The lists that the paths of small arguments take in turn.
    const fn small_lists(&self, batch: u32) -> usize {
        let ([own, shared], mut count, mut path) = (SMALL_LISTS, 0, 0);
        while path < self.len {
            count += matches!(self.class(path, batch), Some(SMALL)) as usize;
            path += 1;
        }
        if count <= own { own } else { shared }
    }
}

const JOINT: usize = 0;
/// The first of three classes of lanes' tasks, by the size of their arguments.
const SMALL: usize = 1;

/// A number below 128 for each path or list, as a mask for each bit. Looking one up reads no memory.
#[derive(Clone, Copy)]
pub struct Table {
    bits: [u128; 7],
}

impl Table {
    const ZEROS: Self = Self { bits: [0; 7] };

    const fn set(&mut self, index: usize, number: usize) {
        let mut bit = 0;
        while bit < self.bits.len() {
            self.bits[bit] |= ((number >> bit & 1) as u128) << index;
            bit += 1;
        }
    }

    /// The number at `index`, which is below `len`, if all are below `limit`.
    #[inline(always)]
    fn get(&self, index: u32, len: u32, limit: u32) -> u32 {
        let (mut number, mut bit) = (0, 0);
        while 1 << bit < limit {
            number |= u32::from(has(self.bits[bit], index, len)) << bit;
            bit += 1;
        }
        number
    }
}

/// Whether `mask` has bit `index`, which is below `len`.
#[inline(always)]
fn has(mask: u128, index: u32, len: u32) -> bool {
    (if len <= 32 { mask as u32 >> (index % 32) } else { (mask >> (index % 128)) as u32 }) & 1 != 0
}

/// A program's lists. They are numbered in the order of their first paths, so if none is shared, as the paths are.
pub struct Lists {
    paths: u32,
    count: u32,
    of_path: Table,
    first_path: Table,
    /// A bit for each list.
    shared: u128,
    walks: u128,
    joint: u128,
    /// For each list: the words of a stack's entry after its link, and their sum over the lists before it.
    entries: [(u32, u32); MAX_PATHS],
}

impl Lists {
    pub const fn new(paths: &Paths, batch: u32) -> Self {
        let (zeros, entries) = (Table::ZEROS, [(0, 0); MAX_PATHS]);
        let mut lists = Self {
            paths: paths.len as u32,
            count: 0,
            of_path: zeros,
            first_path: zeros,
            shared: 0,
            walks: 0,
            joint: 0,
            entries,
        };
        let (small_lists, mut taken) = (paths.small_lists(batch), [[None; SMALL_LISTS[0]]; SMALL + 3]);
        let (mut path, mut small_paths) = (0, 0);
        while path < paths.len {
            let mut own = None;
            let place = match paths.class(path, batch) {
                None => &mut own,
                Some(SMALL) => {
                    small_paths += 1;
                    &mut taken[SMALL][small_paths % small_lists]
                }
                Some(class) => &mut taken[class][0],
            };
            *place = Some(lists.add(path, paths.all[path], *place));
            path += 1;
        }
        let (mut list, mut before) = (0, 0);
        while list < lists.count as usize {
            let words = lists.entries[list].0 + (lists.shared >> list & 1) as u32;
            lists.entries[list] = (words, before);
            (list, before) = (list + 1, before + words);
        }
        lists
    }

    /// Puts `path` on `list`, or else on a new one, and gives that.
    const fn add(&mut self, path: usize, (kind, words): (Kind, u32), list: Option<usize>) -> usize {
        let list = if let Some(list) = list {
            self.shared |= 1 << list;
            list
        } else {
            let list = self.count as usize;
            self.count += 1;
            self.first_path.set(list, path);
            self.walks |= (matches!(kind, Kind::Walk) as u128) << list;
            self.joint |= (matches!(kind, Kind::Joint) as u128) << list;
            list
        };
        self.of_path.set(path, list);
        if words > self.entries[list].0 {
            self.entries[list].0 = words;
        }
        list
    }

    pub const fn count(&self) -> u32 {
        self.count
    }

    /// The words after the link in an entry, summed over all stacks.
    pub const fn all_entry_words(&self) -> u32 {
        let (words, before) = self.entries[self.count as usize - 1];
        words + before
    }

    #[inline(always)]
    pub fn any_shared(&self) -> bool {
        self.count < self.paths
    }

    #[gtap_macros::inlined]
    pub fn of(&self, path: u32) -> u32 {
        match () {
            _ if self.count == 1 => 0,
            _ if self.any_shared() => self.of_path.get(path, self.paths, self.count),
            _ => path,
        }
    }

    /// The only path of a list that is not shared.
    #[inline(always)]
    pub fn first_path(&self, list: u32) -> u32 {
        if self.any_shared() { self.first_path.get(list, self.count, self.paths) } else { list }
    }

    /// Whether it has several paths. Each entry of its stack then ends with its own.
    #[inline(always)]
    pub fn is_shared(&self, list: u32) -> bool {
        has(self.shared, list, self.count)
    }

    #[inline(always)]
    pub fn is_walk(&self, list: u32) -> bool {
        has(self.walks, list, self.count)
    }

    /// Whether its tasks each take a whole warp or block.
    #[inline(always)]
    pub fn is_joint(&self, list: u32) -> bool {
        has(self.joint, list, self.count)
    }

    /// The words after the link in an entry of its stack, and their sum over the stacks before it.
    #[inline(always)]
    pub fn entry(&self, list: u32) -> (u32, u32) {
        // Constant indices keep the table out of memory.
        let (mut found, mut other) = (self.entries[0], 1);
        while other < self.count {
            found = if other == list { self.entries[other as usize] } else { found };
            other += 1;
        }
        found
    }

    /// The words that a stack has for the arguments of a task on `path`.
    #[inline(always)]
    pub fn argument_words(&self, path: u32) -> u32 {
        self.entry(self.of(path)).0 - u32::from(self.is_shared(self.of(path)))
    }
}

#[cfg(test)]
mod tests {
    use std::vec::Vec;

    use super::*;

    fn lists_of(paths: &[(Kind, u32)]) -> Lists {
        Lists::new(&paths.iter().fold(Paths::NONE, |all, &(kind, words)| all.then(1, kind, words)), 32)
    }

    #[test]
    fn only_paths_of_one_kind_and_like_size_share() {
        let (lane, joint, walk) = (Kind::Lane, Kind::Joint, Kind::Walk);
        let paths = [(lane, 40), (lane, 9), (joint, 1), (walk, 3), (lane, 12), (joint, 5), (lane, 2), (walk, 3)];
        let lists = lists_of(&paths);
        assert_eq!(Vec::from_iter((0..8).map(|path| lists.of(path))), [0, 1, 2, 3, 1, 2, 4, 5]);
        assert_eq!(Vec::from_iter((0..6).map(|list| lists.entry(list).0)), [40, 13, 6, 3, 2, 3]);
        assert_eq!((lists.entry(5).1, lists.all_entry_words()), (64, 67));
        assert!(lists.is_walk(5) && lists.first_path(5) == 7 && lists.is_joint(2) && !lists.is_joint(1));
    }

    #[test]
    fn a_few_paths_keep_their_own_lists_and_many_take_a_few_in_turn() {
        assert!(!lists_of(&[(Kind::Lane, 14); 2]).any_shared() && !lists_of(&[(Kind::Lane, 4); 4]).any_shared());
        let lists = lists_of(&[(Kind::Lane, 1); MAX_PATHS]);
        assert!((0..128).all(|path| lists.of(path) == path % lists.count() && lists.argument_words(path) == 1));
        assert_eq!(lists.count() as usize, SMALL_LISTS[1]);
    }
}
