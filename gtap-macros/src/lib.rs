#![doc = include_str!("../README.md")]
#![forbid(unsafe_code)]

mod arms;
mod body;
mod captures;
mod data;
mod entry;
mod facade;
mod lanes;
mod modules;
mod par;
mod program;
mod ranged;
mod signature;
mod task;
mod walk;

use proc_macro::TokenStream;

/// Makes an `async fn` a task function.
///
/// Calling the function runs nothing: it gives a `Call`, to be awaited, joined, spawned, detached
/// or run as the root. Each `.await` in the body is a taskwait.
///
/// | Option | Meaning |
/// | --- | --- |
/// | `block` | Block mode: every thread of a block runs the body. A first parameter of type `Block` is supplied by the runtime |
/// | `warp` | All 32 lanes of a warp run the body, in a thread-mode program. A first parameter of type `Warp` is supplied by the runtime |
/// | `queues = N` | The function has `N` queues, not one; `.queue(i)` on a call or a wait picks one |
/// | `each` | The body of a parallel loop. Its first parameter (after any `Block` or `Warp`) is the item, which the loop supplies |
/// | `reduce = F` | With `each`: the function or closure that combines two results |
///
/// ```
/// use gtap_kernels::{ViewMut, join, task};
///
/// #[task(queues = 2)]
/// async fn clear(mut values: ViewMut<'_, u32>) {
///     if values.len() <= 64 {
///         return values.fill(0);
///     }
///     let middle = values.len() / 2;
///     let (low, high) = values.split_at(middle);
///     let queue = u32::from(middle <= 64);
///     join(clear(low).queue(queue), clear(high).queue(queue)).await;
/// }
/// ```
#[proc_macro_attribute]
pub fn task(options: TokenStream, function: TokenStream) -> TokenStream {
    task::expand(options.into(), function.into()).unwrap_or_else(syn::Error::into_compile_error).into()
}

/// Makes a plain function, from a node of a tree to its children, a *walk*.
///
/// Calling the function runs nothing: it gives a `Call`, like that of a thread-mode task, which visits the
/// whole tree under its first argument. No node waits for its children, so a walk is much faster than tasks.
///
/// | Parameter | Meaning |
/// | --- | --- |
/// | The first | The node |
/// | `&mut T`, at most one | A total, which callers leave out. Each lane has its own, from `T::default()`, and the walk's result is all of them merged. `T` is `Copy` |
/// | Any other | The same for every node, and so `Copy` |
///
/// Totals are merged with `+`, or with the function or closure in `#[walk(merge = F)]`, in any order: a sum of
/// floats may differ from run to run.
///
/// With `#[walk(resumable)]`, `Runtime::run` runs it in short slices, tells its progress in nodes, and can save it to
/// a checkpoint. Its node and its total may then hold no view, and its totals are also merged on the host.
///
/// The function returns anything that can be iterated over. That moves between lanes, so it must own what it uses,
/// and take at most 256 bytes. A child may be made some time before it is visited.
///
/// ```
/// use gtap_kernels::walk;
///
/// /// Counts the ways to write `rest` as an ordered sum.
/// #[walk]
/// fn sums(rest: u32, count: &mut u64) -> impl Iterator<Item = u32> {
///     *count += u64::from(rest == 0);
///     0..rest
/// }
/// ```
#[proc_macro_attribute]
pub fn walk(options: TokenStream, function: TokenStream) -> TokenStream {
    walk::expand(options.into(), function.into()).unwrap_or_else(syn::Error::into_compile_error).into()
}

/// Declares a constant `Program`: the task functions that one kernel can run.
///
/// List every function that may be spawned, from any module or crate, with the type arguments of a
/// generic one and without lifetimes. All must have the same mode. Any of them but a loop's body
/// can be the root of a run. If all are loops' bodies, the root is a loop over one: see `Taskwait::into_root`.
///
/// The kernel's symbol is `gtap_`, the constant's name, `$` and a suffix. Programs in different
/// modules, functions or crates may have the same name.
///
/// ```
/// use gtap_kernels::{Pod, View, program, task};
///
/// #[task]
/// pub async fn length<T: Pod>(values: View<'_, T>) -> usize {
///     values.len()
/// }
///
/// program!(pub LENGTHS: length<u8>, length<f64>);
/// ```
#[proc_macro]
pub fn program(list: TokenStream) -> TokenStream {
    syn::parse_macro_input!(list as program::Program).expand().into()
}

/// Lets a struct or enum be a task's argument or result, if all its fields can be.
#[proc_macro_derive(Data)]
pub fn derive_data(item: TokenStream) -> TokenStream {
    data::derive(&syn::parse_macro_input!(item)).unwrap_or_else(syn::Error::into_compile_error).into()
}

/// Derives `Data` for types of `core`, from copies of their definitions.
#[doc(hidden)]
#[proc_macro]
pub fn foreign_data(items: TokenStream) -> TokenStream {
    let file = syn::parse_macro_input!(items as syn::File);
    let derive = |item: &syn::Item| data::derive(&syn::parse2(quote::quote!(#item))?);
    file.items
        .iter()
        .map(|item| derive(item).unwrap_or_else(syn::Error::into_compile_error))
        .collect::<proc_macro2::TokenStream>()
        .into()
}

/// For `gtap-kernels`: `#[inline(always)]`, but only a hint in a debug build for the host.
///
/// rustc obeys `always` even when it does not optimise. So a function that the scheduler calls from many places, for
/// each task function, is then compiled thousands of times.
#[doc(hidden)]
#[proc_macro_attribute]
pub fn inlined(_: TokenStream, function: TokenStream) -> TokenStream {
    let always = quote::quote!(any(target_os = "cuda", not(debug_assertions)));
    let attributes = quote::quote!(#[cfg_attr(#always, inline(always))] #[cfg_attr(not(#always), inline)]);
    TokenStream::from_iter([attributes.into(), function])
}

// What the crate `gtap` exports, under the names of the originals.

#[doc(hidden)]
#[proc_macro_attribute]
pub fn facade_task(options: TokenStream, function: TokenStream) -> TokenStream {
    facade::redirect(task(options, function).into()).into()
}

#[doc(hidden)]
#[proc_macro_attribute]
pub fn facade_walk(options: TokenStream, function: TokenStream) -> TokenStream {
    facade::redirect(walk(options, function).into()).into()
}

#[doc(hidden)]
#[proc_macro]
pub fn facade_program(list: TokenStream) -> TokenStream {
    facade::redirect(program(list).into()).into()
}

#[doc(hidden)]
#[proc_macro_derive(FacadeData)]
pub fn facade_data(item: TokenStream) -> TokenStream {
    facade::redirect(derive_data(item).into()).into()
}

#[doc(hidden)]
#[proc_macro_derive(FacadePod)]
pub fn facade_pod(item: TokenStream) -> TokenStream {
    facade::derive_pod(&syn::parse_macro_input!(item)).into()
}
