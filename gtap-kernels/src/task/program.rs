//! A program: the list of task functions that one kernel can run, and what follows from it.

use core::any::TypeId;
use core::hash::{Hash, Hasher};
use core::marker::PhantomData;

use super::function::{Call, Function, Mode, SameMode, entry_words, is_joint};
use super::storage::{Storage, spare_blocks};
use super::value::words_of;
use crate::abi::{LANES, Shape, Status, header};
use crate::run::fault;
use crate::sys::{self, Address, Local, Numbers};

/// The most paths in a program, which a profile's interval and a range have room to name.
pub const MAX_PATHS: usize = 128;

/// The functions of a program.
pub trait Tasks: Sized + 'static {
    /// The mode of all its functions.
    type Mode: Mode;
    /// Nested pairs of [`Function`]s, ending in `()`.
    type List: List<Self::Mode>;
    /// What the scheduler needs to know of them.
    const SHAPE: Shape = <<Self::List as List<Self::Mode>>::For<Self> as Measured>::SHAPE;
}

/// The program of the functions `L`. `program!` builds its type from the functions' values, so
/// that whatever names a task function in an expression also names it in a program.
pub struct Listing<L>(PhantomData<L>);

impl Listing<()> {
    /// No functions yet.
    pub const EMPTY: Self = Self(PhantomData);
}

impl<L> Listing<L> {
    /// This listing, with one more function in front.
    pub const fn after<Arguments, F: Constructor<Arguments> + Copy>(
        self,
        _: F,
    ) -> Listing<<F::Function as Function>::Listed<L>> {
        Listing(PhantomData)
    }
}

impl<Head: Function + 'static, Rest: 'static> Tasks for Listing<(Head, Rest)>
where
    (Head, Rest): List<Head::Mode>,
{
    type Mode = Head::Mode;
    type List = (Head, Rest);
}

/// A function that `#[task]` made.
#[diagnostic::on_unimplemented(
    message = "this is not a task function",
    note = "list only `#[task]` functions, of up to 16 parameters, in a `program!`"
)]
pub trait Constructor<Arguments> {
    type Function: Function<Output: 'static> + 'static;
}

macro_rules! constructors {
    () => { constructors!(@one); };
    ($first:ident $($rest:ident)*) => { constructors!(@one $first $($rest)*); constructors!($($rest)*); };
    (@one $($argument:ident)*) => {
        impl<Make: Fn($($argument),*) -> Call<T>, T: Function<Output: 'static> + 'static, $($argument),*> Constructor<($($argument,)*)> for Make {
            type Function = T;
        }
    };
}

constructors!(A B C D E F G H I J K L M N O P);

/// The shape of a listing.
pub const fn shape_of<P: Tasks>(_: &P) -> Shape {
    P::SHAPE
}

/// One function of a program.
#[derive(Clone, Copy)]
pub struct Place {
    pub index: u32,
    pub first_path: u32,
}

/// Code that is generic over a task function, to be run for the one that a number picks.
pub trait Visitor: Sized {
    /// Whether this is the function wanted. The last one is taken without asking.
    fn wants<T: Function<Output: 'static>>(&mut self, place: Place) -> bool;
    fn visit<T: Function<Output: 'static>>(self, place: Place);
}

/// A list of task functions in mode `M`.
pub trait List<M> {
    /// The same list, compiled for the program `P`.
    type For<P: Tasks>: Measured;
    const LEN: u32;
    const PATHS: Paths;

    /// Where the function named `N` is, given where this list starts. It folds to a constant.
    fn find<N: 'static>(start: Place) -> Option<Place>;
    /// The words of arguments on a path of this list, and their sum over the paths before it.
    fn arguments(path: u32) -> (u32, u32);
    /// Whether a path of this list is a walk's.
    fn is_walk(path: u32) -> bool;
    /// Whether its tasks each take a whole warp.
    fn is_by_warp(path: u32) -> bool;
    /// The legs of the functions before number `index` of this list.
    fn legs_before(index: u32) -> u32;
    /// A static `match`: visits the first function wanted.
    fn dispatch(start: Place, visitor: impl Visitor);
}

/// Hashes of the functions' module paths, which can be compared at compile time as types cannot.
pub struct Paths([u64; MAX_PATHS]);

impl Paths {
    const fn hash(path: &str) -> u64 {
        let (mut hash, mut index) = (0xcbf2_9ce4_8422_2325_u64, 0);
        while index < path.len() {
            hash = (hash ^ path.as_bytes()[index] as u64).wrapping_mul(0x100_0000_01b3);
            index += 1;
        }
        hash
    }

    const fn with(mut self, index: u32, path: &str) -> Self {
        self.0[index as usize] = Self::hash(path);
        self
    }

    const fn contains(&self, path: &str) -> bool {
        let (hash, mut index) = (Self::hash(path), 0);
        while index < MAX_PATHS && self.0[index] != hash {
            index += 1;
        }
        index < MAX_PATHS
    }
}

impl Place {
    pub const FIRST: Self = Self { index: 0, first_path: 0 };

    #[inline(always)]
    const fn after<T: Function>(self) -> Self {
        Self { index: self.index + 1, first_path: self.first_path + T::QUEUES }
    }
}

const fn max(a: u32, b: u32) -> u32 {
    if a > b { a } else { b }
}

/// Has the shape of some functions.
pub trait Measured {
    const SHAPE: Shape;
}

/// The function `T` compiled for `P`, before the functions `Rest`.
pub struct Compiled<P, T, Rest>(PhantomData<(P, T, Rest)>);

impl<P: Tasks, T: Function, Rest: Measured> Measured for Compiled<P, T, Rest> {
    const SHAPE: Shape = with_function::<P, T>(Rest::SHAPE);
}

impl<P: Tasks> Measured for PhantomData<P> {
    const SHAPE: Shape = Shape {
        block_mode: P::Mode::IS_BLOCK as u32,
        batch: 1,
        tasks: 0,
        paths: 0,
        width: 1,
        ranges: 0,
        link_words: 1,
        argument_words: 0,
        all_argument_words: 0,
        pooled_words: 0,
        spare_blocks: 0,
        future_words: 0,
        walk_words: 0,
        warps: 0,
        legs: 0,
        profiling: cfg!(feature = "profiling") as u32,
    };
}

impl<M> List<M> for () {
    type For<P: Tasks> = PhantomData<P>;
    const LEN: u32 = 0;
    const PATHS: Paths = Paths([0; MAX_PATHS]);

    #[inline(always)]
    fn find<N: 'static>(_: Place) -> Option<Place> {
        None
    }

    #[inline(always)]
    fn arguments(_: u32) -> (u32, u32) {
        (0, 0)
    }

    #[inline(always)]
    fn is_walk(_: u32) -> bool {
        false
    }

    #[inline(always)]
    fn is_by_warp(_: u32) -> bool {
        false
    }

    #[inline(always)]
    fn legs_before(_: u32) -> u32 {
        0
    }

    #[inline(always)]
    fn dispatch(_: Place, _: impl Visitor) {}
}

impl<M, Head: Function<Output: 'static> + 'static, Rest: List<M>> List<M> for (Head, Rest)
where
    Head::Mode: SameMode<M>,
{
    type For<P: Tasks> = Compiled<P, Head, Rest::For<P>>;
    const LEN: u32 = Rest::LEN + 1;
    const PATHS: Paths = Rest::PATHS.with(Rest::LEN, Head::PATH);

    #[inline(always)]
    fn find<N: 'static>(start: Place) -> Option<Place> {
        if TypeId::of::<N>() == TypeId::of::<Head::Name>() {
            Some(start)
        } else {
            Rest::find::<N>(start.after::<Head>())
        }
    }

    #[inline(always)]
    fn arguments(path: u32) -> (u32, u32) {
        let words = const { entry_words::<Head>() };
        if path < Head::QUEUES || Rest::LEN == 0 {
            return (words, if Head::QUEUES == 1 { 0 } else { path * words });
        }
        let (found, before) = Rest::arguments(path - Head::QUEUES);
        (found, before + Head::QUEUES * words)
    }

    #[inline(always)]
    fn is_walk(path: u32) -> bool {
        if path < Head::QUEUES || Rest::LEN == 0 { Head::WALK_WORDS > 0 } else { Rest::is_walk(path - Head::QUEUES) }
    }

    #[inline(always)]
    fn is_by_warp(path: u32) -> bool {
        if path < Head::QUEUES || Rest::LEN == 0 { Head::BY_WARP } else { Rest::is_by_warp(path - Head::QUEUES) }
    }

    #[inline(always)]
    fn legs_before(index: u32) -> u32 {
        if index == 0 { 0 } else { Rest::legs_before(index - 1) + const { Head::WAITS.legs() } }
    }

    #[inline(always)]
    fn dispatch(start: Place, mut visitor: impl Visitor) {
        if visitor.wants::<Head>(start) || Rest::LEN == 0 {
            visitor.visit::<Head>(start);
        } else {
            Rest::dispatch(start.after::<Head>(), visitor);
        }
    }
}

const fn with_function<P: Tasks, T: Function>(rest: Shape) -> Shape {
    let storage = Storage::of::<P, T>();
    let paths = rest.paths + T::QUEUES;
    assert!(paths as usize <= MAX_PATHS, "a program may have at most 128 queues over all its tasks: split it in two");
    words_of::<T::Output>();
    let pooled_words = max(rest.pooled_words, if let Storage::Pool { stride, .. } = storage { stride } else { 0 });
    let batch = if is_joint::<T>() || T::WALK_WORDS > 0 { rest.batch } else { LANES };
    Shape {
        batch,
        tasks: rest.tasks + 1,
        paths,
        width: max(rest.width, T::WAITS.width),
        ranges: rest.ranges | T::WAITS.ranges as u32,
        link_words: max(rest.link_words, 1 + (T::WAITS.ranges || matches!(storage, Storage::Pool { .. })) as u32),
        argument_words: max(rest.argument_words, entry_words::<T>()),
        all_argument_words: rest.all_argument_words + T::QUEUES * entry_words::<T>(),
        pooled_words,
        spare_blocks: spare_blocks(batch, pooled_words),
        future_words: max(rest.future_words, storage.frame_words()),
        walk_words: max(rest.walk_words, T::WALK_WORDS),
        warps: rest.warps | T::BY_WARP as u32,
        legs: rest.legs + T::WAITS.legs(),
        ..rest
    }
}

/// The path of queue `queue` of the function `T`.
#[inline(always)]
#[track_caller]
pub fn path_of<P: Tasks, T: Function>(queue: u32) -> u32 {
    const { assert!(P::List::PATHS.contains(T::PATH), "{}", T::UNLISTED) };
    // The constant check cannot tell one instance of a generic function from another.
    let Some(place) = P::List::find::<T::Name>(Place::FIRST) else {
        fault::unlisted(core::any::type_name::<T::Name>())
    };
    place.first_path + checked_queue::<T>(queue)
}

/// The same, for code that does not know the program at compile time.
#[inline(always)]
#[track_caller]
pub fn look_up_path<T: Function>(queue: u32) -> u32 {
    let path_in = |index| {
        let row = Local::origin().at(header::TABLE + index * header::ROW_WORDS);
        // SAFETY: the header has a row for each task function, written before any task runs, and there is at least one.
        let row = unsafe { Numbers::<{ header::ROW_WORDS }>::new(row) };
        (row.get64(0) == tag_of::<T::Name>()).then_some(row.get(2))
    };
    // The first row needs no loop, and its words are read together.
    let Some(path) = path_in(0).or_else(|| (1..sys::header().get(header::TASKS)).find_map(path_in)) else {
        fault::unlisted(core::any::type_name::<T::Name>())
    };
    path + checked_queue::<T>(queue)
}

#[inline(always)]
#[track_caller]
pub fn checked_queue<T: Function>(queue: u32) -> u32 {
    if queue >= T::QUEUES {
        fault::raise(Status::BadQueue, queue.into(), T::QUEUES.into());
    }
    queue
}

/// A number for a type, by which code that does not know the program finds a task in it.
#[inline(always)]
pub fn tag_of<T: 'static>() -> u64 {
    struct Bits(u64);
    impl Hasher for Bits {
        #[inline(always)]
        fn write_u64(&mut self, bits: u64) {
            self.0 = self.0.rotate_left(8) ^ bits;
        }
        fn write(&mut self, bytes: &[u8]) {
            bytes.iter().for_each(|&byte| self.write_u64(byte.into()));
        }
        #[inline(always)]
        fn finish(&self) -> u64 {
            self.0
        }
    }
    let mut bits = Bits(0);
    TypeId::of::<T>().hash(&mut bits);
    bits.finish()
}
