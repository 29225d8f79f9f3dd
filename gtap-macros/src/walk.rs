//! `#[walk]`: a function that packs its arguments, and the impls that let the scheduler walk from them.

use proc_macro2::{Span, TokenStream};
use quote::{ToTokens, format_ident, quote, quote_spanned};
use syn::parse::Parser;
use syn::spanned::Spanned;
use syn::visit_mut::VisitMut;
use syn::{Error, Expr, FnArg, GenericParam, Generics, ItemFn, Lifetime, Pat, PatType, ReturnType, Type, parse_quote};

use crate::signature::named_parts;
use crate::task::{Erase, marker};

#[derive(Default)]
struct Options {
    merge: Option<Expr>,
    resumable: bool,
}

fn parse_options(tokens: TokenStream) -> syn::Result<Options> {
    let mut options = Options::default();
    let parser = syn::meta::parser(|meta| {
        if meta.path.is_ident("merge") && options.merge.is_none() {
            options.merge = Some(meta.value()?.parse()?);
        } else if meta.path.is_ident("resumable") && !options.resumable {
            options.resumable = true;
        } else {
            return Err(meta.error("`#[walk]` takes only `merge = F` and `resumable`, once each"));
        }
        Ok(())
    });
    parser.parse2(tokens)?;
    Ok(options)
}

/// Takes out the parameter of type `&mut T`, and gives it and `T`.
fn take_total(signature: &mut syn::Signature) -> syn::Result<Option<(PatType, Type)>> {
    let mut total = None;
    for (index, input) in std::mem::take(&mut signature.inputs).into_iter().enumerate() {
        if let FnArg::Typed(parameter) = &input
            && let Type::Reference(reference) = &*parameter.ty
            && reference.mutability.is_some()
            && index > 0
        {
            if total.replace((parameter.clone(), (*reference.elem).clone())).is_some() {
                let message = "a walk has one total: make it a struct, and name its merge in `#[walk(merge = F)]`";
                return Err(Error::new_spanned(parameter, message));
            }
        } else {
            signature.inputs.push(input);
        }
    }
    Ok(total)
}

/// Takes out the type of the children, which may be an `impl`.
fn take_children(signature: &mut syn::Signature) -> syn::Result<Type> {
    if let Some(token) = signature.asyncness {
        return Err(Error::new(token.span, "a walk never waits, so it is a plain `fn`: remove `async`"));
    }
    if let Some(token) = signature.unsafety {
        let message = "a walk cannot be an `unsafe fn`, since the scheduler calls it: use an `unsafe` block";
        return Err(Error::new(token.span, message));
    }
    match std::mem::replace(&mut signature.output, ReturnType::Default) {
        ReturnType::Type(_, children) if !signature.inputs.is_empty() => Ok(*children),
        _ => Err(Error::new(
            signature.ident.span(),
            "a walk takes a node and returns its children: `fn f(node: Node) -> impl Iterator<Item = Node>`",
        )),
    }
}

/// The bound that lets an `impl` type use all of `generics`, and so not the borrow of the total.
fn captures(generics: &Generics) -> TokenStream {
    let names = generics.params.iter().map(|parameter| match parameter {
        GenericParam::Lifetime(parameter) => parameter.lifetime.to_token_stream(),
        GenericParam::Type(parameter) => parameter.ident.to_token_stream(),
        GenericParam::Const(parameter) => parameter.ident.to_token_stream(),
    });
    quote!(use<#(#names),*>)
}

/// Gives every `'_` the name that it has among the parameters.
struct Rename;

impl VisitMut for Rename {
    fn visit_lifetime_mut(&mut self, lifetime: &mut Lifetime) {
        if lifetime.ident == "_" {
            *lifetime = Lifetime::new("'__task", Span::call_site());
        }
    }
}

fn is_iterator(bound: &syn::TypeParamBound) -> bool {
    let syn::TypeParamBound::Trait(bound) = bound else { return false };
    bound.path.segments.last().is_some_and(|last| last.ident == "Iterator")
}

pub fn expand(options: TokenStream, function: TokenStream) -> syn::Result<TokenStream> {
    let Options { merge, resumable } = parse_options(options)?;
    let function: ItemFn = syn::parse2(function)?;
    let divisible = crate::ranged::divisible_body(&function);
    let ItemFn { attrs, vis, mut sig, block } = function;
    let (name, mut children, total) = (sig.ident.clone(), take_children(&mut sig)?, take_total(&mut sig)?);
    let (generics, parameters, _) = named_parts(sig)?;
    let captures = captures(&generics);
    Rename.visit_type_mut(&mut children);
    let mut divisible = divisible.filter(|_| matches!(children, Type::ImplTrait(_)));
    if let Type::ImplTrait(children) = &mut children {
        let bounds = std::mem::take(&mut children.bounds).into_iter();
        children.bounds.extend(bounds.filter(|bound| !matches!(bound, syn::TypeParamBound::PreciseCapture(_))));
        // A `Ranged` is no more than an iterator.
        divisible = divisible.filter(|_| children.bounds.iter().all(is_iterator));
        if divisible.is_some() {
            children.bounds.push(parse_quote!(::gtap_kernels::__private::Children));
        }
        children.bounds.push(parse_quote!(#captures));
    }
    let (total, output, merge) = match (total, merge) {
        (None, None) => (parse_quote!(_: &mut ()), parse_quote!(()), quote!(|(), ()| ())),
        (None, Some(merge)) => {
            return Err(Error::new(
                merge.span(),
                "there is no total to merge: add a parameter such as `count: &mut u64`",
            ));
        }
        (Some((total, ty)), None) => {
            (total, ty.clone(), quote_spanned!(ty.span()=> ::gtap_kernels::__private::add_totals))
        }
        (Some((total, ty)), Some(merge)) => (total, ty, quote!(#merge)),
    };

    let call_name = format_ident!("__{name}", span = Span::call_site());
    let (impl_generics, type_generics, bounds) = generics.split_for_impl();
    let call: Type = parse_quote!(#call_name #type_generics);
    let mut erased = call.clone();
    Erase.visit_type_mut(&mut erased);
    let fields = Vec::from_iter(parameters.iter().enumerate().map(|(index, parameter)| match &*parameter.pat {
        Pat::Ident(plain) => plain.ident.clone(),
        _ => format_ident!("argument{index}"),
    }));
    let (types, marker) = (Vec::from_iter(parameters.iter().map(|parameter| &parameter.ty)), marker(&generics));
    let ([node, shared @ ..], [node_type, shared_types @ ..]) = (&fields[..], &types[..]) else {
        unreachable!("the first parameter is never taken for the total")
    };
    let arguments: syn::DeriveInput = parse_quote! {
        #vis struct #call_name #impl_generics #bounds {
            __unstarted: ::gtap_kernels::__private::Unstarted, #(#fields: #types,)* __marker: #marker
        }
    };
    let data = crate::data::derive(&arguments)?;
    let is_lint = |attribute: &&syn::Attribute| {
        ["allow", "expect", "warn", "deny"].iter().any(|level| attribute.path().is_ident(level))
    };
    let (lints, others) =
        (attrs.iter().filter(is_lint), attrs.iter().filter(|attribute| !attribute.path().is_ident("expect")));
    let nested = types.iter().rev().fold(quote!(()), |rest, ty| quote!((#ty, #rest)));
    let checks =
        shared_types.iter().map(|ty| quote_spanned!(ty.span()=> ::gtap_kernels::__private::for_every_node::<#ty>();));
    let unlisted =
        format!("the walk `{name}` is spawned by a program that does not list it: add it to that `program!`");
    let own_total = syn::Ident::new("total", Span::mixed_site());
    let mut visit = quote_spanned!(children.span()=> Self::__visit(#own_total, #(#fields),*));
    if divisible.is_none() {
        visit = quote_spanned!(children.span()=> ::gtap_kernels::__private::Undivided(::core::iter::IntoIterator::into_iter(#visit)));
    }
    let block = divisible.unwrap_or(*block);
    Ok(quote! {
        #(#others)*
        #[inline(always)]
        #vis fn #name #impl_generics (#(#fields: #types),*) -> ::gtap_kernels::Call<#call> #bounds {
            let __unstarted = ::gtap_kernels::__private::Unstarted::NEW;
            ::gtap_kernels::__private::call(#call_name { __unstarted, #(#fields,)* __marker: ::core::marker::PhantomData })
        }

        #[doc(hidden)]
        #[allow(non_camel_case_types)]
        #[repr(C)]
        #arguments
        #data

        impl #impl_generics #call #bounds {
            #(#lints)*
            #[allow(clippy::implied_bounds_in_impls)]
            #[inline(always)]
            fn __visit(#total, #(#parameters),*) -> #children #block
        }

        unsafe impl #impl_generics ::gtap_kernels::Function for #call #bounds {
            type Output = #output;
            type Mode = ::gtap_kernels::ThreadMode;
            type Name = #erased;
            type Listed<__Rest> = (Self, __Rest);
            type Input = Self;
            const PATH: &'static str = ::core::concat!(::core::module_path!(), "::", ::core::stringify!(#name));
            const UNLISTED: &'static str = #unlisted;
            const QUEUES: u32 = 1;
            const WAITS: ::gtap_kernels::__private::Waits = ::gtap_kernels::__private::Waits::NONE;
            const WALK_WORDS: u32 = ::gtap_kernels::__private::walk_words::<Self>();
            const RESUMABLE: bool = #resumable;

            #[inline(always)]
            fn as_walk(visitor: impl ::gtap_kernels::__private::WalkVisitor) {
                visitor.visit::<Self>();
            }

            fn start<__Program: ::gtap_kernels::__private::Tasks>() -> impl ::core::future::Future<Output = Self::Output> + ::core::marker::Send {
                ::core::future::pending()
            }

            #[inline(always)]
            unsafe fn root_input(words: &[u32]) -> ::core::option::Option<Self> {
                ::core::option::Option::Some(unsafe { ::gtap_kernels::__private::Decoder::read(words, 0) })
            }
        }

        unsafe impl #impl_generics ::gtap_kernels::Task for #call #bounds {
            type Parameters = #nested;
        }

        unsafe impl #impl_generics ::gtap_kernels::__private::Walk for #call #bounds {
            type Node = #node_type;
            type Shared = (#(#shared_types,)*);

            #[inline(always)]
            fn split(self) -> (Self::Node, Self::Shared) {
                #(#checks)*
                (self.#node, (#(self.#shared,)*))
            }

            #[inline(always)]
            fn visit(#node: Self::Node, #own_total: &mut #output, (#(#shared,)*): Self::Shared)
                -> impl ::gtap_kernels::__private::Children<Item = Self::Node> + ::core::marker::Send + #captures
            {
                #visit
            }

            #[inline(always)]
            fn merge(left: #output, right: #output) -> #output {
                ::gtap_kernels::__private::combine_with(#merge, left, right)
            }
        }
    })
}
