//! Calendars and their bases.

use std::collections::HashMap;

use super::{Item, Reader};
use crate::config::diagnostics::Problem;
use crate::config::keys::CALENDAR_KIND_KEYS;
use crate::config::keys::choices::{CalendarKind, Choice};
use crate::config::syntax::MAX_DEPTH;
use crate::model::{Calendar, Exclusion};
use crate::rules::validate;

/// Declared entries by name.
pub type Index<'n> = HashMap<&'n str, Item<'n>>;

impl Reader<'_> {
    /// A calendar with its bases written out. A base may be one of `named`.
    pub fn calendar<'n>(&mut self, item: Item<'n>, named: &Index<'n>) -> Option<Calendar> {
        self.check(item, validate::name("the calendar's name", item.key));
        self.calendar_link(item, named, &mut Vec::new())
    }

    fn calendar_link<'n>(&mut self, item: Item<'n>, named: &Index<'n>, chain: &mut Vec<Item<'n>>) -> Option<Calendar> {
        chain.push(item);
        let zone = self.optional(item, "zone", Self::zone);
        let description = self.optional(item, "description", Self::string);
        let own = self.exclusion(item).map(|excludes| Calendar { excludes, zone, base: None, description });
        if let Some(own) = &own {
            self.check(item, validate::calendar(own));
        }
        let Some(base) = item.get("base") else { return own };
        let base = self.base(base, named, chain)?;
        self.calendar_link(base, named, chain).and_then(|base| Some(own?.base(base)))
    }

    fn base<'n>(&mut self, base: Item<'n>, named: &Index<'n>, chain: &[Item<'n>]) -> Option<Item<'n>> {
        let span = base.node.span;
        if chain.len() >= MAX_DEPTH {
            let problem = Problem::new(span, format!("the chain of base calendars is over {MAX_DEPTH} long"));
            return self.fail(problem.help("merge calendars of the same kind"));
        }
        if base.node.is_map() {
            return Some(base);
        }
        let name = self.text(base)?;
        if self.placeholders.is_none() {
            let problem = Problem::new(span, "only a file can name its base calendar");
            return self.fail(problem.help("write the base calendar itself in place of its name"));
        }
        let found = self.look_up("calendar", &name, span, named)?;
        if let Some(start) = chain.iter().position(|link| std::ptr::eq(link.node, found.node)) {
            let names: Vec<_> = chain[start..].iter().map(|link| link.key).chain([found.key]).collect();
            let problem =
                Problem::new(span, format!("the base calendars go round in a circle: {}", names.join(" -> ")));
            return self.fail(problem.help("remove one `base`"));
        }
        let mut size = 0;
        found.node.each_text(&mut |text, _| size += 32 + text.len());
        self.exert(size, span).map(|()| found)
    }

    fn exclusion(&mut self, item: Item<'_>) -> Option<Exclusion> {
        let kind: CalendarKind = self.required(item, "kind", Self::choice)?;
        let own: &[&str] = match kind {
            CalendarKind::Annual | CalendarKind::Monthly => &["days"],
            CalendarKind::Weekly => &["daysOfWeek"],
            CalendarKind::Holiday => &["dates"],
            CalendarKind::Daily => &["from", "to", "invert"],
            CalendarKind::Cron => &["cron", "cronDialect"],
            CalendarKind::Custom => &["class", "properties"],
        };
        let foreign: Vec<_> = CALENDAR_KIND_KEYS.iter().copied().filter(|key| !own.contains(key)).collect();
        self.forbid(item, &foreign, &format!("has no meaning in a calendar of the kind `{}`", kind.word()));

        Some(match kind {
            CalendarKind::Annual => Exclusion::Annual(self.set_of(item, "days", Self::month_day)?),
            CalendarKind::Monthly => Exclusion::Monthly(self.set_of(item, "days", |reader, day| {
                reader.parsed(day, "a day of the month", "write a number from 1 to 31", |text| text.parse().ok())
            })?),
            CalendarKind::Weekly => Calendar::weekly(self.required(item, "daysOfWeek", Self::days_of_week)?).excludes,
            CalendarKind::Holiday => Exclusion::Holiday(self.set_of(item, "dates", Self::date)?),
            CalendarKind::Daily => {
                let (from, to) =
                    (self.required(item, "from", Self::time_of_day), self.required(item, "to", Self::time_of_day));
                let invert = self.optional(item, "invert", Self::flag).unwrap_or_default();
                Exclusion::Daily { from: from?, to: to?, invert }
            }
            CalendarKind::Cron => Exclusion::Cron(self.required(item, "cron", |reader, cron| reader.cron(item, cron))?),
            CalendarKind::Custom => Exclusion::Custom(self.custom(item)?),
        })
    }

    fn set_of<T: Ord>(
        &mut self,
        of: Item<'_>,
        key: &str,
        read: impl FnMut(&mut Self, Item<'_>) -> Option<T>,
    ) -> Option<std::collections::BTreeSet<T>> {
        self.required(of, key, |reader, list| reader.list(list, read)).map(FromIterator::from_iter)
    }
}
