//! A program: the list of task functions that one kernel can run, and what follows from it.

use core::any::TypeId;
use core::hash::{Hash, Hasher};
use core::marker::PhantomData;

use super::function::{Call, Function, Mode};
use super::list::{Both, List, Place};
use super::sharing::Lists;
use super::summary::{self, Measured};
use crate::abi::{Shape, Status, header};
use crate::run::fault;
use crate::sys::{self, Address, Local, Numbers};

/// The functions of a program.
pub trait Tasks: Sized + 'static {
    /// The mode of all its functions.
    type Mode: Mode;
    /// The [`Function`]s.
    type List: List<Self::Mode>;
    /// What the scheduler needs to know of them.
    const SHAPE: Shape =
        summary::shape::<Self>(&Self::List::SUMMARY, <<Self::List as List<Self::Mode>>::For<Self> as Measured>::SHAPE);
    /// The stacks and ready lists that its paths are on.
    const LISTS: &'static Lists = &Lists::new(Self::List::SUMMARY.paths(), Self::List::SUMMARY.batch());
}

/// The program of the functions `L`. `program!` builds its type from the functions' values, so
/// that whatever names a task function in an expression also names it in a program.
pub struct Listing<L>(pub(crate) PhantomData<L>);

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

impl<A: 'static, B: 'static> Tasks for Listing<Both<A, B>>
where
    Listing<A>: Tasks,
    Both<A, B>: List<<Listing<A> as Tasks>::Mode>,
{
    type Mode = <Listing<A> as Tasks>::Mode;
    type List = Both<A, B>;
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

/// The path of queue `queue` of the function `T`.
#[inline(always)]
#[track_caller]
pub fn path_of<P: Tasks, T: Function>(queue: u32) -> u32 {
    const { assert!(P::List::SUMMARY.has_function(T::PATH), "{}", T::UNLISTED) };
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
