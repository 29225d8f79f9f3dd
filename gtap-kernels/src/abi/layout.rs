//! Where things are in a worker's private memory.

use bytemuck::{Pod, Zeroable};

use super::{LANES, RANGE_WORDS, Settings, block_area, frame, header, worker};
use crate::tuning::{MANY_PATHS_A_LIST, TIER_BYTES_BESIDE_SCRATCH};

/// What the scheduler needs to know of a program's tasks, as compiled for one target.
#[derive(Clone, Copy, Debug, Pod, Zeroable)]
#[repr(C)]
pub struct Shape {
    /// 1 in block mode.
    pub block_mode: u32,
    /// Tasks in a full batch: 32, unless `narrowed` halves it; or 1 in block mode, or in a program of only
    /// walks, warp tasks or steps.
    pub batch: u32,
    pub tasks: u32,
    /// Code paths: one for each queue of each task function.
    pub paths: u32,
    /// Stacks, and as many ready lists. Paths may share them.
    pub lists: u32,
    /// The most children of one `join`; at least 1.
    pub width: u32,
    /// 1 if any task waits for a group or a loop.
    pub ranges: u32,
    /// Words in a link: 2 if a result may land outside its parent's frame.
    pub link_words: u32,
    /// The most words of arguments that any function has.
    pub argument_words: u32,
    /// The words after the link in an entry, summed over all stacks.
    pub all_entry_words: u32,
    /// The largest future that is kept in the pool, in words a thread.
    pub pooled_words: u32,
    /// The pinned blocks for such futures that a worker keeps for its next tasks.
    pub spare_blocks: u32,
    /// Words of a frame that hold the future, or the address of one kept in the pool.
    pub future_words: u32,
    /// Words of the lane stacks of the largest walk; zero if there is no walk.
    pub walk_words: u32,
    /// 1 if any function runs on a whole warp: a warp task, or the helper of a task that awaits `par_` steps.
    pub warps: u32,
    /// 1 if a worker has a `block_area`.
    pub area: u32,
    /// The functions' returns and waits, by which a span is divided.
    pub legs: u32,
    /// 1 if the recorder is compiled in.
    pub profiling: u32,
}

impl Shape {
    pub const fn is_block_mode(&self) -> bool {
        self.block_mode != 0
    }

    pub const fn has_warps(&self) -> bool {
        self.warps != 0
    }

    /// Whether lists have so many paths each that most tasks wait long for a batch.
    pub const fn has_many_paths(&self) -> bool {
        self.batch > 1 && self.paths >= MANY_PATHS_A_LIST * self.lists
    }

    /// Whether some tasks run on all the threads of their worker: a block's, or a warp's.
    pub const fn has_joint_tasks(&self) -> bool {
        self.is_block_mode() || self.has_warps()
    }

    /// The word of a frame that holds the path it resumes on, if there is more than one.
    pub(crate) const fn frame_path(&self) -> u32 {
        frame::LINK + self.link_words
    }

    pub(crate) const fn frame_future(&self) -> u32 {
        self.frame_path() + (self.paths > 1) as u32
    }

    /// Words in a frame. The count is odd, so that frames spread over the memory banks.
    pub const fn frame_words(&self) -> u32 {
        (self.frame_future() + self.future_words) | 1
    }

    /// The most frames that can be ready, plus completions, at once: see `policy`.
    pub(crate) const fn most_ready(&self) -> u32 {
        self.batch * (self.lists + 2)
    }

    /// The smallest private tier that the scheduler can work in.
    pub const fn least_capacity(&self) -> Capacity {
        Capacity { tasks: self.batch * (self.width + 2), frames: 2 * self.batch, ranges: 2 * self.batch * self.ranges }
    }

    /// The layout of a worker that has that tier, and no block scratch or trails.
    pub(crate) const fn least_layout(&self) -> Layout {
        // SAFETY: `Settings` is `Pod`.
        Layout::new(self, &Settings { capacity: self.least_capacity(), ..unsafe { core::mem::zeroed() } })
    }

    /// This shape with half the batch, if it runs tasks on whole warps and its tiers would leave room for few.
    ///
    /// A tier's size follows the batch. So such a program keeps about as many lanes for its other tasks, whose batches
    /// are seldom full anyway, and gets up to twice the warps.
    pub(crate) const fn narrowed(self) -> Self {
        let layout = self.least_layout();
        let is_large = 4 * (layout.lane_stacks - layout.completions) > TIER_BYTES_BESIDE_SCRATCH;
        if self.has_warps() && self.batch == LANES && is_large { Self { batch: LANES / 2, ..self } } else { self }
    }
}

/// The size of a private tier.
#[derive(Clone, Copy, Debug, Pod, Zeroable)]
#[repr(C)]
pub struct Capacity {
    /// Unstarted tasks, on each stack.
    pub tasks: u32,
    pub frames: u32,
    pub ranges: u32,
}

/// Word offsets of the parts of a worker's memory, and its size. All before `completions` starts as zero.
#[derive(Clone, Copy)]
pub struct Layout {
    /// Words before the first worker of a block.
    pub header_words: u32,
    pub(crate) lengths: u32,
    pub(crate) completions: u32,
    pub(crate) spares: u32,
    pub(crate) tasks: u32,
    pub(crate) frames: u32,
    pub(crate) free: u32,
    pub(crate) ready: u32,
    pub(crate) ready_capacity: u32,
    pub(crate) ranges: u32,
    pub(crate) lane_stacks: u32,
    /// The [`block_area`] of a block-mode worker, or of a warp that runs tasks as a whole.
    pub(crate) area: u32,
    pub worker_words: u32,
}

impl Layout {
    #[inline(always)]
    pub const fn new(shape: &Shape, settings: &Settings) -> Self {
        let Capacity { tasks: task_capacity, frames: frame_capacity, ranges: range_capacity } = settings.capacity;
        let ready_capacity =
            if shape.lists > 1 && frame_capacity < shape.most_ready() { frame_capacity } else { shape.most_ready() };
        let lengths = worker::WORDS;
        let completions = lengths + 2 * shape.lists;
        let spares = completions + shape.most_ready();
        let ready = spares + shape.spare_blocks;
        let tasks = ready + shape.lists * ready_capacity;
        let frames = tasks + task_capacity * (shape.lists * shape.link_words + shape.all_entry_words);
        let free = frames + frame_capacity * shape.frame_words();
        let ranges = free + frame_capacity;
        let lane_stacks = (ranges + range_capacity * RANGE_WORDS).next_multiple_of(4);
        let (before_area, area_words) = if shape.area != 0 {
            (shape.walk_words.next_multiple_of(4), block_area::words(shape, settings))
        } else {
            (0, shape.walk_words)
        };
        #[cfg(feature = "profiling")]
        let area_words = area_words.next_multiple_of(4) + settings.span_words();
        let area = lane_stacks + before_area;
        Self {
            header_words: (header::TABLE + shape.tasks * header::ROW_WORDS).next_multiple_of(4),
            lengths,
            completions,
            spares,
            tasks,
            frames,
            free,
            ready,
            ready_capacity,
            ranges,
            lane_stacks,
            area,
            worker_words: (area + area_words).next_multiple_of(4),
        }
    }
}
