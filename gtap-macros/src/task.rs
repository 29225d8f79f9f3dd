//! `#[task]`: a function that packs its arguments, and the impls that let the scheduler run them.
//!
//! For `async fn fib(n: u32)` it declares `fn fib(n: u32) -> Call<__fib>` and the struct `__fib` of the
//! arguments, which implements `Function`.

use proc_macro2::{Ident, Span, TokenStream};
use quote::{format_ident, quote, quote_spanned};
use syn::spanned::Spanned;
use syn::visit_mut::VisitMut;
use syn::{Block, Generics, ItemFn, Lifetime, Pat, Type, parse_quote};

use crate::body::{self, Rewriter};
use crate::signature::{Options, Signature};
use crate::{arms, captures, lanes, par};

struct Task {
    options: Options,
    signature: Signature,
    name: Ident,
    /// The struct of arguments, with its generic arguments.
    call: Type,
    /// The fields of that struct.
    fields: Vec<Ident>,
}

pub fn expand(options: TokenStream, function: TokenStream) -> syn::Result<TokenStream> {
    let options = Options::parse(options)?;
    let ItemFn { attrs, vis, sig, block } = syn::parse2(function)?;
    let name = sig.ident.clone();
    let signature = Signature::parse(sig, &options)?;
    let call_name = format_ident!("__{name}", span = Span::call_site());
    let (impl_generics, type_generics, bounds) = signature.generics.split_for_impl();
    let (call, impl_generics, bounds) =
        (parse_quote!(#call_name #type_generics), quote!(#impl_generics), quote!(#bounds));
    let fields = signature.passed.iter().enumerate().map(|(index, parameter)| match &*parameter.pat {
        Pat::Ident(plain) => plain.ident.clone(),
        _ => format_ident!("argument{index}"),
    });
    let task = Task { fields: fields.collect(), options, signature, name, call };

    let Task { name, call, fields, signature, .. } = &task;
    let types: Vec<_> = signature.passed.iter().map(|parameter| &parameter.ty).collect();
    let marker = marker(&signature.generics);
    let lints: Vec<_> = attrs
        .iter()
        .filter(|attribute| ["allow", "expect", "warn", "deny"].iter().any(|level| attribute.path().is_ident(level)))
        .collect();
    let others = attrs.iter().filter(|attribute| !attribute.path().is_ident("expect"));
    let arguments: syn::DeriveInput = parse_quote! {
        #vis struct #call_name #impl_generics #bounds { #(#fields: #types,)* __marker: #marker }
    };
    let data = crate::data::derive(&arguments)?;
    let (function, role) = (task.function(*block)?, task.role());
    Ok(quote! {
        #(#others)*
        #[inline(always)]
        #vis fn #name #impl_generics (#(#fields: #types),*) -> ::gtap_kernels::Call<#call> #bounds {
            ::gtap_kernels::__private::call(#call_name { #(#fields,)* __marker: ::core::marker::PhantomData })
        }

        #[doc(hidden)]
        #[allow(non_camel_case_types)]
        #arguments
        #data
        #(#lints)*
        #function
        #role
    })
}

/// A field type that uses all the parameters of `generics`.
pub fn marker(generics: &Generics) -> TokenStream {
    let lifetimes = generics.lifetimes().map(|parameter| &parameter.lifetime);
    let types = generics.type_params().map(|parameter| &parameter.ident);
    quote!(::core::marker::PhantomData<(#(&#lifetimes (),)* #(fn() -> #types,)*)>)
}

/// Replaces every lifetime with `'static`.
pub struct Erase;

impl VisitMut for Erase {
    fn visit_lifetime_mut(&mut self, lifetime: &mut Lifetime) {
        *lifetime = parse_quote!('static);
    }
}

impl Task {
    fn function(&self, body: Block) -> syn::Result<TokenStream> {
        let Self { options, signature, name, call, .. } = self;
        let (impl_generics, _, bounds) = signature.generics.split_for_impl();
        let mut erased = call.clone();
        Erase.visit_type_mut(&mut erased);
        let (output, port) = (&signature.output, body::port());
        let mode = if options.block { quote!(BlockMode) } else { quote!(ThreadMode) };
        let queues = options.queues.clone().unwrap_or_else(|| parse_quote!(1));
        let unlisted =
            format!("the task `{name}` is spawned by a program that does not list it: add it to that `program!`");
        let mut rewriter = Rewriter::of(&body);
        rewriter.is_warp = options.warp;
        let steps = self.steps(body.clone(), &mut rewriter);
        let (help, by_warp) = (par::help(&rewriter.steps), options.warp);
        if help.is_some() && options.handle().is_some() {
            let fix = if by_warp { "move it to one, and await that" } else { "use the `Block`'s collectives" };
            return Err(syn::Error::new(name.span(), format!("only a thread task can await a `par_` step: {fix}")));
        }
        let rest =
            if help.is_some() { quote!((::gtap_kernels::__private::Helper<Self>, __Rest)) } else { quote!(__Rest) };
        let (enter, waits, checks) = (Rewriter::enter(), rewriter.summary(&body), self.block_checks());
        let (stages, fans_out) = (rewriter.stages, options.each || rewriter.fans_out(&body));
        let input = if options.each {
            quote!(
                type Input = ::gtap_kernels::__private::Looped<Self>;
                const LOOPED: bool = true;
            )
        } else {
            quote! {
                type Input = Self;
                const TAKES_PLAIN: bool = <Self as ::gtap_kernels::Data>::IS_PLAIN;

                #[inline(always)]
                unsafe fn root_input(words: &[u32]) -> ::core::option::Option<Self> {
                    ::core::option::Option::Some(unsafe { ::gtap_kernels::__private::Decoder::read(words, 0) })
                }
            }
        };
        Ok(quote! {
            #[allow(non_shorthand_field_patterns, unused_assignments, unused_parens, clippy::blocks_in_conditions)]
            unsafe impl #impl_generics ::gtap_kernels::Function for #call #bounds {
                type Output = #output;
                type Mode = ::gtap_kernels::#mode;
                type Name = #erased;
                type Listed<__Rest> = (Self, #rest);
                const BY_WARP: bool = #by_warp;
                const STAGES: bool = #stages;
                const FANS_OUT: bool = #fans_out;
                const PATH: &'static str = ::core::concat!(::core::module_path!(), "::", ::core::stringify!(#name));
                const UNLISTED: &'static str = #unlisted;
                const QUEUES: u32 = { ::core::assert!(#queues > 0, "a task needs at least one queue"); #queues };
                const WAITS: ::gtap_kernels::__private::Waits = #waits;
                #input

                #[inline(always)]
                fn start<__Program: ::gtap_kernels::__private::Tasks>() -> impl ::core::future::Future<Output = Self::Output> + ::core::marker::Send {
                    #checks
                    ::core::convert::identity(#[inline(always)] async {
                        if false {
                            // Gives the block its type before the body is checked, as in an `async fn`.
                            return ::gtap_kernels::__private::never::<#output>();
                        }
                        #[allow(unused_mut)]
                        let mut #port = #enter;
                        #help
                        #steps
                    })
                }
            }
        })
    }

    /// The statements that take the input and run the user's body.
    fn steps(&self, mut body: Block, rewriter: &mut Rewriter) -> TokenStream {
        let signature = &self.signature;
        let (output, port) = (&signature.output, body::port());
        let parameters = signature.block.iter().chain(&signature.item).chain(&signature.passed);
        captures::enclose_all(&mut body, parameters.map(|parameter| (*parameter.pat).clone()));
        signature.block.iter().for_each(|block| arms::mark(&mut body, &block.pat));
        // A guarded task has a port only at its waits.
        if !rewriter.is_guarded {
            lanes::time_lanes(&mut body, matches!(output, Type::Tuple(tuple) if tuple.elems.is_empty()));
        }
        rewriter.visit_block_mut(&mut body);
        let runs_through = rewriter.body_waits == 0;
        let [input, item, arguments] = ["input", "item", "arguments"].map(|name| Ident::new(name, Span::mixed_site()));
        let block = signature.block.iter();
        let handle = if self.options.warp { quote!(this_warp) } else { quote!(this_block) };
        let bind_block = quote!(#(let #block = unsafe { ::gtap_kernels::__private::#handle() };)*);
        let (unpack, bindings) = self.unpack();
        let statements = &body.stmts;
        let statements = quote!(#bindings #(#statements)*);
        let Some(item_parameter) = &signature.item else {
            return quote!(#bind_block let #unpack = unsafe { #port.input() }; #statements);
        };

        let item_pattern = &item_parameter.pat;
        let leaf = if runs_through {
            let method = if self.options.reduce.is_some() { quote!(fold) } else { quote!(run) };
            quote!(#input.#method(#port, move |#item, #arguments| -> #output { #bind_block let (#item_pattern, #unpack) = (#item, #arguments); #statements }))
        } else {
            quote!(#bind_block let (#item_pattern, #unpack) = #input.only(); #statements)
        };
        let inner = self.options.reduce.as_ref().map(|_| {
            let wait = rewriter.wait(&quote!(#input.split()), (0, true), Span::call_site());
            quote! {
                let (#item, #input) = #input.is_inner();
                if #item {
                    return ::gtap_kernels::__private::combined(#wait);
                }
            }
        });
        quote!(let #input = unsafe { #port.input() }; #inner #leaf)
    }

    /// A pattern that takes the arguments apart, and the statements that bind them to the user's patterns.
    ///
    /// As in any `async fn`, what a pattern does not take is dropped after the body, last parameter first.
    fn unpack(&self) -> (TokenStream, TokenStream) {
        let fields = &self.fields;
        let wholes =
            Vec::from_iter((0..fields.len()).map(|index| format_ident!("whole{index}", span = Span::mixed_site())));
        let bindings = self.signature.passed.iter().zip(&wholes).map(|(parameter, whole)| match &*parameter.pat {
            pattern @ Pat::Ident(syn::PatIdent { by_ref: None, subpat: None, .. }) => quote!(let #pattern = #whole;),
            pattern => quote!(#[allow(unused_mut)] let mut #whole = #whole; let #pattern = #whole;),
        });
        (quote!(Self { #(#fields: #wholes,)* .. }), bindings.collect())
    }

    /// Every thread of a block or a warp gets the arguments, and the results of a `join`.
    fn block_checks(&self) -> Option<TokenStream> {
        let signature = &self.signature;
        let types = signature.item.iter().chain(&signature.passed).map(|parameter| &*parameter.ty);
        let checks = types
            .chain([&signature.output])
            .map(|ty| quote_spanned!(ty.span()=> ::gtap_kernels::__private::for_every_thread::<#ty>();));
        let output = &signature.output;
        let lasts = quote_spanned!(output.span()=> ::gtap_kernels::__private::block_result::<#output>(););
        self.options.handle().map(|_| quote!(#(#checks)* #lasts))
    }

    /// The impls that make it a spawnable task, or the body of a loop.
    fn role(&self) -> TokenStream {
        let Self { options, signature, call, .. } = self;
        let (impl_generics, _, bounds) = signature.generics.split_for_impl();
        let types = signature.passed.iter().map(|parameter| &parameter.ty);
        let Some(item) = &signature.item else {
            let parameters = types.rev().fold(quote!(()), |rest, ty| quote!((#ty, #rest)));
            return quote!(unsafe impl #impl_generics ::gtap_kernels::Task for #call #bounds { type Parameters = #parameters; });
        };
        let (item, output, reduces) = (&item.ty, &signature.output, options.reduce.is_some());
        let checks = types.map(|ty| quote_spanned!(ty.span()=> ::gtap_kernels::__private::for_every_item::<#ty>();));
        let kind = if reduces { quote!(Reduce) } else { quote!(ForEach) };
        let reduction = options.reduce.iter().map(|combine| {
            quote! {
                unsafe impl #impl_generics ::gtap_kernels::Reduction for #call #bounds {
                    #[inline(always)]
                    fn combine(left: #output, right: #output) -> #output {
                        ::gtap_kernels::__private::combine_with(#combine, left, right)
                    }
                }
            }
        });
        quote! {
            unsafe impl #impl_generics ::gtap_kernels::Body for #call #bounds {
                type Item = #item;
                const REDUCES: bool = #reduces;
                type Loop = ::gtap_kernels::__private::#kind<Self>;

                #[inline(always)]
                fn copy(&self) -> Self {
                    #(#checks)*
                    unsafe { ::core::ptr::read(self) }
                }
            }
            #(#reduction)*
        }
    }
}
