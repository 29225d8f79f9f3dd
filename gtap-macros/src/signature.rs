//! Reading a task's options and signature.

use proc_macro2::{Span, TokenStream};
use syn::parse::Parser;
use syn::spanned::Spanned;
use syn::visit_mut::{self, VisitMut};
use syn::{Error, Expr, FnArg, Generics, Lifetime, PatType, ReturnType, Type, parse_quote};

#[derive(Default)]
pub struct Options {
    pub block: bool,
    pub warp: bool,
    pub each: bool,
    pub queues: Option<Expr>,
    pub reduce: Option<Expr>,
}

impl Options {
    pub fn parse(tokens: TokenStream) -> syn::Result<Self> {
        let (mut options, mut seen) = (Self::default(), Vec::new());
        let parser = syn::meta::parser(|meta| {
            if seen.contains(&meta.path.get_ident().cloned()) {
                return Err(meta.error("this option is given twice: remove one"));
            }
            seen.push(meta.path.get_ident().cloned());
            match meta.path.get_ident().map(ToString::to_string).as_deref() {
                Some("block") => options.block = true,
                Some("warp") => options.warp = true,
                Some("each") => options.each = true,
                Some("queues") => options.queues = Some(meta.value()?.parse()?),
                Some("reduce") => options.reduce = Some(meta.value()?.parse()?),
                _ => {
                    return Err(meta.error(
                        "unknown option: `#[task]` takes `block`, `warp`, `queues = N`, `each` and `reduce = F`",
                    ));
                }
            }
            Ok(())
        });
        parser.parse2(tokens)?;
        match (&options.reduce, &options.queues) {
            (Some(reduce), _) if !options.each => {
                Err(Error::new(reduce.span(), "`reduce` is for the body of a loop: add `each`"))
            }
            _ if options.block && options.warp => {
                Err(Error::new(Span::call_site(), "a task runs on a block or on a warp: remove `block` or `warp`"))
            }
            (_, Some(queues)) if options.handle().is_some() => Err(Error::new(
                queues.span(),
                "a block or a warp runs one such task at a time, so queues would not help: remove `queues`",
            )),
            _ => Ok(options),
        }
    }

    /// The type that stands for the task's threads, if it has several.
    pub fn handle(&self) -> Option<&'static str> {
        self.block.then_some("Block").or(self.warp.then_some("Warp"))
    }
}

/// A task's signature, with every lifetime named and every type parameter `'static`.
pub struct Signature {
    pub generics: Generics,
    /// The parameters that the runtime supplies: the `Block` or `Warp`, and the item.
    pub block: Option<PatType>,
    pub item: Option<PatType>,
    /// The parameters that a caller passes.
    pub passed: Vec<PatType>,
    pub output: Type,
}

impl Signature {
    pub fn parse(signature: syn::Signature, options: &Options) -> syn::Result<Self> {
        if signature.asyncness.is_none() {
            return Err(Error::new(signature.fn_token.span, "a task is an `async fn`: add `async`"));
        }
        if let Some(token) = signature.unsafety {
            return Err(Error::new(
                token.span,
                "a task cannot be an `unsafe fn`, since the scheduler calls it: use an `unsafe` block",
            ));
        }
        let name = signature.ident.span();
        let (generics, mut passed, output) = named_parts(signature)?;
        let takes_block = passed.first().zip(options.handle()).is_some_and(|(first, handle)| {
            matches!(&*first.ty, Type::Path(ty) if ty.path.segments.last().is_some_and(|last| last.ident == handle))
        });
        let block = takes_block.then(|| passed.remove(0));
        if options.each && passed.is_empty() {
            return Err(Error::new(
                name,
                "the body of a loop takes its item first: add a parameter such as `index: u32`",
            ));
        }
        let item = options.each.then(|| passed.remove(0));
        Ok(Self { generics, block, item, passed, output })
    }
}

/// The generics, parameters and result of a task or a walk, with every lifetime named and every type parameter `'static`.
pub fn named_parts(mut signature: syn::Signature) -> syn::Result<(Generics, Vec<PatType>, Type)> {
    let mut lifetimes = NameLifetimes::default();
    lifetimes.visit_signature_mut(&mut signature);
    if let Some(error) = lifetimes.error {
        return Err(error);
    }
    let mut generics = signature.generics;
    if lifetimes.used {
        generics.params.insert(0, parse_quote!('__task));
    }
    generics.type_params_mut().for_each(|parameter| parameter.bounds.push(parse_quote!('static)));

    let typed = |input| match input {
        FnArg::Typed(parameter) => Ok(parameter),
        FnArg::Receiver(receiver) => {
            Err(Error::new(receiver.span(), "a task cannot take `self`: make it a free function"))
        }
    };
    let parameters = signature.inputs.into_iter().map(typed).collect::<syn::Result<_>>()?;
    let output = match signature.output {
        ReturnType::Default => parse_quote!(()),
        ReturnType::Type(_, ty) => *ty,
    };
    Ok((generics, parameters, output))
}

/// Gives every `'_` one name, which serves because views are covariant, and refuses references.
#[derive(Default)]
struct NameLifetimes {
    used: bool,
    error: Option<Error>,
}

impl VisitMut for NameLifetimes {
    fn visit_lifetime_mut(&mut self, lifetime: &mut Lifetime) {
        if lifetime.ident == "_" {
            *lifetime = Lifetime::new("'__task", Span::call_site());
            self.used = true;
        }
    }

    fn visit_type_mut(&mut self, ty: &mut Type) {
        let message = match ty {
            Type::Reference(_) | Type::Ptr(_) => {
                "a child may run on another multiprocessor, which cannot reach its parent's locals: pass a copy, or a `View` of a buffer or of a `Scratch`"
            }
            Type::ImplTrait(_) => {
                "a `program!` must be able to name a task's types: use a type parameter in place of `impl`"
            }
            _ => return visit_mut::visit_type_mut(self, ty),
        };
        self.error.get_or_insert_with(|| Error::new_spanned(ty, message));
    }
}
