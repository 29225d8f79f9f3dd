//! Every constant that was chosen for speed, with its reason. The scheduler is right with other values.
//!
//! A *tick* is a step of [`sys::ticks`](crate::sys::ticks): a multiprocessor's cycle, or a nanosecond on the CPU.

// When a worker attends to others.

/// Ticks between a busy worker's checks of the demand. Each is a trip to global memory, and delays a
/// batch; longer periods leave workers idle for longer at a run's start and end.
pub const CHECK_PERIOD: u32 = 32_000;
/// A batch that overruns the period by this many ticks is *long*: a handover is cheap beside it.
pub const LONG_BATCH: u32 = 250_000;
/// Ticks between the checks that a quick one cannot replace. They also look for a cancel and bring
/// the profile up to date, so this bounds the delay of both at about a millisecond.
pub const FULL_CHECK_PERIOD: u32 = 1 << 21;
/// Ticks between one worker's full checks and the next worker's, so that they do not all come at once.
pub const FULL_CHECK_STAGGER: u32 = 1 << 11;
/// How often some worker reads the host's cancel flag, which takes microseconds from a GPU.
pub const HOST_CHECK_NS: u64 = 1 << 18;
/// An idle worker's polls of its slot between two looks for a timeout or a cancel, which read the clock.
pub const POLLS_A_HOST_CHECK: u32 = 32;

// Giving work.

/// A worker gives once its work's age in ticks, times the share of workers that are idle, passes this:
/// about what a handover costs.
pub const GIVING_THRESHOLD: f32 = 2_000.0;
/// The age at which new work starts, so that it is shared at once if more than one worker in 32 is idle.
pub const NEW_WORK_AGE: f32 = 32.0 * GIVING_THRESHOLD;
/// While fewer than one worker in this many is busy, reaching more workers matters more than full
/// batches, and a batch is given away in several packets.
pub const RAMP_UP_SHARE: u32 = 32;
/// The tasks in each such packet: one alone is too often a leaf.
pub const RAMP_UP_TASKS: u32 = 4;
/// A worker cannot give during a batch. Before long ones it leaves a packet waiting for one worker in
/// this many, for those that fall idle meanwhile.
pub const WORKERS_A_WAITING_PACKET: u32 = 8;
/// A range of up to this many batches is cut only if it is its worker's last: others are cheaper to give whole.
pub const SHORT_RANGE_BATCHES: u32 = 3;
/// How often a giver tries to reserve more than 32 tickets while the queue keeps changing.
pub const WIDE_GIFT_TRIES: u32 = 4;

// Memory accesses that a lane issues together, so that their latencies overlap. Each takes a register.

/// Slots of the exchange, in a gift to more than 32 workers.
pub const SLOTS_AT_ONCE: u32 = 16;
/// Words of a packet.
pub const PACKET_WORDS_AT_ONCE: u32 = 4;
/// Links that are redirected after frames were published.
pub const LINKS_AT_ONCE: u32 = 4;
/// Heads of free lists. It is a power of two.
pub const FREE_LISTS_AT_ONCE: u32 = 4;
/// The largest results, in bytes, that a fold reads four at a time.
pub const SMALL_RESULT_BYTES: usize = 16;

// The private tier.

/// Programs with no more lists than this keep their lengths in registers, which is quicker
/// until they crowd out task code's.
pub const LISTS_IN_REGISTERS: usize = 6;
/// With no more lists than this, a vote on each is quicker than finding those that lanes name.
pub const LISTS_TRIED_IN_TURN: u32 = 3;
/// With no more paths than this, each has lists of its own, whatever their size.
pub const PATHS_NEVER_SHARED: usize = 2;
/// Paths with more words of arguments than the first of these all share one stack, and those with more than the second
/// another. A stack's entries are as large as its largest path's.
pub const LARGE_ARGUMENT_WORDS: [u32; 2] = [6, 20];
/// The other paths have lists of their own if there are no more than the first of these, and else take the second
/// number in turn. More lists give fuller batches, and hold up more frames.
pub const SMALL_LISTS: [usize; 2] = [4, 3];
/// From this many paths a list, the tier has more frames, and the policy works to keep them from spilling.
pub const MANY_PATHS_A_LIST: u32 = 4;
/// The most bytes that the least tier may take, beside a warp's scratch, for twelve warps to fit on a multiprocessor.
pub const TIER_BYTES_BESIDE_SCRATCH: u32 = 11 << 10;
/// The rows of 32 entries at the top of a shared list in which a batch is sought. More fill it better, but each entry
/// is moved.
pub const GATHERED_ROWS: usize = 3;
/// A program of more functions than this has one copy of the code that ends a batch. That is a little slower than a
/// copy that is fitted to its function, until the copies overflow the instruction cache.
pub const FUNCTIONS_WITH_OWN_ENDINGS: u32 = 4;
/// The largest future that is kept in its frame, in words. Larger frames would leave room for fewer
/// warps. A link has five bits for a word of a frame, which bounds it too.
pub const FUTURE_WORDS_IN_FRAME: usize = 24;
/// The words of pinned blocks that a worker keeps for its next tasks, where every future needs one. A
/// deep tree frees and takes many in a row.
pub const SPARE_PINNED_WORDS: u32 = 4096;

// The pool.

/// Classes up to 32 KiB are common enough to have a cache and many free lists.
pub const SMALL_CLASSES: u32 = 10;
/// Classes below this, up to 512 bytes, have a cache limit of their own, so that a few large blocks
/// cannot crowd them out.
pub const TINY_CLASSES: u32 = 4;
/// Free lists for each cell that a class has in a cache: enough that lanes rarely meet on one.
pub const LISTS_A_CELL: u32 = 16;
/// The most blocks that move between a cache and a free list as one, for blocks up to 128 bytes and for
/// larger ones. Longer chains save trips, and strand more memory in caches.
pub const CHAIN_LIMITS: [u32; 2] = [8, 4];
/// While under one free list in this many has a block, new memory is quicker to get than one of those.
pub const FEW_STOCKED: u32 = 8;
/// Ends a search if the count of stocked lists is out of date. With a true count, one in 10^7 gets this far.
pub const FREE_LIST_TRIES: u32 = 32;
/// Blocks of this class, 1 MiB, and larger are taken from the heap one at a time, so that its cursor cannot wrap.
pub const HUGE_CLASS: u32 = 14;
/// A run of free granules becomes the heap if it holds this many blocks. Shorter ones go to the free lists, until those
/// have got as many.
pub const BLOCKS_A_TURN: u32 = 256;
/// A pool that may grow does so if merging leaves under one part in this many free: it would soon merge again.
pub const LEAST_FREE_SHARE: u32 = 4;
/// A request for which there is no room waits for other tasks to free some: for this many ticks, or turns.
pub const MEMORY_PATIENCE: (u32, u32) = (1 << 25, 64);
/// How long a run waits for the host to make the pool larger, which takes milliseconds unless its thread is held up.
pub const GROWTH_PATIENCE_NS: u64 = 2_000_000_000;
/// When memory runs out, a function is blamed only if its waiting tasks outnumber all others' by this many.
pub const LEAST_LEAD_TO_BLAME: u32 = 4;

// Groups, loops and collectives.

/// Entries that a group makes room for at its first spawn, so that most never grow.
pub const FIRST_GROUP_ENTRIES: u64 = 8;
/// The most items that one task of a `for_each` runs. More would save starts, and balance worse.
pub const ITEMS_A_TASK: u32 = 32;
/// Successive batches take their rows from this many parts of a loop in turn. A worker gets successive
/// batches and cannot give any away during one, so a stretch of costly items must not fill them all.
pub const LOOP_PARTS: u32 = 8;
/// Results that one task of a reduction combines: its children fill a batch. This and the next two fix
/// the grouping of a sum of floats.
pub const REDUCTION_FAN_IN: u32 = 32;
/// A reduction longer than this has enough tasks to fill a GPU with several items in each.
pub const LONG_REDUCTION: u32 = 1 << 18;
/// The items in each leaf of such a reduction.
pub const LONG_REDUCTION_ITEMS: u32 = 8;
/// Cells that one thread combines between two barriers of a collective, since a barrier costs more
/// than several reads. It is a power of two.
pub const COLLECTIVE_FAN_IN: usize = 8;

// `par_` steps. The first three fix the grouping of a sum of floats.

/// The most items that the awaiting lane goes through by itself, beside the other lanes of its batch.
pub const LANE_ITEMS: u32 = 64;
/// The fewest items in a tile, so that one warp takes a step of no more, in one go.
pub const WARP_ITEMS: u32 = 4096;
/// The most tiles of a step: one for each of an H100's workers. More take longer to start and to sum up, and fewer leave
/// workers polling for work beside those that wait for memory.
pub const MOST_TILES: u32 = 2112;
/// The same for a sort, whose tiles double in size, and are bound by instructions. So it needs several for each worker.
pub const MOST_SORT_TILES: u32 = 16_384;
/// The most items that the awaiting lane sorts by itself, which takes quadratic time.
pub const LANE_SORT_ITEMS: u32 = 16;
/// Tiles for each worker in a loop, whose items may differ in cost.
pub const LOOP_TILES_A_WORKER: u32 = 8;
/// The fewest items in a loop's tile while no worker is idle. Otherwise it is one for each lane.
pub const BUSY_LOOP_ITEMS: u32 = 512;
/// The most rows of 32 items that a warp loads before it uses any. They also fit in half of its scratch.
pub const MOST_ROWS: usize = 16;
/// The most bytes that a lane of a copy, a reduction or a histogram loads in that way; and of a user's loop, whose body
/// needs registers too.
pub const LOADED_BYTES: usize = 128;
pub const BODY_LOADED_BYTES: usize = 32;

// Walks.

/// The most bytes of a worker's lane stacks, which leaves room for twelve warps on a multiprocessor.
pub const LANE_STACKS_BYTES: u32 = 13 << 10;
/// The least and the most entries in a lane's stack. With fewer it would spill at most steps, and a lane's
/// subtree is seldom deeper. They are powers of two.
pub const LANE_STACK_DEPTHS: [u32; 2] = [4, 8];
/// The largest node that an entry makes ahead, in bytes. A larger one costs more to carry than a lost step.
pub const LOOK_AHEAD_BYTES: usize = 16;
/// The fewest entries in each of several gifts, if their takers can divide them. A warp takes as long over a step for one
/// lane as for all, and holds up its neighbours meanwhile.
pub const DIVISIBLE_GIFT: u32 = 8;
/// For this many ticks after all lanes had an entry, those that run out wait. Finding them more takes longer than a
/// short step, and this way serves several at once.
pub const WALK_REBALANCE_PERIOD: u32 = 1_800;
/// Entries are halved in order to give some only if this many lanes have one that can be. Fewer soon find idle lanes here.
pub const LANES_WORTH_HALVING: u32 = 10;
/// Ticks until a piece of a walk first checks the demand, which sets the pace at which a walk spreads.
pub const FIRST_WALK_CHECK: u32 = 4_000;
/// Ticks between its later checks: while most workers are idle, and otherwise. All workers' checks go to one word, and
/// frequent gifts are small ones.
pub const WALK_CHECK_PERIODS: [u32; 2] = [16_000, 40_000];

// Profiling.

/// A batch shorter than this is taken to have kept all its lanes busy: summing their clocks would cost
/// more than it could reveal.
#[cfg(feature = "profiling")]
pub const WORTH_SUMMING_NS: u64 = 1_000;
/// About the fastest that a GPU's clock runs. On a faster one, a profiled worker's checks come a little late.
#[cfg(feature = "profiling")]
pub const MOST_TICKS_IN_2_NS: u32 = 5;
/// A trail of up to this many legs is copied with no loop.
#[cfg(feature = "profiling")]
pub const LEGS_AT_ONCE: u32 = 4;
/// A step of a walk counts towards the span if it leaves this many lanes with no entry. Fewer may only be slow to find one.
#[cfg(feature = "profiling")]
pub const STARVED_LANES: u32 = 16;
