//! A program's functions as a type, and finding one of them.
//!
//! A few are nested pairs. More are a balanced tree of those: rustc limits a type's depth, a batch finds its function
//! in few steps, and LLVM does not take the last ones for rare and leave them out of line.

use core::any::TypeId;
use core::marker::PhantomData;

use super::function::{Function, SameMode};
use super::program::Tasks;
use super::summary::{Compiled, Measured, Summary};

/// One function of a program.
#[derive(Clone, Copy)]
pub struct Place {
    pub index: u32,
    pub first_path: u32,
}

impl Place {
    pub const FIRST: Self = Self { index: 0, first_path: 0 };

    #[inline(always)]
    const fn after<T: Function>(self) -> Self {
        Self { index: self.index + 1, first_path: self.first_path + T::QUEUES }
    }

    #[inline(always)]
    const fn after_all<M, L: List<M>>(self) -> Self {
        Self { index: self.index + L::LEN, first_path: self.first_path + L::PATHS }
    }
}

/// Code that is generic over a task function, to be run for the one that a number picks.
pub trait Visitor: Sized {
    /// Whether the function wanted comes before `place`.
    fn is_before(&self, place: Place) -> bool;

    /// Whether it is `T`, given that it is no earlier one. The last of some nested pairs is taken without asking.
    #[inline(always)]
    fn wants<T: Function>(&self, place: Place) -> bool {
        self.is_before(place.after::<T>())
    }

    fn visit<T: Function<Output: 'static>>(self, place: Place);
}

/// Code that is generic over a task function, to be run for each.
pub trait Survey {
    fn see<T: Function<Output: 'static>>(&mut self, place: Place);
}

/// A list of task functions in mode `M`.
pub trait List<M> {
    /// The same list, compiled for the program `P`.
    type For<P: Tasks>: Measured;
    const SUMMARY: Summary;
    const LEN: u32 = Self::SUMMARY.functions();
    const PATHS: u32 = Self::SUMMARY.paths().count();

    /// Where the function named `N` is, given where this list starts. It folds to a constant.
    fn find<N: 'static>(start: Place) -> Option<Place>;
    /// The legs of the functions before number `index` of this list.
    fn legs_before(index: u32) -> u32;
    /// A static `match`: visits the function wanted.
    fn dispatch(start: Place, visitor: impl Visitor);
    /// Shows `survey` each function, in order.
    fn survey(start: Place, survey: &mut impl Survey);
}

impl<M> List<M> for () {
    type For<P: Tasks> = ();
    const SUMMARY: Summary = Summary::NONE;

    #[gtap_macros::inlined]
    fn find<N: 'static>(_: Place) -> Option<Place> {
        None
    }

    #[inline(always)]
    fn legs_before(_: u32) -> u32 {
        0
    }

    #[inline(always)]
    fn dispatch(_: Place, _: impl Visitor) {}

    #[inline(always)]
    fn survey(_: Place, _: &mut impl Survey) {}
}

impl<M, Head: Function<Output: 'static> + 'static, Rest: List<M>> List<M> for (Head, Rest)
where
    Head::Mode: SameMode<M>,
{
    type For<P: Tasks> = (Compiled<P, Head>, Rest::For<P>);
    const SUMMARY: Summary = Summary::of::<Head>().then(&Rest::SUMMARY);

    #[gtap_macros::inlined]
    fn find<N: 'static>(start: Place) -> Option<Place> {
        if TypeId::of::<N>() == TypeId::of::<Head::Name>() {
            Some(start)
        } else {
            Rest::find::<N>(start.after::<Head>())
        }
    }

    #[inline(always)]
    fn legs_before(index: u32) -> u32 {
        if index == 0 { 0 } else { Rest::legs_before(index - 1) + const { Head::WAITS.legs() } }
    }

    #[inline(always)]
    fn dispatch(start: Place, visitor: impl Visitor) {
        if visitor.wants::<Head>(start) || Rest::LEN == 0 {
            visitor.visit::<Head>(start);
        } else {
            Rest::dispatch(start.after::<Head>(), visitor);
        }
    }

    #[inline(always)]
    fn survey(start: Place, survey: &mut impl Survey) {
        survey.see::<Head>(start);
        Rest::survey(start.after::<Head>(), survey);
    }
}

/// The functions of `A`, and then those of `B`.
pub struct Both<A, B>(PhantomData<(A, B)>);

impl<M, A: List<M>, B: List<M>> List<M> for Both<A, B> {
    type For<P: Tasks> = (A::For<P>, B::For<P>);
    const SUMMARY: Summary = A::SUMMARY.then(&B::SUMMARY);

    #[gtap_macros::inlined]
    fn find<N: 'static>(start: Place) -> Option<Place> {
        A::find::<N>(start).or(B::find::<N>(start.after_all::<M, A>()))
    }

    #[inline(always)]
    fn legs_before(index: u32) -> u32 {
        A::legs_before(index) + B::legs_before(index.saturating_sub(A::LEN))
    }

    #[inline(always)]
    fn dispatch(start: Place, visitor: impl Visitor) {
        let middle = start.after_all::<M, A>();
        if visitor.is_before(middle) { A::dispatch(start, visitor) } else { B::dispatch(middle, visitor) }
    }

    #[inline(always)]
    fn survey(start: Place, survey: &mut impl Survey) {
        A::survey(start, survey);
        B::survey(start.after_all::<M, A>(), survey);
    }
}
