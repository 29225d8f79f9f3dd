//! Awaiting a `par_` step: its rounds, its closures' variables, and the start of the body that its helper takes.

use proc_macro2::{Ident, Span, TokenStream};
use quote::{format_ident, quote, quote_spanned};
use syn::spanned::Spanned;
use syn::{Attribute, Expr, ExprMethodCall, parse_quote};

use crate::body::port;

/// Each step's name, and how many of its last arguments are closures.
const STEPS: [(&str, usize); 14] = [
    ("par_for_each", 1),
    ("par_reduce", 2),
    ("par_histogram", 1),
    ("par_fill", 0),
    ("par_copy_from", 0),
    ("par_scan", 1),
    ("par_scan_exclusive", 1),
    ("par_partition", 1),
    ("par_select_nth", 0),
    ("par_select_nth_by", 1),
    ("par_select_nth_by_key", 1),
    ("par_sort", 0),
    ("par_sort_by", 1),
    ("par_sort_by_key", 1),
];

/// Whether a step may work in the warp's scratch. `Site::help` checks that against its type.
pub fn stages(step: &ExprMethodCall) -> bool {
    !["par_for_each", "par_reduce", "par_fill", "par_copy_from"].iter().any(|name| step.method == name)
}

/// The call, and the place of its first closure, if `awaited` is a step.
pub fn as_step(awaited: &mut Expr) -> Option<(&mut ExprMethodCall, usize)> {
    match awaited {
        Expr::Paren(inner) => as_step(&mut inner.expr),
        Expr::Group(inner) => as_step(&mut inner.expr),
        Expr::MethodCall(call) => {
            let (_, closures) = STEPS.iter().find(|(name, _)| call.method == name)?;
            let first = call.args.len().saturating_sub(*closures);
            Some((call, first))
        }
        _ => None,
    }
}

fn hidden(name: &str, number: usize) -> Ident {
    format_ident!("{name}{number}", span = Span::mixed_site())
}

/// Has closure number `number` of a step take `variables` as one value, and ties its type to its proof's.
///
/// The closure stays the argument's last expression, so that it gets its parameters' types from the method.
pub fn enclose(argument: &mut Expr, number: usize, variables: &[Ident]) {
    let (proof, whole) = (hidden("proof", number), hidden("variables", number));
    if let Expr::Closure(closure) = argument {
        let body = &closure.body;
        closure.capture = Some(parse_quote!(move));
        *closure.body = parse_quote!({
            #[allow(unused_variables, clippy::let_unit_value)]
            let (#(#variables,)*) = #whole.get();
            #body
        });
    }
    let checked = variables.iter().map(|name| quote_spanned!(name.span()=> ::gtap_kernels::__private::captured(#name)));
    let label = syn::Lifetime::new("'closure", Span::mixed_site());
    *argument = parse_quote!(#label: {
        if false {
            break #label #proof.closure();
        }
        #[allow(unused_variables)]
        let #whole = #proof.hold((#(#checked,)*));
        #argument
    });
}

/// The expression that awaits step `number`, given the one that awaits a round.
pub fn wait(
    step: &Expr,
    closures: usize,
    number: usize,
    await_round: impl FnOnce(&Ident) -> TokenStream,
) -> TokenStream {
    let proofs = Vec::from_iter((0..closures).map(|closure| hidden("proof", closure)));
    let [value, site, running, round] = ["step", "own", "running", "round"].map(|name| hidden(name, 0));
    // No code of the user's is in its scope, and with this span an error in its type shows the step.
    let output = Ident::new("__output", step.span());
    let (label, known_site) = (syn::Lifetime::new("'step", Span::mixed_site()), hidden("site", number));
    let (wait, number) = (await_round(&round), number as u32);
    let start = quote_spanned!(step.span()=> ::gtap_kernels::__private::Site::start(#value, (#(#proofs,)*), #number));
    quote! {{
        #(let #proofs = unsafe { ::gtap_kernels::__private::Captures::new() };)*
        match #step {
            #value => #label: {
                let mut #running = match unsafe { #start } {
                    (_, ::gtap_kernels::__private::Started::Done(#output)) => break #label #output,
                    (#site, ::gtap_kernels::__private::Started::Running(#running)) => {
                        #known_site = #site;
                        #running
                    }
                };
                loop {
                    let #round = match unsafe { #running.next() } {
                        ::gtap_kernels::__private::Next::Done(#output) => break #label #output,
                        ::gtap_kernels::__private::Next::Round(#round) => #round,
                    };
                    #wait
                }
            }
        }
    }}
}

/// What a function starts with, given the `cfg` attributes of each of its `steps`. A helper gets no further.
pub fn help(steps: &[Vec<Attribute>]) -> Option<TokenStream> {
    let (port, tile) = (port(), hidden("tile", 0));
    let (sites, numbers) = (Vec::from_iter((0..steps.len()).map(|step| hidden("site", step))), 0..steps.len() as u32);
    (!steps.is_empty()).then(|| {
        quote! {
            #(#(#steps)* let mut #sites = ::gtap_kernels::__private::Site::NEW;)*
            if let ::core::option::Option::Some(#tile) = #port.tile() {
                match #tile.step {
                    #(#(#steps)* #numbers => unsafe { ::gtap_kernels::__private::Site::help(#sites, #port, #tile) },)*
                    _ => {}
                }
                match ::core::future::pending::<::core::convert::Infallible>().await {}
            }
        }
    })
}
