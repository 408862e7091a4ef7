//! The code that registers a target and its annotations: one static each, and no new types.

use proc_macro2::{Group, Span, TokenStream, TokenTree};
use quote::{ToTokens, quote, quote_spanned};
use syn::ext::IdentExt;
use syn::spanned::Spanned;
use syn::{FnArg, GenericParam, Ident, ItemImpl, Pat, PatType, Receiver, ReceiverKind, Result, ReturnType};
use syn::{Safety, Signature, Type};

use crate::marks::Declaration;
use crate::{all, error_with_help};

/// The parts of a `Registration` that come from the annotated item.
pub struct Target {
    kind: TokenStream,
    needs: Vec<TokenStream>,
    call: TokenStream,
}

/// A function, or a method or an associated function of `owner`.
pub fn function(signature: &Signature, owner: Option<&Type>) -> Result<Target> {
    check(signature)?;
    let (name, context) = (&signature.ident, context());
    let inputs = signature.inputs.iter().map(|input| match input {
        FnArg::Receiver(receiver) => {
            let borrow = borrow_of(receiver)?;
            let need = quote_spanned!(owner.span()=> __p::Need::receiver::<#owner>());
            Ok((need, quote_spanned!(receiver.span()=> #borrow __p::receiver::<#owner>(&#context)?)))
        }
        FnArg::Typed(parameter) => self::parameter(parameter, owner),
    });
    let (needs, arguments): (Vec<_>, Vec<_>) = all(inputs)?.into_iter().unzip();
    let path = owner.map_or_else(|| name.to_token_stream(), |owner| quote!(<#owner>::#name));
    let own_name = name.unraw().to_string();
    let kind = if owner.is_some() { quote!(Method(#own_name)) } else { quote!(Function) };
    let returned = match &signature.output {
        ReturnType::Default => None,
        ReturnType::Type(_, returned) => Some(returned.span()),
    };
    let invocation = quote_spanned!(name.span()=> #path(#(#arguments),*));
    Ok(Target { kind, needs, call: call(&invocation, signature.asyncness.is_some(), name.span(), returned) })
}

/// An `impl Job for X`.
pub fn class(block: &ItemImpl) -> Target {
    let (owner, context) = (&block.self_ty, context());
    let span = owner.span();
    let invocation = quote_spanned! {span=>
        <#owner as ::scheduler_runtime::Job>::execute(&__p::job_value::<#owner>(&#context)?, #context)
    };
    let needs = vec![quote_spanned!(span=> __p::Need::data::<#owner>())];
    Target { kind: quote!(Class), needs, call: call(&invocation, true, span, Some(span)) }
}

/// The statics for `target`, which is called `default_name` unless its attributes rename it.
pub fn register(default_name: &str, Target { kind, needs, call }: Target, declaration: &Declaration) -> TokenStream {
    let name = declaration.name.as_deref().unwrap_or(default_name);
    let group = optional(declaration.group.as_deref());
    let annotations = declaration.triggers.iter().map(|trigger| {
        let (trigger_name, keys, condition) = (optional(trigger.name.as_deref()), &trigger.keys, &trigger.condition);
        let place =
            quote_spanned!(trigger.span=> file: ::core::file!(), line: ::core::line!(), column: ::core::column!());
        quote! {
            #[cfg(#condition)]
            const _: () = {
                #[__p::linkme::distributed_slice(__p::ANNOTATIONS)]
                #[linkme(crate = __p::linkme)]
                static __ANNOTATION: __p::Annotation =
                    __p::Annotation { target: #name, group: #group, trigger: #trigger_name, keys: #keys, #place };
            };
        }
    });
    let place = quote_spanned!(declaration.span=> file: ::core::file!(), line: ::core::line!());
    let condition = &declaration.condition;
    quote! {
        #[cfg(#condition)]
        #[allow(deprecated, clippy::all, clippy::pedantic)]
        const _: () = {
            use ::scheduler_runtime::__private as __p;

            #[__p::linkme::distributed_slice(__p::TARGETS)]
            #[linkme(crate = __p::linkme)]
            static __TARGET: __p::Registration =
                __p::Registration { name: #name, kind: __p::Kind::#kind, needs: &[#(#needs),*], call: #call, #place };
            #(#annotations)*
        };
    }
}

fn context() -> Ident {
    Ident::new("__context", Span::mixed_site())
}

fn optional(text: Option<&str>) -> TokenStream {
    text.map_or_else(|| quote!(::core::option::Option::None), |text| quote!(::core::option::Option::Some(#text)))
}

/// `span` gets the error if the future is not `Send`, and `returned` if the return type will not do.
fn call(invocation: &TokenStream, is_async: bool, span: Span, returned: Option<Span>) -> TokenStream {
    let context = context();
    let value = if is_async { quote!(#invocation.await) } else { invocation.clone() };
    let body = match returned {
        None => quote!(::core::result::Result::Ok(#value)),
        Some(span) => quote_spanned! {span=>
            #[allow(unused_imports)]
            use __p::{ByChain as _, ByDebug as _, ByDisplay as _, BySendChain as _};
            let __returned = #value;
            #[allow(unreachable_code)]
            __p::split(__returned).map_err(|__error| (&&&&__p::probe(&__error)).describer()(__error))
        },
    };
    if is_async {
        quote_spanned!(span=> __p::Call::Async(|#context| __p::boxed(async move { #body })))
    } else {
        quote_spanned!(span=> __p::Call::Blocking(|#context| { #body }))
    }
}

fn check(signature: &Signature) -> Result<()> {
    let generic = signature.generics.params.iter().find(|each| !matches!(each, GenericParam::Lifetime(_)));
    let help = "call it from a plain function, and annotate that";
    match (generic, &signature.safety) {
        (Some(generic), _) => Err(error_with_help(generic.span(), "a job cannot be generic", help)),
        (_, Safety::Unsafe(word)) => Err(error_with_help(word.span, "a job cannot be `unsafe`", help)),
        _ => Ok(()),
    }
}

/// What to put before the bean's `Arc` to get the receiver.
fn borrow_of(receiver: &Receiver) -> Result<TokenStream> {
    let refuse = |what: &str| {
        let help = "runs share the bean, so take `&self`, and keep what changes in a `Mutex` or an atomic";
        Err(error_with_help(receiver.self_token.span, format!("a job cannot take `{what}`"), help))
    };
    match &receiver.kind {
        ReceiverKind::Reference(_, _, None) => Ok(quote!(&*)),
        ReceiverKind::Reference(..) => refuse("&mut self"),
        ReceiverKind::Typed(_, kind) => match &**kind {
            Type::Reference(reference) if reference.mutability.is_some() => refuse("&mut self"),
            Type::Reference(_) => Ok(quote!(&)),
            _ => Ok(TokenStream::new()),
        },
        _ => refuse("self"),
    }
}

/// The parameter's need, and the expression for its value, each under the parameter's own `cfg`.
fn parameter(parameter: &PatType, owner: Option<&Type>) -> Result<(TokenStream, TokenStream)> {
    let span = parameter.ty.span();
    let help = "a job takes `JobContext`, `Data<T>` and `Bean<T>`, by value";
    match &*parameter.ty {
        Type::ImplTrait(_) => return Err(error_with_help(span, "a job cannot be generic", help)),
        Type::Reference(_) => return Err(error_with_help(span, "a job cannot take a reference", help)),
        _ => {}
    }
    let name = match &*parameter.pat {
        Pat::Ident(pattern) => pattern.ident.unraw().to_string(),
        _ => String::new(),
    };
    let name = optional(Some(name.trim_start_matches('_')));
    let (kind, context) = (without_self(parameter.ty.to_token_stream(), owner), context());
    let cfgs: Vec<_> = parameter.attrs.iter().filter(|attribute| attribute.path().is_ident("cfg")).collect();
    Ok((
        quote_spanned!(span=> #(#cfgs)* __p::Need::parameter::<#kind>(#name)),
        quote_spanned!(span=> #(#cfgs)* __p::extract::<#kind>(&#context, #name)?),
    ))
}

/// The statics stand outside the `impl` block, where `Self` means nothing.
fn without_self(tokens: TokenStream, owner: Option<&Type>) -> TokenStream {
    let replace = |token| match token {
        TokenTree::Ident(word) if word == "Self" && owner.is_some() => owner.to_token_stream(),
        TokenTree::Group(group) => {
            Group::new(group.delimiter(), without_self(group.stream(), owner)).into_token_stream()
        }
        other => other.into(),
    };
    tokens.into_iter().map(replace).collect()
}
