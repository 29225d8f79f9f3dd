//! What `#[walk]` implements, and the entry in which a walk keeps a node's remaining children.

use core::mem::MaybeUninit;

use super::data::{Data, Decoder, Encoder};
use super::divisible::Children;
use super::function::Function;
use super::value::Value;
use crate::abi::{LANES, VALUE_WORDS};
use crate::sys::Word;
use crate::tuning::{LANE_STACK_DEPTHS, LANE_STACKS_BYTES, LOOK_AHEAD_BYTES};

/// A `#[walk]` function, with the arguments of one call. Its output is its total.
///
/// # Safety
/// Only `#[walk]` may implement it. The type is `repr(C)`, and starts with an [`Unstarted`].
pub unsafe trait Walk: Function<Input = Self, Output: Copy + Default> {
    /// The function's first parameter.
    type Node: Data;
    /// The arguments that are the same for every node.
    type Shared: Copy;

    /// The root, and the other arguments.
    fn split(self) -> (Self::Node, Self::Shared);
    /// The user's function.
    fn visit(
        node: Self::Node,
        total: &mut Self::Output,
        shared: Self::Shared,
    ) -> impl Children<Item = Self::Node> + Send + use<Self>;
    /// Merges two totals.
    fn merge(left: Self::Output, right: Self::Output) -> Self::Output;
}

/// The type of [`Walk::visit`], by which the scheduler names the iterator that it gives.
pub trait Visit<W: Walk, I>: Fn(W::Node, &mut W::Output, W::Shared) -> I {}
impl<W: Walk, I, F: Fn(W::Node, &mut W::Output, W::Shared) -> I> Visit<W, I> for F {}

/// Code that is generic over a walk, to be run for a [`Function`] that is one.
pub trait WalkVisitor {
    /// Runs it for `W`.
    fn visit<W: Walk>(self);
}

/// The first word of a walk's arguments, which is zero. In a task that takes a walk up where another
/// left it, that word is the address of the entries.
#[derive(Clone, Copy)]
#[repr(transparent)]
pub struct Unstarted(u32);

impl Unstarted {
    /// The only value.
    pub const NEW: Self = Self(0);
}

// SAFETY: it points at nothing.
unsafe impl Data for Unstarted {
    const WORDS: usize = 0;

    #[inline(always)]
    fn encode(&self, _: &mut Encoder<'_>) {}

    #[inline(always)]
    unsafe fn decode(_: &mut Decoder<'_>) -> Self {
        Self::NEW
    }
}

/// The children that a node has yet to make. It moves in *quads* of four words.
///
/// An entry with no children left costs its lane a step. So unless the iterator says whether it has more,
/// the next child is made ahead, if nodes are small enough for that to pay.
#[repr(C, align(16))]
pub struct Entry<I: Children> {
    children: I,
    /// Only entries that look ahead have it, and it does not move with the others.
    ahead: MaybeUninit<Option<I::Item>>,
}

impl<I: Children> Entry<I> {
    const LOOKS_AHEAD: bool = size_of::<I::Item>() <= LOOK_AHEAD_BYTES && size_of::<Self>() <= size_of::<Value>();
    pub const QUADS: u32 = {
        assert!(
            size_of::<I>() <= 4 * VALUE_WORDS,
            "a walk's iterator may take at most 256 bytes: have it capture less, or put what all nodes share in a `Shared`"
        );
        (if Self::LOOKS_AHEAD { size_of::<Self>() } else { size_of::<I>() }).div_ceil(16) as u32
    };
    /// The entries in a lane's stack: a power of two.
    pub const DEPTH: u32 = {
        let [least, most] = LANE_STACK_DEPTHS;
        let fit = LANE_STACKS_BYTES / (16 * LANES * Self::QUADS + 1);
        if fit < least {
            least
        } else if fit > most {
            most
        } else {
            1 << fit.ilog2()
        }
    };
    /// The words of a worker's lane stacks, after a word for each lane through which they trade entries.
    pub const STACKS_WORDS: u32 = LANES + Self::DEPTH * Self::QUADS * 4 * LANES;

    /// An entry for `children`. It must be [readied](Self::ready) before anything else is done with it.
    #[inline(always)]
    pub fn new(children: I) -> Self {
        Self { children, ahead: MaybeUninit::new(None) }
    }

    /// Makes the next child ahead, if that pays, and says whether there may be one.
    #[inline(always)]
    pub fn ready(&mut self) -> bool {
        match self.children.size_hint() {
            (_, Some(0)) => false,
            (0, _) if Self::LOOKS_AHEAD => self.ahead.write(self.children.next()).is_some(),
            _ => true,
        }
    }

    /// Writes the next child to `child`, and says whether there was one.
    ///
    /// A large child is not returned in an `Option`: the compiler would keep registers for its undefined
    /// payload all the way round the walk's loop.
    #[inline(always)]
    pub fn next_into(&mut self, child: &mut MaybeUninit<I::Item>) -> bool {
        if Self::LOOKS_AHEAD {
            // SAFETY: `new` wrote the field, and it moves with such an entry.
            if let Some(ahead) = unsafe { self.ahead.assume_init_mut() }.take() {
                child.write(ahead);
                return true;
            }
            // `ready` saw a lower bound, unless this is a part of another entry. Asking again lets the compiler drop the
            // call below for an iterator that never has one.
            if !I::DIVIDES && self.children.size_hint().0 == 0 {
                return false;
            }
        }
        self.children.any(|next| {
            child.write(next);
            true
        })
    }

    /// How many ways it can be divided.
    #[inline(always)]
    pub fn places(&self) -> u32 {
        self.children.places()
    }

    /// Becomes part number `part` of two to the power `log`, and says whether that has anything. The first part is ready.
    ///
    /// # Safety
    /// It has several [`places`](Self::places). Any other part is made from a copy of its bytes, and no part twice.
    #[inline(always)]
    pub unsafe fn keep_part(&mut self, part: u32, log: u32) -> bool {
        let (places, parts) = (self.places(), 1 << log);
        let len = (places + parts - 1) >> log;
        self.children.keep(part * len, (part + 1 < parts).then_some(len));
        if part > 0 {
            self.ahead = MaybeUninit::new(None);
        }
        self.places() > 0
    }

    /// Moves the entry out, by calling `write` with each quad and its number.
    #[inline(always)]
    pub fn into_quads(self, mut write: impl FnMut(u32, [Word; 4])) {
        let entry = MaybeUninit::new(self);
        // SAFETY: the entry has that many aligned quads, and a word may be padding.
        (0..Self::QUADS)
            .for_each(|quad| write(quad, unsafe { entry.as_ptr().cast::<[Word; 4]>().add(quad as usize).read() }));
    }

    /// # Safety
    /// `read` gives the quads of one entry, which is not moved in again.
    #[inline(always)]
    pub unsafe fn from_quads(read: impl Fn(u32) -> [Word; 4]) -> Self {
        let mut entry = MaybeUninit::<Self>::uninit();
        // SAFETY: the entry has room for that many quads, which cover all of it that must be initialised.
        unsafe {
            (0..Self::QUADS)
                .for_each(|quad| entry.as_mut_ptr().cast::<[Word; 4]>().add(quad as usize).write(read(quad)));
            entry.assume_init()
        }
    }
}

/// The words of a worker's memory that the walk `W` needs.
pub const fn walk_words<W: Walk>() -> u32 {
    const fn of_result<W: Walk, I: Children>(_: &impl Visit<W, I>) -> u32 {
        Entry::<I>::STACKS_WORDS
    }
    assert!(
        !W::RESUMABLE || W::Node::IS_PLAIN && W::Output::IS_PLAIN && !core::mem::needs_drop::<W::Node>(),
        "a resumable walk's node and total are saved, so they may hold no view and need no dropping: use indices"
    );
    assert!(
        !W::RESUMABLE || W::Node::WORDS <= VALUE_WORDS,
        "a resumable walk's node may have at most 64 words, counting a word for each small field: pack those together"
    );
    of_result::<W, _>(&W::visit)
}
