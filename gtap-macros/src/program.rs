//! `program!`: the kernel's entry on the GPU, and the handle on the host.

use proc_macro2::TokenStream;
use quote::{format_ident, quote};
use syn::parse::{Parse, ParseStream};
use syn::punctuated::Punctuated;
use syn::{Attribute, Ident, Path, PathArguments, Token, Visibility};

pub struct Program {
    attributes: Vec<Attribute>,
    visibility: Visibility,
    name: Ident,
    functions: Punctuated<Path, Token![,]>,
}

impl Parse for Program {
    fn parse(input: ParseStream<'_>) -> syn::Result<Self> {
        let usage = |error: syn::Error| {
            syn::Error::new(
                error.span(),
                "expected a name and its tasks: `program!(pub NAME: first_task, second_task)`",
            )
        };
        let (attributes, visibility) = (input.call(Attribute::parse_outer)?, input.parse()?);
        let name = input.parse().map_err(usage)?;
        input.parse::<Token![:]>().map_err(usage)?;
        let functions = Punctuated::parse_terminated(input)?;
        if functions.is_empty() {
            return Err(usage(input.error("")));
        }
        Ok(Self { attributes, visibility, name, functions })
    }
}

impl Program {
    pub fn expand(&self) -> TokenStream {
        let Self { attributes, visibility, name, functions } = self;
        let functions = functions.iter().rev().map(|function| {
            let mut function = function.clone();
            for segment in &mut function.segments {
                if let PathArguments::AngleBracketed(arguments) = &mut segment.arguments {
                    arguments.colon2_token.get_or_insert_default();
                }
            }
            function
        });
        let listing = quote!(&::gtap_kernels::__private::Listing::EMPTY #(.after(#functions))*);
        let (entry, shape) = (format_ident!("gtap_{name}"), format_ident!("gtap_{name}_shape"));
        // `gtap-build` sets the variable for the crate that it compiled.
        let ptx = match std::env::var_os("GTAP_PTX") {
            Some(_) => quote!(::core::option::Option::Some(::core::include_str!(::core::env!("GTAP_PTX")))),
            None => quote!(::core::option::Option::None),
        };
        quote! {
            #[cfg(not(target_os = "cuda"))]
            #(#attributes)*
            #visibility const #name: ::gtap_kernels::Program =
                ::gtap_kernels::__private::Parts::program(#listing, ::core::stringify!(#entry), #ptx);

            #[cfg(target_os = "cuda")]
            #[allow(non_snake_case, non_upper_case_globals)]
            const _: () = {
                #[unsafe(no_mangle)]
                static #shape: ::gtap_kernels::abi::Shape = ::gtap_kernels::__private::shape_of(#listing);

                #[unsafe(no_mangle)]
                unsafe extern "ptx-kernel" fn #entry(launch: ::gtap_kernels::abi::Launch) {
                    unsafe { ::gtap_kernels::__private::kernel_of(#listing, &launch) }
                }
            };
        }
    }
}
