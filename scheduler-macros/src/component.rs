//! `#[component]` on an `impl` block.

use proc_macro2::{Span, TokenStream};
use quote::{quote, quote_spanned};
use syn::ext::IdentExt;
use syn::spanned::Spanned;
use syn::{Error, ImplItem, Item, ItemImpl, Result, Type};

use crate::arguments::{self, Argument};
use crate::marks::{self, Declaration};
use crate::{all, error_with_help, keys, registration};

pub fn expand(arguments: TokenStream, item: &mut Item) -> Result<TokenStream> {
    let Item::Impl(block) = item else {
        let help = "write `#[component] impl YourType {}`, with the job methods inside";
        return Err(error_with_help(Span::call_site(), "`#[component]` goes on an `impl` block", help));
    };
    // Taken off before anything can fail, or each would add an error of its own.
    let mut methods = Vec::new();
    for item in &mut block.items {
        if let ImplItem::Fn(method) = item {
            let marks = marks::take(&mut method.attrs);
            if !marks.is_empty() {
                let cfgs: Vec<_> = method.attrs.iter().filter(|each| each.path().is_ident("cfg")).cloned().collect();
                methods.push((marks, cfgs, method.sig.clone()));
            }
        }
    }
    if let Some((path, _)) = &block.trait_ {
        let help = "put the job methods in a plain `impl` block; an `impl Job for X` takes `#[job]`";
        return Err(error_with_help(path.span(), "`#[component]` cannot go on a trait's `impl` block", help));
    }

    let arguments = arguments::parse(arguments)?;
    if let Some(other) = arguments.iter().find(|argument| !matches!(argument.key.as_str(), "config" | "name")) {
        return Err(keys::unknown(other, vec!["config", "name"]));
    }
    let own_name = type_name(block)?;
    let class = keys::find(&arguments, "name").map(Argument::name).transpose()?.unwrap_or(own_name);
    let owner = &*block.self_ty;

    let targets = all(methods.iter().map(|(marks, cfgs, signature)| {
        let target = registration::function(signature, Some(owner))?;
        let name = format!("{class}.{}", signature.ident.unraw());
        let registered = registration::register(&name, target, &Declaration::read(marks)?);
        Ok(quote!(#(#cfgs)* #registered))
    }))?;
    let bean_class = match keys::find(&arguments, "config").map(|config| (config.value.to_json().as_bool(), config)) {
        Some((Some(true), _)) => quote_spanned! {owner.span()=>
            ::scheduler_runtime::__private::inventory::submit! {
                ::scheduler_runtime::__private::BeanClass::new::<#owner>(#class, ::core::file!(), ::core::line!())
            }
        },
        Some((None, config)) => return Err(Error::new(config.value.span, "`config` takes no value")),
        _ => TokenStream::new(),
    };
    Ok(quote!(#bean_class #(#targets)*))
}

/// The name of the type that a block is for, without its module path.
pub fn type_name(block: &ItemImpl) -> Result<String> {
    if let Some(parameter) = block.generics.params.first() {
        let help = "write the block for one type, such as `impl Reports<Postgres>`";
        return Err(error_with_help(parameter.span(), "a job's `impl` block cannot be generic", help));
    }
    let mut owner = &*block.self_ty;
    // A type that came through `macro_rules!`.
    while let Type::Group(group) = owner {
        owner = &group.elem;
    }
    let last = if let Type::Path(path) = owner { path.path.segments.last() } else { None };
    last.map(|last| last.ident.unraw().to_string()).ok_or_else(|| Error::new(owner.span(), "expected a type's name"))
}
