//! A report as one page that loads and runs nothing.

use lair_protocol::text::{self, escape_html as escape};

use super::{Report, Score, tokens};
use crate::{Outcome, Trial};

const STYLE: &str = include_str!("report.css");
/// The style has a class for each.
const COLOURS: u32 = 4;
/// The edges of the plot's field.
const LEFT: f64 = 56.0;
const RIGHT: f64 = 620.0;
const TOP: f64 = 16.0;
const BOTTOM: f64 = 296.0;

impl Report {
    pub(crate) fn to_html(&self) -> String {
        let scores = &self.summary.variants;
        let rows = scores.iter().zip(1..).map(|(score, number)| {
            format!(
                "<tr class=\"v{}\"><td>{number}</td>{}</tr>\n",
                number % COLOURS,
                elements("td", &score.cells())
            )
        });
        let (headings, rows) = (elements("th", &Score::HEADINGS), rows.collect::<String>());
        format!(
            "<!doctype html>\n<html lang=\"en\">\n<meta charset=\"utf-8\">\n\
             <meta http-equiv=\"Content-Security-Policy\" content=\"default-src 'none'; style-src 'unsafe-inline'\">\n\
             <meta name=\"viewport\" content=\"width=device-width, initial-scale=1\">\n\
             <title>lair eval</title>\n<style>\n{STYLE}</style>\n<h1>lair eval</h1>\n<p>{}</p>\n\
             <table>\n<tr><th></th>{headings}</tr>\n{rows}</table>\n{}\n\
             <h2>Success against cost</h2>\n{}\n<h2>Task by task</h2>\n\
             <p><code>lair sessions show ID</code> opens a trial, and <code>lair diff ID</code> prints its change.</p>\n\
             {}\n</html>\n",
            self.heading(),
            elements("p", &self.summary.remarks()),
            plot(scores),
            self.tasks(),
        )
    }

    fn heading(&self) -> String {
        let usage = &self.summary.usage;
        let cost = usage.cost_usd.map(|cost| format!(", {}", text::dollars(cost))).unwrap_or_default();
        let date = jiff::Timestamp::now().strftime("%F %R UTC");
        format!("{date}. Trials: {}. In all: {} tokens{cost}.", self.trials.len(), text::count(tokens(usage)))
    }

    fn tasks(&self) -> String {
        let labels: Vec<_> = self.summary.variants.iter().map(|score| &score.variant).collect();
        let row = |trials: &[Trial]| {
            let cell = |label: &&String| {
                let own: String = trials.iter().filter(|trial| trial.variant == **label).map(trial).collect();
                format!("<td>{own}</td>")
            };
            format!(
                "<tr><td>{}</td>{}</tr>\n",
                escape(&trials[0].task),
                labels.iter().map(cell).collect::<String>()
            )
        };
        let rows: String = self.trials.chunk_by(|one, other| one.task == other.task).map(row).collect();
        format!("<table class=\"tasks\">\n<tr><th>Task</th>{}</tr>\n{rows}</table>", elements("th", &labels))
    }
}

fn trial(trial: &Trial) -> String {
    let (word, session) = (trial.outcome.word(), trial.session.map(|id| id.short()).unwrap_or_default());
    // A broken task's cause is among the remarks.
    let cause = if trial.outcome == Outcome::Broken { "" } else { &trial.cause };
    format!(
        "<div><b class=\"{word}\">{word}</b> <code>{session}</code><small>{}</small></div>",
        escape(cause)
    )
}

fn elements(tag: &str, texts: &[impl AsRef<str>]) -> String {
    texts.iter().map(|text| format!("<{tag}>{}</{tag}>", escape(text.as_ref()))).collect()
}

/// Each variant is its number, on a bar that spans its interval. Tokens stand in where a price is not known.
fn plot(scores: &[Score]) -> String {
    let tried = || scores.iter().zip(1..).filter(|(score, _)| score.trials > 0);
    let has_prices = tried().all(|(score, _)| score.usage.cost_usd.is_some_and(|cost| cost > 0.0));
    let cost = |score: &Score| {
        score.usage.cost_usd.filter(|_| has_prices).unwrap_or(tokens(&score.usage) as f64)
            / score.trials as f64
    };
    let step = round_up(tried().map(|(score, _)| cost(score) * 1.1).fold(1e-6, f64::max) / 4.0);
    let (widest, decimals) = (step * 4.0, (-step.log10().floor()).max(2.0) as usize);
    let (x, y) = (|share: f64| LEFT + share * (RIGHT - LEFT), |rate: f64| BOTTOM - rate * (BOTTOM - TOP));
    let tick = |share: f64| {
        let amount = if has_prices {
            format!("${:.decimals$}", widest * share)
        } else {
            text::count((widest * share) as u64)
        };
        let (x, y, percent) = (x(share), y(share), share * 100.0);
        format!(
            "<path d=\"M{LEFT} {y}H{RIGHT}\"/><text x=\"26\" y=\"{y}\">{percent}%</text>\
             <text x=\"{x}\" y=\"318\">{amount}</text>\n"
        )
    };
    let mark = |(score, number): (&Score, u32)| {
        let (x, [low, high], y) = (x(cost(score) / widest), score.interval.map(y), y(score.rate));
        // Caps of different widths tell apart the bars of variants that cost the same.
        let (colour, cap) = (number % COLOURS, f64::from(4 + 3 * (number % COLOURS)));
        let (left, right) = (x - cap, x + cap);
        format!(
            "<g class=\"v{colour}\"><path d=\"M{x:.1} {low:.1}V{high:.1}M{left:.1} {low:.1}H{right:.1}M{left:.1} {high:.1}H{right:.1}\"/>\
             <circle cx=\"{x:.1}\" cy=\"{y:.1}\" r=\"10\"/><text x=\"{x:.1}\" y=\"{y:.1}\">{number}</text>\
             <text class=\"name\" x=\"{:.1}\" y=\"{y:.1}\">{}</text></g>\n",
            x + 16.0,
            escape(&score.variant)
        )
    };
    format!(
        "<svg viewBox=\"0 0 820 352\" role=\"img\" aria-label=\"The share of tasks solved, against the cost of a trial\">\n\
         {}{}<text x=\"338\" y=\"342\">{} for each trial</text></svg>",
        [0.0, 0.25, 0.5, 0.75, 1.0].map(tick).concat(),
        tried().map(mark).collect::<String>(),
        if has_prices { "Dollars" } else { "Tokens" }
    )
}

/// To 1, 2 or 5 times a power of ten.
fn round_up(amount: f64) -> f64 {
    let unit = 10_f64.powf(amount.log10().floor());
    [1.0, 2.0, 5.0]
        .map(|factor| factor * unit)
        .into_iter()
        .find(|round| *round >= amount)
        .unwrap_or(10.0 * unit)
}
