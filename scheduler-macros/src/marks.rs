//! The `#[job]` and `#[scheduled]` attributes of one item, and what they declare together.

use proc_macro2::{Span, TokenStream};
use quote::{ToTokens, quote};
use syn::punctuated::Punctuated;
use syn::spanned::Spanned;
use syn::{Attribute, Error, Meta, Result, Token, parse_quote};

use crate::arguments::{self, Argument};
use crate::{all, error_with_help, keys};

#[derive(Clone, Copy, PartialEq)]
pub enum MarkKind {
    Job,
    Scheduled,
}

/// One attribute.
pub struct Mark {
    pub kind: MarkKind,
    pub arguments: TokenStream,
    pub span: Span,
    /// The predicates of each `cfg_attr` around it.
    pub conditions: Vec<TokenStream>,
}

/// Takes our attributes off an item.
pub fn take(attributes: &mut Vec<Attribute>) -> Vec<Mark> {
    let mut marks = Vec::new();
    attributes.retain_mut(|attribute| sift(&mut attribute.meta, &[], &mut marks));
    marks
}

/// Moves what is ours from `meta` to `marks`, and says whether to keep it.
fn sift(meta: &mut Meta, conditions: &[TokenStream], marks: &mut Vec<Mark>) -> bool {
    let Some(name) = meta.path().segments.last().map(|last| last.ident.clone()) else { return true };
    let kind = match name.to_string().as_str() {
        "job" => MarkKind::Job,
        "scheduled" => MarkKind::Scheduled,
        "cfg_attr" => {
            // The compiler has not yet expanded those inside an `impl` block.
            let parts = meta
                .require_list()
                .and_then(|list| list.parse_args_with(Punctuated::<Meta, Token![,]>::parse_terminated));
            let mut parts = parts.into_iter().flatten();
            let Some(predicate) = parts.next() else { return true };
            let conditions = [conditions, &[predicate.to_token_stream()]].concat();
            let before = marks.len();
            let kept: Vec<_> =
                parts.filter_map(|mut part| sift(&mut part, &conditions, marks).then_some(part)).collect();
            if marks.len() > before {
                *meta = parse_quote!(cfg_attr(#predicate, #(#kept),*));
                return !kept.is_empty();
            }
            return true;
        }
        _ => return true,
    };
    let arguments = match &*meta {
        Meta::Path(_) => TokenStream::new(),
        Meta::List(list) => list.tokens.clone(),
        Meta::NameValue(pair) => pair.value.to_token_stream(),
    };
    marks.push(Mark { kind, arguments, span: meta.path().span(), conditions: conditions.to_vec() });
    false
}

/// What the attributes of one item declare.
pub struct Declaration {
    pub name: Option<String>,
    pub group: Option<String>,
    pub triggers: Vec<Trigger>,
    /// Where the first attribute is.
    pub span: Span,
    /// A `cfg` predicate that holds if any of the attributes applies.
    pub condition: TokenStream,
}

/// One `#[scheduled]`.
pub struct Trigger {
    pub name: Option<String>,
    pub keys: String,
    pub span: Span,
    pub condition: TokenStream,
}

impl Mark {
    fn condition(&self) -> TokenStream {
        let conditions = &self.conditions;
        quote!(all(#(#conditions),*))
    }

    fn read(&self) -> Result<(Vec<Argument>, Option<Trigger>)> {
        let arguments = arguments::parse(self.arguments.clone())?;
        if self.kind == MarkKind::Job {
            return match arguments.iter().find(|argument| argument.key != "name") {
                None => Ok((arguments, None)),
                Some(other) => Err(error_with_help(
                    other.key_span,
                    "`#[job]` takes only `name`",
                    "it registers a target; declare the job with `#[scheduled]`, or in a file",
                )),
            };
        }
        let keys = keys::to_json(&arguments, self.span)?;
        let name = keys::find(&arguments, "trigger").map(Argument::name).transpose()?;
        Ok((arguments, Some(Trigger { name, keys, span: self.span, condition: self.condition() })))
    }
}

impl Declaration {
    pub fn read(marks: &[Mark]) -> Result<Self> {
        let (arguments, triggers): (Vec<_>, Vec<_>) = all(marks.iter().map(Mark::read))?.into_iter().unzip();
        // Attributes under different conditions may never apply together. If they do, loading finds their clashes.
        for (later, mark) in marks.iter().enumerate() {
            for earlier in 0..later {
                let together = marks[earlier].condition().to_string() == mark.condition().to_string();
                check_agreement(&arguments[earlier], &arguments[later], together)?;
                if let (Some(first), Some(second), true) = (&triggers[earlier], &triggers[later], together) {
                    check_distinct(first, second)?;
                }
            }
        }
        let named = |key| arguments.iter().find_map(|each| keys::find(each, key)).map(Argument::name).transpose();
        let conditions = marks.iter().map(Mark::condition);
        Ok(Self {
            name: named("name")?,
            group: named("group")?,
            triggers: triggers.into_iter().flatten().collect(),
            span: marks.first().map_or_else(Span::call_site, |mark| mark.span),
            condition: quote!(any(#(#conditions),*)),
        })
    }
}

fn check_agreement(earlier: &[Argument], later: &[Argument], together: bool) -> Result<()> {
    let is_shared = |key: &str| matches!(key, "name" | "group") || together && keys::is_the_jobs(key);
    for argument in later.iter().filter(|argument| is_shared(&argument.key)) {
        if keys::find(earlier, &argument.key).is_some_and(|other| other.value.to_json() != argument.value.to_json()) {
            let message = format!("`{}` is the job's, and an earlier attribute gives it another value", argument.key);
            return Err(error_with_help(argument.key_span, message, "write it once: it holds for every trigger"));
        }
    }
    Ok(())
}

fn check_distinct(first: &Trigger, second: &Trigger) -> Result<()> {
    match &second.name {
        _ if first.name != second.name => Ok(()),
        Some(name) => Err(Error::new(second.span, format!("two triggers are named `{name}`"))),
        None => Err(error_with_help(second.span, "a second trigger needs a name", "add `trigger = \"name\"`")),
    }
}
