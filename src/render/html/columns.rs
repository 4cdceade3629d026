//! An explanation on the page: a card for each selected column, and a table of the others that can be searched.

use super::prose::Prose;
use crate::diagnostic::quoted;
use crate::explain::percent;
use crate::render::explanation::{VERDICTS, carriers, with_verdict};
use crate::render::scale::Scale;
use crate::render::section::Bar;
use crate::render::text::{amount, clip, plain, spelling, thousands};
use crate::result::{Explanation, Level, Selection, Standing};
use askama::Template;

const MOST_CARDS: usize = 40;
const MOST_LEVELS: usize = 12;
const LONGEST_LEVEL: usize = 32;
const LONGEST_UNBROKEN: usize = 18;
/// A browser lays out this many rows in a few seconds.
const MOST_OTHERS: usize = 25_000;
const MOST_PRINTED: usize = 150;

/// The page's policy lets no other script run. After an edit, the browser test fails and shows the new hash.
const SCRIPT: &str = include_str!("search.js");
pub const SCRIPT_HASH: &str = "sha256-JmkU+IWJh4Yctd9rjEKxIMLoo/VKBTei/S/UDp5qAXU=";

#[derive(Template)]
#[template(
    ext = "html",
    source = r#"<section>
<h2>How each column acts</h2>
<p class="note">Each chart groups the rows by that one column. The dashed line is the figure for all rows.
A chart shows what goes together, which need not be a cause.</p>
<div class="cards">
{% for card in cards -%}
<article class="card">
<h3>{{ card.name }}</h3>
<p>{{ card.why|safe }}</p>
{% if !card.levels.is_empty() -%}
<table class="effect"><caption>{{ card.caption|safe }}</caption>
{% for level in card.levels -%}
<tr{% if level.is_missing %} class="missing"{% endif %}><th scope="row"><span{% if level.label.len() <= LONGEST_UNBROKEN %} class="word"{% endif %}>{{ level.label }}</span>
{%- if let Some(class) = level.commonest %} <small>(most often {{ class }})</small>{% endif %}</th>
<td class="number count">{{ level.rows }}</td><td class="number">{{ level.value }}</td>
<td class="bar"><div style="{{ level.bar.css() }}"></div><span style="left:{{ card.overall }}"></span></td></tr>
{% endfor -%}
</table>
{% endif -%}
{% if !card.facts.is_empty() -%}
<dl>{% for (label, fact) in card.facts %}<dt>{{ label }}</dt><dd>{{ fact|safe }}</dd>{% endfor %}</dl>
{% endif -%}
</article>
{% endfor -%}
</div>
{% if omitted > 0 %}<p class="note">The other {{ omitted }} are in the table below.</p>{% endif -%}
</section>
"#
)]
pub struct Cards {
    cards: Vec<Card>,
    omitted: usize,
}

struct Card {
    name: String,
    why: Prose,
    caption: Prose,
    levels: Vec<Drawn>,
    /// Where the line for all rows lies, as a CSS length.
    overall: String,
    facts: Vec<(&'static str, Prose)>,
}

struct Drawn {
    label: String,
    commonest: Option<String>,
    is_missing: bool,
    rows: String,
    value: String,
    bar: Bar,
}

impl Cards {
    pub fn of(selection: &Selection) -> Option<Self> {
        let selected = with_verdict(selection, Standing::Selected);
        let shown = &selected[..selected.len().min(MOST_CARDS)];
        // Charts of the same figure share a scale, so that their bars can be compared.
        let scale_for = |found: &Explanation| {
            let name = found.effect_on.as_ref().map(|response| &response.name);
            let alike = shown.iter().filter(|other| other.1.effect_on.as_ref().map(|response| &response.name) == name);
            Scale::covering(alike.flat_map(|other| &other.1.effect).map(|level| level.value).chain([0.0]))
        };
        let cards: Vec<Card> = shown.iter().map(|(name, found)| Card::new(name, found, scale_for(found))).collect();
        (!cards.is_empty()).then_some(Self { cards, omitted: selected.len() - shown.len() })
    }
}

impl Card {
    fn new(name: &str, found: &Explanation, scale: Scale) -> Self {
        let substitutes: Vec<String> = (found.substitutes.iter().flatten())
            .map(|other| format!("{} wins back {}", quoted(&other.feature), percent(other.share)))
            .collect();
        let mut facts = Vec::from_iter((!substitutes.is_empty()).then(|| ("Substitutes", substitutes.join(", "))));
        facts.extend(carriers(found).map(|names| ("Rank correlation", names)));
        let mut card = Self {
            name: plain(name),
            why: Prose::new(&found.why),
            caption: Prose::new(""),
            levels: Vec::new(),
            overall: String::new(),
            facts: facts.into_iter().map(|(label, fact)| (label, Prose::new(&fact))).collect(),
        };
        let Some(response) = &found.effect_on else { return card };
        let drawn = |level: &Level| Drawn {
            label: clip(&plain(&level.label), LONGEST_LEVEL),
            commonest: level.commonest.as_ref().map(|class| clip(&plain(class), LONGEST_LEVEL)),
            is_missing: level.missing,
            rows: amount(level.rows, "row"),
            value: response.spell(level.value),
            bar: Bar::new(level.value, scale),
        };
        card.caption = Prose::new(&format!("Bars: {} ({} overall)", response.name, response.spell(response.overall)));
        card.levels = found.effect.iter().take(MOST_LEVELS).map(drawn).collect();
        card.overall = format!("{:.1}%", 100.0 * scale.fraction(response.overall));
        card
    }
}

#[derive(Template)]
#[template(
    ext = "html",
    source = r#"<section>
<h2>The other columns</h2>
<dl class="legend">{% for (verdict, meaning) in legend %}<dt>{{ verdict }}</dt><dd>{{ meaning }}</dd>{% endfor %}</dl>
<input id="search" type="search" placeholder="Search names, verdicts and reasons" aria-label="Search the columns" hidden>
<span id="found" role="status"></span>
<div class="long"><table class="rows" id="others">
<thead><tr><th>column</th><th>verdict</th><th>why</th></tr></thead>
<tbody>
{% for (name, verdict, why) in rows -%}
<tr{% if loop.index > MOST_PRINTED %} class="late"{% endif %}><td>{{ name }}</td> <td>{{ verdict }}</td> <td>{{ why|safe }}</td></tr>
{% endfor -%}
</tbody></table></div>
{% if rows.len() > MOST_PRINTED %}<p class="note on-paper">Only the first {{ MOST_PRINTED }} are printed.</p>{% endif -%}
{% if let Some(omitted) = omitted %}<p class="note">and {{ omitted }} more in the JSON result</p>{% endif -%}
<script>{{ SCRIPT|safe }}</script>
</section>
"#
)]
pub struct Others {
    legend: Vec<(String, &'static str)>,
    rows: Vec<(String, String, Prose)>,
    omitted: Option<String>,
}

impl Others {
    pub fn of(selection: &Selection) -> Option<Self> {
        let (mut legend, mut columns) = (Vec::new(), Vec::new());
        for (verdict, meaning) in VERDICTS {
            let mut own = with_verdict(selection, verdict);
            if verdict == Standing::Selected {
                own.drain(..own.len().min(MOST_CARDS));
            }
            if !own.is_empty() {
                legend.push((format!("{} {}", thousands(own.len()), spelling(verdict)), meaning));
            }
            columns.extend(own);
        }
        // Noise is most of a wide table, and the least worth listing.
        columns.sort_by_key(|column| column.1.verdict == Standing::NoSignal);
        let row =
            |(name, found): &(&String, &Explanation)| (plain(name), spelling(found.verdict), Prose::new(&found.why));
        (!columns.is_empty()).then(|| Self {
            legend,
            rows: columns.iter().take(MOST_OTHERS).map(row).collect(),
            omitted: columns.len().checked_sub(MOST_OTHERS).filter(|&more| more > 0).map(thousands),
        })
    }
}
