//! What follows from some task functions, worked out at compile time.

use core::marker::PhantomData;

use super::function::{Function, Mode, entry_words, is_joint};
use super::program::Tasks;
use super::sharing::{Kind, MAX_PATHS, Paths};
use super::storage::{Storage, spare_blocks};
use super::value::words_of;
use crate::abi::{LANES, Shape};

/// What needs none of their futures.
pub struct Summary {
    functions: usize,
    /// Hashes of the functions' module paths, which can be compared at compile time as types cannot.
    names: [u64; MAX_PATHS],
    paths: Paths,
    /// Whether any of them runs on a lane; may have several children other than tiles; and is a helper.
    has_lanes: bool,
    fans_out: bool,
    has_helper: bool,
}

const fn hash(name: &str) -> u64 {
    let (mut hash, mut index) = (0xcbf2_9ce4_8422_2325_u64, 0);
    while index < name.len() {
        hash = (hash ^ name.as_bytes()[index] as u64).wrapping_mul(0x100_0000_01b3);
        index += 1;
    }
    hash
}

impl Summary {
    pub const NONE: Self = Self {
        functions: 0,
        names: [0; MAX_PATHS],
        paths: Paths::NONE,
        has_lanes: false,
        fans_out: false,
        has_helper: false,
    };

    pub const fn of<T: Function>() -> Self {
        let kind = match () {
            _ if T::WALK_WORDS > 0 => Kind::Walk,
            _ if is_joint::<T>() => Kind::Joint,
            _ => Kind::Lane,
        };
        Self {
            functions: 1,
            names: [hash(T::PATH); MAX_PATHS],
            paths: Paths::NONE.then(T::QUEUES, kind, entry_words::<T>()),
            has_lanes: matches!(kind, Kind::Lane),
            fans_out: T::FANS_OUT,
            has_helper: T::HELPS,
        }
    }

    /// That of these functions, and then of `later`'s.
    pub const fn then(mut self, later: &Self) -> Self {
        let (paths, mut index) = (self.paths.then_all(&later.paths), 0);
        while index < later.functions {
            self.names[self.functions + index] = later.names[index];
            index += 1;
        }
        Self {
            functions: self.functions + later.functions,
            names: self.names,
            paths,
            has_lanes: self.has_lanes || later.has_lanes,
            fans_out: self.fans_out || later.fans_out,
            has_helper: self.has_helper || later.has_helper,
        }
    }

    pub const fn functions(&self) -> u32 {
        self.functions as u32
    }

    pub const fn paths(&self) -> &Paths {
        &self.paths
    }

    pub const fn has_function(&self, module_path: &str) -> bool {
        let (hash, mut index) = (hash(module_path), 0);
        while index < self.functions && self.names[index] != hash {
            index += 1;
        }
        index < self.functions
    }

    /// A program whose only parallelism is that of its steps has no lanes' tasks to batch. Its tier is then tiny.
    pub const fn batch(&self) -> u32 {
        if self.has_lanes && (self.fans_out || !self.has_helper) { LANES } else { 1 }
    }
}

/// Has the parts of a shape that are the most, or the sum, of some functions' own.
pub trait Measured {
    const SHAPE: Shape;
}

/// The function `T` compiled for `P`.
pub struct Compiled<P, T>(PhantomData<(P, T)>);

impl Measured for () {
    // SAFETY: `Shape` is `Pod`.
    const SHAPE: Shape = Shape { width: 1, link_words: 1, ..unsafe { core::mem::zeroed() } };
}

impl<P: Tasks, T: Function> Measured for Compiled<P, T> {
    const SHAPE: Shape = {
        words_of::<T::Output>();
        let storage = Storage::of::<P, T>();
        let pooled_words = if let Storage::Pool { stride, .. } = storage { stride } else { 0 };
        Shape {
            width: T::WAITS.width,
            ranges: T::WAITS.ranges as u32,
            link_words: 1 + (T::WAITS.ranges || matches!(storage, Storage::Pool { .. })) as u32,
            argument_words: entry_words::<T>(),
            pooled_words,
            future_words: storage.frame_words(),
            walk_words: T::WALK_WORDS,
            warps: T::BY_WARP as u32,
            area: (is_joint::<T>() && (!T::HELPS || T::STAGES)) as u32,
            legs: T::WAITS.legs(),
            ..<()>::SHAPE
        }
    };
}

impl<A: Measured, B: Measured> Measured for (A, B) {
    const SHAPE: Shape = {
        macro_rules! most {
            ($($field:ident)*) => {
                Shape {
                    $($field: if A::SHAPE.$field > B::SHAPE.$field { A::SHAPE.$field } else { B::SHAPE.$field },)*
                    legs: A::SHAPE.legs + B::SHAPE.legs,
                    ..A::SHAPE
                }
            };
        }
        most!(width ranges link_words argument_words pooled_words future_words walk_words warps area)
    };
}

/// The whole shape of `P`, from its functions' summary and what was `measured` of them.
pub const fn shape<P: Tasks>(summary: &Summary, measured: Shape) -> Shape {
    Shape {
        block_mode: P::Mode::IS_BLOCK as u32,
        batch: summary.batch(),
        tasks: summary.functions(),
        paths: summary.paths.count(),
        lists: P::LISTS.count(),
        all_entry_words: P::LISTS.all_entry_words(),
        spare_blocks: spare_blocks(summary.batch(), measured.pooled_words),
        area: measured.area | P::Mode::IS_BLOCK as u32,
        profiling: cfg!(feature = "profiling") as u32,
        ..measured
    }
    .narrowed()
}
