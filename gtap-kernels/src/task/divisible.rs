//! A node's remaining children, which several lanes can share if they come from a range.
//!
//! Nothing can divide an iterator that it knows only as one: skipping a child would run the user's closures for it. So
//! `#[walk]` looks for a range and the adapters on it, and builds a [`Ranged`] in their place.

use core::ops::Range;

/// The iterator of a walk.
pub trait Children: Iterator {
    /// Whether it may ever be divided.
    const DIVIDES: bool = false;

    /// The places of its range that are left, each of which gives at most one child; zero if it cannot be divided.
    ///
    /// If this is not zero, a copy of its bytes is as good as it is, and [`keep`](Self::keep) works.
    #[inline(always)]
    fn places(&self) -> u32 {
        0
    }

    /// Leaves out the places before `first`, and if there is a `len`, all but that many of the rest.
    #[inline(always)]
    fn keep(&mut self, _first: u32, _len: Option<u32>) {}
}

/// Any iterator, which stays on one lane at a time.
pub struct Undivided<I>(pub I);

impl<I: Iterator> Iterator for Undivided<I> {
    type Item = I::Item;

    #[inline(always)]
    fn next(&mut self) -> Option<I::Item> {
        self.0.next()
    }

    #[inline(always)]
    fn size_hint(&self) -> (usize, Option<usize>) {
        self.0.size_hint()
    }

    #[inline(always)]
    fn any<F: FnMut(I::Item) -> bool>(&mut self, f: F) -> bool {
        self.0.any(f)
    }
}

impl<I: Iterator> Children for Undivided<I> {}

/// What `child` gives for each place of a range. If it is `EXACT`, that is always a child.
///
/// Its closures change nothing that they hold, so each copy of one does the same.
pub struct Ranged<T, F, const EXACT: bool> {
    places: Range<T>,
    child: F,
}

/// The range itself.
#[inline(always)]
pub fn ranged<T>(places: Range<T>) -> Ranged<T, impl Fn(T) -> Option<T> + Send + use<T>, true> {
    Ranged { places, child: Some }
}

/// The adapters of [`Iterator`] that keep no state.
impl<T, A, F: Fn(T) -> Option<A>, const EXACT: bool> Ranged<T, F, EXACT> {
    #[inline(always)]
    pub fn map<B, G: Fn(A) -> B + Sync>(self, g: G) -> Ranged<T, impl Fn(T) -> Option<B>, EXACT> {
        let Self { places, child } = self;
        let child = core::convert::identity(
            #[inline(always)]
            move |place| Some(g(child(place)?)),
        );
        Ranged { places, child }
    }

    #[inline(always)]
    pub fn filter<G: Fn(&A) -> bool + Sync>(self, g: G) -> Ranged<T, impl Fn(T) -> Option<A>, false> {
        self.filter_map(
            #[inline(always)]
            move |item| if g(&item) { Some(item) } else { None },
        )
    }

    #[inline(always)]
    pub fn filter_map<B, G: Fn(A) -> Option<B> + Sync>(self, g: G) -> Ranged<T, impl Fn(T) -> Option<B>, false> {
        let Self { places, child } = self;
        let child = core::convert::identity(
            #[inline(always)]
            move |place| g(child(place)?),
        );
        Ranged { places, child }
    }
}

impl<T, A, F: Fn(T) -> Option<A>, const EXACT: bool> Iterator for Ranged<T, F, EXACT>
where
    Range<T>: Iterator<Item = T>,
{
    type Item = A;

    #[inline(always)]
    fn next(&mut self) -> Option<A> {
        loop {
            let child = (self.child)(self.places.next()?);
            if EXACT || child.is_some() {
                return child;
            }
        }
    }

    #[inline(always)]
    fn size_hint(&self) -> (usize, Option<usize>) {
        let (least, most) = self.places.size_hint();
        (if EXACT { least } else { 0 }, most)
    }

    #[inline(always)]
    fn any<G: FnMut(A) -> bool>(&mut self, mut g: G) -> bool {
        for place in &mut self.places {
            if let Some(child) = (self.child)(place)
                && g(child)
            {
                return true;
            }
        }
        false
    }
}

impl<T: Clone, A, F: Fn(T) -> Option<A>, const EXACT: bool> Children for Ranged<T, F, EXACT>
where
    Range<T>: Iterator<Item = T>,
{
    const DIVIDES: bool = !core::mem::needs_drop::<Self>();

    #[inline(always)]
    fn places(&self) -> u32 {
        if Self::DIVIDES { self.places.size_hint().0.min(1 << 30) as u32 } else { 0 }
    }

    #[inline(always)]
    fn keep(&mut self, first: u32, len: Option<u32>) {
        let after =
            |places: &Range<T>, skipped: u32| places.clone().nth(skipped as usize).unwrap_or(places.end.clone());
        self.places.start = after(&self.places, first);
        if let Some(len) = len {
            self.places.end = after(&self.places, len);
        }
    }
}
