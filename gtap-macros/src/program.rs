//! `program!`: the kernel's entry on the GPU, and the handle on the host.

use proc_macro2::{Literal, TokenStream};
use quote::quote;
use syn::parse::{Parse, ParseStream};
use syn::punctuated::Punctuated;
use syn::{Attribute, Ident, Path, PathArguments, Token, Visibility};

use crate::entry::Declaration;
use crate::modules::{self, Assembled, Modules};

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
        let functions = functions.iter().map(|function| {
            let mut function = function.clone();
            for segment in &mut function.segments {
                if let PathArguments::AngleBracketed(arguments) = &mut segment.arguments {
                    arguments.colon2_token.get_or_insert_default();
                }
            }
            function
        });
        let functions = Vec::from_iter(functions);
        let declared = declared(&functions, if functions.len() <= MOST_IN_A_ROW { MOST_IN_A_ROW } else { 2 });
        let listing = quote!(&#declared.listing());
        let declaration = Declaration::new(name, self.functions.iter());
        let (entry, origin) = (declaration.fresh_symbol(), declaration.origin());
        let (shape_symbol, origin_symbol) = (format!("{entry}_shape"), format!("{entry}_origin"));
        let registers_symbol = format!("{entry}_registers");
        let kernel = embedded_kernel(name, &declaration)
            .unwrap_or_else(|message| syn::Error::new(name.span(), message).into_compile_error());
        let conditions = attributes.iter().filter(|attribute| attribute.path().is_ident("cfg"));
        quote! {
            #[cfg(not(target_os = "cuda"))]
            #(#attributes)*
            #visibility const #name: ::gtap_kernels::Program =
                ::gtap_kernels::__private::Parts::program(#listing, #kernel);

            #[cfg(target_os = "cuda")]
            #(#conditions)*
            const _: () = {
                #[unsafe(export_name = #shape_symbol)]
                static __GTAP_SHAPE: ::gtap_kernels::abi::Shape = ::gtap_kernels::__private::shape_of(#listing);

                #[unsafe(export_name = #registers_symbol)]
                static __GTAP_REGISTERS: [::core::primitive::u8; 256] =
                    ::gtap_kernels::abi::registers::default_limits(&::gtap_kernels::__private::shape_of(#listing));

                #[unsafe(export_name = #origin_symbol)]
                static __GTAP_ORIGIN: [::core::primitive::u8; #origin.len()] = *#origin.first_chunk().unwrap();

                #[unsafe(export_name = #entry)]
                unsafe extern "ptx-kernel" fn __gtap_kernel(__launch: ::gtap_kernels::abi::Launch) {
                    unsafe { ::gtap_kernels::__private::kernel_of(#listing, &__launch) }
                }
            };
        }
    }
}

/// A program of more functions than this is a balanced tree.
const MOST_IN_A_ROW: usize = 4;

/// An expression whose type has the `functions`, halved until there are few enough for a `row`.
fn declared(functions: &[Path], row: usize) -> TokenStream {
    if functions.len() > row {
        let (first, second) = functions.split_at(functions.len() / 2);
        let (first, second) = (declared(first, row), declared(second, row));
        return quote!(#first.then(#second));
    }
    let last_first = functions.iter().rev();
    quote!(::gtap_kernels::__private::Declared::EMPTY #(.after(::gtap_kernels::__private::Listing::EMPTY.after(#last_first)))*)
}

/// An expression for the kernel's symbol, and its PTX and machine code if there are any.
fn embedded_kernel(name: &Ident, declaration: &Declaration) -> Result<TokenStream, String> {
    let stem = &declaration.stem;
    let Some(modules) = Modules::of_this_crate() else { return Ok(quote!((#stem, ::core::option::Option::None, &[]))) };
    let mut entries = modules.entries()?;
    entries.retain(|entry| declaration.is_namesake(entry));
    // Wherever it was declared: each target may have its own `program!`, under a `cfg`.
    if let [only] = &entries[..] {
        return embed(&modules, &only.symbol, &only.file);
    }
    entries.retain(|entry| declaration.may_be(entry));
    let arms = entries.iter().map(|entry| {
        let origin = Literal::byte_string(entry.origin.as_bytes());
        if entries.iter().filter(|other| other.origin == entry.origin).count() == 1 {
            let kernel = embed(&modules, &entry.symbol, &entry.file)?;
            return Ok(quote!(#origin => #kernel,));
        }
        let message = format!(
            "one macro call declares the program `{name}` twice in one module, so their kernels cannot be told \
             apart: pass each its name as an argument of the macro, or put each in a module of its own"
        );
        Ok(quote!(#origin => ::core::panic!(#message),))
    });
    let arms = arms.collect::<Result<TokenStream, String>>()?;
    // No kernel has the bare stem for a symbol, so the runtime reports it as missing.
    let (origin, missing) = (declaration.origin(), embed(&modules, stem, modules::NONE)?);
    Ok(quote!(match #origin { #arms _ => #missing }))
}

fn embed(modules: &Modules, symbol: &str, file: &str) -> Result<TokenStream, String> {
    let ptx = included(modules, file, modules.read(file)?.len());
    let machine_code = modules.machine_code(file)?.into_iter().map(|Assembled { file, bytes, arch, registers, cuda }| {
        let cubin = included(modules, &file, bytes);
        quote!(::gtap_kernels::__private::MachineCode { arch: #arch, registers: #registers, cuda: #cuda, cubin: #cubin })
    });
    // The PTX has just been read as text.
    Ok(
        quote!((#symbol, ::core::option::Option::Some(unsafe { ::core::str::from_utf8_unchecked(#ptx) }), const { &[#(#machine_code),*] })),
    )
}

/// A static is in the binary once, however many modules use the constant.
fn included(modules: &Modules, file: &str, len: usize) -> TokenStream {
    let path = modules.path(file).display().to_string();
    quote!({
        static BYTES: [::core::primitive::u8; #len] = *::core::include_bytes!(#path);
        &BYTES
    })
}
