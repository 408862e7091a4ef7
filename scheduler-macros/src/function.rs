//! `#[job]` and `#[scheduled]` on a function, or on an `impl Job for X`.

use proc_macro2::TokenStream;
use syn::ext::IdentExt;
use syn::spanned::Spanned;
use syn::{Attribute, Item, Result, parse_quote};

use crate::marks::{self, Declaration, Mark};
use crate::{component, error_with_help, registration};

pub fn expand(first: Mark, item: &mut Item) -> Result<TokenStream> {
    let span = first.span;
    // The first attribute handles its repeats too, so that the target is registered once.
    let with_repeats = |attributes: &mut Vec<Attribute>| {
        Declaration::read(&std::iter::once(first).chain(marks::take(attributes)).collect::<Vec<_>>())
    };
    match item {
        Item::Fn(function) => {
            let (declaration, signature) = (with_repeats(&mut function.attrs), &function.sig);
            if let Some(receiver) = signature.receiver() {
                let help = "put `#[component]` on its `impl` block, which must not be a trait's";
                return Err(error_with_help(receiver.span(), "this method is outside a `#[component]`", help));
            }
            let target = registration::function(signature, None)?;
            Ok(registration::register(&signature.ident.unraw().to_string(), target, &declaration?))
        }
        Item::Impl(block) if block.trait_.is_some() => {
            let declaration = with_repeats(&mut block.attrs)?;
            // `async fn execute` names its return type, which is how the trait is meant to be implemented.
            block.attrs.push(parse_quote!(#[allow(refining_impl_trait)]));
            let name = component::type_name(block)?;
            Ok(registration::register(&name, registration::class(block), &declaration))
        }
        _ => Err(error_with_help(
            span,
            "this attribute goes on a function, a method or an `impl Job for X`",
            "an `impl` block with job methods takes `#[component]`",
        )),
    }
}
