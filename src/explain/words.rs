//! The sentence that goes with each verdict.

use super::effect::{Effect, Shape};
use crate::diagnostic::quoted;
use crate::judge::Estimate;
use crate::result::{Exclusion, Reason, Response, Substitute};

/// `value` to this many significant digits, or to a whole number where it has more.
pub fn rounded(value: f64, digits: usize) -> String {
    if value != 0.0 && !(1e-4..1e15).contains(&value.abs()) {
        return format!("{value:.0$e}", digits - 1);
    }
    let decimals = if value == 0.0 { 0.0 } else { digits as f64 - 1.0 - value.abs().log10().floor() };
    let text = format!("{:.1$}", value + 0.0, decimals.max(0.0) as usize);
    if text.contains('.') { text.trim_end_matches('0').trim_end_matches('.').to_owned() } else { text }
}

/// A share such as `12%` or `0.4%`.
pub fn percent(share: f64) -> String {
    format!("{}%", rounded(100.0 * share, if share.abs() < 0.01 { 1 } else { 2 }))
}

impl Response {
    /// One of its values, as sentences and charts write it.
    pub(crate) fn spell(&self, value: f64) -> String {
        if self.is_share { percent(value) } else { rounded(value, 3) }
    }
}

/// "`a`, `b` and `c`".
pub fn all_of(names: &[String]) -> String {
    match names.iter().map(|name| quoted(name)).collect::<Vec<_>>().as_slice() {
        [] => String::new(),
        [only] => only.clone(),
        [first @ .., last] => format!("{} and {last}", first.join(", ")),
    }
}

/// What is known of a selected column beside its effect.
#[derive(Default)]
pub struct Worth {
    /// `None` past the features that are measured.
    pub loss: Option<Estimate>,
    pub substitutes: Vec<Substitute>,
    /// The selected column beside which it tells most.
    pub partner: Option<String>,
    /// A selected column that resembles it closely.
    pub double: Option<String>,
}

/// Whether a loss or a gain is beyond chance, and large enough to show in three decimals.
pub fn is_clear(estimate: Estimate) -> bool {
    estimate.score > estimate.error.max(0.0005)
}

pub fn selected(effect: &Effect, worth: &Worth, bundle: Option<&str>, is_kept: bool) -> String {
    let subject = bundle.map_or_else(|| "it".to_owned(), |name| format!("its bundle {}", quoted(name)));
    let cost = match (worth.loss, worth.substitutes.first(), &worth.double) {
        (None, ..) => "it comes too late in a long selection for its loss to be measured".to_owned(),
        (Some(loss), Some(best), _) => format!(
            "without {subject} D² falls by {:.3}, and {} wins back {} of that",
            loss.score,
            quoted(&best.feature),
            percent(best.share)
        ),
        (Some(loss), None, _) if is_clear(loss) => {
            format!("without {subject} D² falls by {:.3}, and no similar column makes up for that", loss.score)
        }
        (.., Some(double)) => format!("little is lost without {subject} while {} stays", quoted(double)),
        _ => format!("these rows show no clear loss without {subject}"),
    };
    let sentence = format!("{}; {cost}{}.", of_effect(effect, worth), if is_kept { " (--keep put it in)" } else { "" });
    sentence[..1].to_uppercase() + &sentence[1..]
}

fn of_effect(Effect { response, levels, shape }: &Effect, worth: &Worth) -> String {
    let (name, value) = (&response.name, |place: usize| response.spell(levels[place].value));
    let alone = match *shape {
        Shape::Flat => "alone it shows no clear effect".to_owned(),
        Shape::InGaps { filled } => format!(
            "its signal is in its gaps: {name} is {} where it is missing and {} elsewhere",
            value(levels.len() - 1),
            response.spell(filled)
        ),
        Shape::Trend { first, last } => {
            let verb = if levels[last].value > levels[first].value { "rises" } else { "falls" };
            format!("as it grows, {name} {verb} from {} to {}", value(first), value(last))
        }
        Shape::Uneven { lowest, highest } => format!(
            "{name} runs from {} at {} to {} at {}",
            value(lowest),
            quoted(&levels[lowest].label),
            value(highest),
            quoted(&levels[highest].label)
        ),
    };
    let together =
        worth.partner.as_ref().map(|partner| format!(", but it acts mostly together with {}", quoted(partner)));
    alone + &together.unwrap_or_default()
}

pub fn redundant(covers: &[String]) -> String {
    format!("Most of what it tells is already in {}.", all_of(covers))
}

pub fn used_through(made: &[String]) -> String {
    format!("It is used through {}, so it must still be collected.", all_of(made))
}

pub fn copy(original: &str) -> String {
    format!("It is an exact copy of {}.", quoted(original))
}

/// `gain` is what it would add, with its `partner` if it needs one. `reason` is what set the selection's size.
pub fn weak(gain: Option<Estimate>, partner: Option<&str>, d2: f64, reason: Reason) -> String {
    /// The size rule lets a hundredth of D² go, so a gain of several is no rounding of that.
    const NOTABLE: f64 = 0.03;
    let own = match partner {
        Some(partner) => format!("It tells something only together with {}", quoted(partner)),
        None => "It tells something of its own".to_owned(),
    };
    match gain.filter(|&gain| is_clear(gain)) {
        Some(gain) if gain.score > (NOTABLE * d2).max(2.0 * gain.error) => {
            let cause = match reason {
                Reason::K | Reason::MaxSize | Reason::Budget => "the limit on the selection left no room for it",
                _ => "the selection passed it over",
            };
            format!("{own} and would add {:.3} to D², but {cause}.", gain.score)
        }
        Some(gain) => format!("{own}, but would add only {:.3} to D².", gain.score),
        None => format!("{own}, but too little to earn a place."),
    }
}

pub const FAINT: &str = "It is related to the target, but adds nothing clear to the selected columns.";

pub fn no_signal(is_adjusted: bool) -> String {
    let beyond = if is_adjusted { "what the covariates tell" } else { "chance" };
    format!("These rows show no link with the target beyond {beyond}.")
}

pub fn unusable(reason: Exclusion) -> &'static str {
    match reason {
        Exclusion::Constant => "It has the same value in every row.",
        Exclusion::Empty => "It is empty in every row.",
        Exclusion::Nested => "It holds lists or records, which no model here reads.",
        Exclusion::Date => "It is a date, and new rows will have other dates.",
        Exclusion::Identifier => "It names rows rather than describes them, so it would not carry over to new ones.",
        Exclusion::Duplicate => "It is an exact copy of another column.",
        Exclusion::Unscorable => "The criterion cannot score a column of its type.",
    }
}
