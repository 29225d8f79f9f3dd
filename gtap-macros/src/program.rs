//! `program!`: the kernel's entry on the GPU, and the handle on the host.

use proc_macro2::{Literal, TokenStream};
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
        let ptx = embedded_ptx(&entry);
        let conditions = attributes.iter().filter(|attribute| attribute.path().is_ident("cfg"));
        quote! {
            #[cfg(not(target_os = "cuda"))]
            #(#attributes)*
            #visibility const #name: ::gtap_kernels::Program =
                ::gtap_kernels::__private::Parts::program(#listing, ::core::stringify!(#entry), #ptx);

            #[cfg(target_os = "cuda")]
            #(#conditions)*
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

/// The program's PTX, if `gtap-build` has compiled this crate: it then sets the variable.
fn embedded_ptx(entry: &Ident) -> TokenStream {
    let Some(path) = std::env::var_os("GTAP_PTX") else { return quote!(::core::option::Option::None) };
    let ptx = match std::fs::read_to_string(&path) {
        Ok(ptx) => crate::ptx::with_one_program(&ptx, &entry.to_string()),
        Err(error) => {
            let message = format!("cannot read {} ({error}): run `cargo clean`, and build again", path.display());
            return syn::Error::new(entry.span(), message).into_compile_error();
        }
    };
    let (len, bytes) = (ptx.len(), Literal::byte_string(ptx.as_bytes()));
    // A static is in the binary once, however many modules use the constant.
    quote!({
        static PTX: [u8; #len] = *#bytes;
        ::core::option::Option::Some(unsafe { ::core::str::from_utf8_unchecked(&PTX) })
    })
}
