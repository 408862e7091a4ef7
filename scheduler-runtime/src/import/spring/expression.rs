//! The few `#{…}` expressions that schedules are written with. Any other is left to a person.

use std::collections::HashMap;
use std::sync::Arc;

use super::Context;
use super::definition::{Kind, Value};
use super::values::constant;
use crate::config::syntax::Span;
use crate::import::findings::Known;
use crate::import::properties::{Piece, Resolved};
use crate::import::secrets::is_secret;

impl Context<'_, '_> {
    pub(super) fn evaluate(&mut self, mut text: &str, span: Span) -> Known<Resolved> {
        let mut pieces = Vec::new();
        while let Some((before, rest)) = text.split_once("#{")
            && let Some((expression, after)) = rest.split_once('}')
        {
            let piece =
                match arithmetic(expression).map(|number| number.to_string()).or_else(|| literal(expression.trim())) {
                    Some(text) => Piece::Text(text),
                    None => self.property(expression.trim(), span)?,
                };
            pieces.extend([Piece::Text(before.into()), piece]);
            text = after;
        }
        pieces.push(Piece::Text(text.into()));
        // Joined, so that a `$` and a `{` from two of them are still escaped.
        let resolved = Resolved(pieces);
        let has_secret = resolved.0.iter().any(|piece| matches!(piece, Piece::Secret(..)));
        Ok(if has_secret { resolved } else { Resolved::literal(&resolved.plain().unwrap_or_default()) })
    }

    /// `settings['key']`, `settings[key]` or `settings.key`, of a properties bean.
    fn property(&mut self, expression: &str, span: Span) -> Known<Piece> {
        let (name, key) = expression.split_once(['[', '.']).unwrap_or_default();
        let key = key.trim_end_matches(']').trim().trim_matches(['\'', '"']);
        let bean = self
            .declared(name.trim_start_matches('@'))
            .filter(|bean| bean.kind().to_lowercase().contains("properties"));
        if let Some(bean) = bean {
            if !self.property_sets.contains_key(&bean.span) {
                let value = Value::new(Kind::Bean(Arc::clone(&bean)), span);
                let settings = self.nested(span, |context| context.settings(&value))?;
                let set: HashMap<_, _> = settings.into_iter().map(|setting| (setting.key, setting.value)).collect();
                self.property_sets.insert(bean.span, Arc::new(set));
            }
            // A named file wins here too.
            let named =
                self.importer.properties.named.contains_key(key).then(|| self.importer.properties.get(key)).flatten();
            if let Some(value) =
                named.map(|it| it.value).or_else(|| self.property_sets.get(&bean.span)?.get(key).cloned())
            {
                self.importer.legible(&value, span)?;
                self.importer.findings.copy(value.len(), span)?;
                return Ok(if is_secret(key, &value) { Piece::Secret(key.into(), value) } else { Piece::Text(value) });
            }
        }
        self.importer.findings.unknown(span, format!("only Java can tell what `#{{{expression}}}` gives"))
    }
}

/// A sum of products, such as `5 * 60 * 1000`.
fn arithmetic(expression: &str) -> Option<i64> {
    let factor = |text: &str| text.trim().trim_end_matches(['L', 'l']).parse::<i64>().ok();
    let product = |term: &str| term.split('*').try_fold(1_i64, |product, text| product.checked_mul(factor(text)?));
    expression.split('+').try_fold(0_i64, |sum, term| sum.checked_add(product(term)?))
}

/// Quoted text, one of Quartz's constants, or the name that a zone is made from.
fn literal(expression: &str) -> Option<String> {
    let quoted =
        |text: &str| Some(text.strip_prefix('\'')?.strip_suffix('\'')?.to_owned()).filter(|it| !it.contains('\''));
    if let Some(argument) = expression.strip_prefix("T(java.util.TimeZone).getTimeZone(") {
        return quoted(argument.strip_suffix(')')?);
    }
    let is_constant = expression.starts_with("T(org.quartz.") && !expression.ends_with(')');
    if is_constant { Some(constant(expression).into()) } else { quoted(expression) }
}
