//! The syntax inside an attribute: `key = literal`, `key = [a, b]`, `key(inner = literal)` and a bare `key`.

use proc_macro2::{Span, TokenStream};
use serde_json::{Number, Value};
use syn::ext::IdentExt;
use syn::parse::{Parse, ParseStream, Parser};
use syn::{Error, Ident, Lit, LitStr, Result, Token, token};

use crate::error_with_help;

pub struct Argument {
    pub key: String,
    pub key_span: Span,
    pub value: Written,
}

/// A value, and where it is.
pub struct Written {
    pub form: Form,
    pub span: Span,
}

pub enum Form {
    Scalar(Value),
    List(Vec<Written>),
    Table(Vec<Argument>),
}

pub fn parse(tokens: TokenStream) -> Result<Vec<Argument>> {
    table.parse2(tokens)
}

fn table(input: ParseStream) -> Result<Vec<Argument>> {
    let arguments: Vec<_> = input.parse_terminated(Argument::parse, Token![,])?.into_iter().collect();
    for (index, argument) in arguments.iter().enumerate() {
        if arguments[..index].iter().any(|earlier| earlier.key == argument.key) {
            return Err(Error::new(argument.key_span, format!("`{}` is given twice", argument.key)));
        }
    }
    Ok(arguments)
}

impl Parse for Argument {
    fn parse(input: ParseStream) -> Result<Self> {
        let (key, key_span) = if input.peek(LitStr) {
            let text: LitStr = input.parse()?;
            if input.is_empty() || input.peek(Token![,]) {
                let help = format!("say what it is, as in `cron = {:?}`", text.value());
                return Err(error_with_help(text.span(), "this value has no key", help));
            }
            (text.value(), text.span())
        } else {
            let name = Ident::parse_any(input)?;
            (name.unraw().to_string(), name.span())
        };
        let value = if input.peek(token::Paren) {
            let inner;
            syn::parenthesized!(inner in input);
            Written { form: Form::Table(table(&inner)?), span: key_span }
        } else if input.is_empty() || input.peek(Token![,]) {
            Written { form: Form::Scalar(true.into()), span: key_span }
        } else {
            input.parse::<Token![=]>()?;
            input.parse()?
        };
        Ok(Self { key, key_span, value })
    }
}

impl Parse for Written {
    fn parse(input: ParseStream) -> Result<Self> {
        let (span, inner);
        span = input.span();
        let form = if input.peek(token::Bracket) {
            syn::bracketed!(inner in input);
            Form::List(inner.parse_terminated(Self::parse, Token![,])?.into_iter().collect())
        } else if input.peek(token::Brace) {
            syn::braced!(inner in input);
            Form::Table(table(&inner)?)
        } else {
            let help =
                "put text in quotes; for a value that is set elsewhere, write a placeholder: \"${name:default}\"";
            Form::Scalar(scalar(&input.parse().map_err(|_| error_with_help(span, "expected a literal", help))?)?)
        };
        Ok(Self { form, span })
    }
}

fn scalar(literal: &Lit) -> Result<Value> {
    let (digits, suffix) = match literal {
        Lit::Str(text) => return Ok(text.value().into()),
        Lit::Bool(flag) => return Ok(flag.value.into()),
        Lit::Int(number) => (number.base10_digits(), number.suffix()),
        Lit::Float(number) => (number.base10_digits(), number.suffix()),
        _ => return Err(Error::new(literal.span(), "expected a string, a number, `true` or `false`")),
    };
    if !suffix.is_empty() {
        return Err(error_with_help(literal.span(), "a number takes no suffix", format!("write \"{digits}{suffix}\"")));
    }
    let number = match literal {
        Lit::Int(_) => digits.parse().ok().and_then(Number::from_i128),
        _ => digits.parse().ok().and_then(Number::from_f64),
    };
    number.map(Value::Number).ok_or_else(|| Error::new(literal.span(), "this number is too large"))
}

impl Written {
    /// The value with every key as written.
    pub fn to_json(&self) -> Value {
        match &self.form {
            Form::Scalar(value) => value.clone(),
            Form::List(items) => items.iter().map(Self::to_json).collect(),
            Form::Table(table) => table.iter().map(|argument| (&argument.key, argument.value.to_json())).collect(),
        }
    }

    /// A scalar as text, which is how a file's value is read too.
    pub fn text(&self) -> Option<String> {
        match &self.form {
            Form::Scalar(Value::String(text)) => Some(text.clone()),
            Form::Scalar(other) => Some(other.to_string()),
            _ => None,
        }
    }
}

impl Argument {
    /// The value of `name`, `group` or `trigger`.
    pub fn name(&self) -> Result<String> {
        let refuse = |why: &str| Err(Error::new(self.value.span, format!("`{}` {why}", self.key)));
        match &self.value.form {
            Form::Scalar(Value::String(name)) if name.trim().is_empty() => refuse("cannot be empty"),
            Form::Scalar(Value::String(name)) if name.contains("${") => refuse("cannot hold a placeholder"),
            Form::Scalar(Value::String(name)) if self.key == "group" && name.contains('/') => refuse("cannot hold `/`"),
            Form::Scalar(Value::String(name)) => Ok(name.clone()),
            _ => refuse("takes a string"),
        }
    }
}
