//! The report as one self-contained page.

use cacheline_record::{Metric, Record};
use maud::{DOCTYPE, Html, html};

use super::compare::{self, Comparison};
use super::plot::{self, Figure};
use super::results::Results;
use super::text::plain;
use super::verdicts::{self, Section};
use super::{counted, figures, grouping, names, tables};

/// A page for one machine or several. It has no script, and loads nothing from the network.
pub fn page(records: &[Record]) -> String {
    let several = records.len() > 1;
    let title = |index: usize, record| match several {
        true => format!("{}: {}", compare::letter(index), names::machine(record)),
        false => names::machine(record),
    };
    html! {
        (DOCTYPE)
        html lang="en" {
            head {
                meta charset="utf-8";
                meta name="viewport" content="width=device-width, initial-scale=1";
                title { "cacheline-bench report" }
                style { (Html::from_already_escaped_const(include_str!("page.css"))) (Html::from_already_escaped(plot::theme())) }
            }
            body {
                h1 { "Hash-table layouts in lines, misses and time" }
                @if several {
                    nav { ul {
                        @for (index, record) in records.iter().enumerate() {
                            li { a href={ "#record-" (index) } { (title(index, record)) } }
                        }
                        li { a href="#compared" { "The records compared" } }
                    } }
                }
                @for (index, record) in records.iter().enumerate() {
                    h2 id={ "record-" (index) } { (title(index, record)) }
                    (machine(record))
                }
                @if several { (comparisons(records)) }
            }
        }
    }
    .into_string()
}

fn machine(record: &Record) -> Html {
    let results = Results::new(record);
    let sections = verdicts::sections(&results);
    let figures = figures::figures(&results);
    html! {
        p.caption { (names::run(record)) }
        @for caution in names::cautions(record) { p.caution { (plain(&caution)) } }
        ul.answer { @for sentence in verdicts::summary(&sections) { li { (plain(&sentence)) } } }
        (counts(&results))
        @if let Some(headline) = figures.first() { (plots(headline)) }
        @for section in sections.iter().filter(|section| !section.verdicts.is_empty()) {
            (verdict_table(section))
        }
        @if figures.len() > 1 {
            h3 { "Figures" }
            p.caption {
                "Solid lines are models. Points and bars are measurements, with their 95% intervals. "
                @if results.tables.iter().any(|case| case.metrics.contains_key(&Metric::NsCold)) {
                    "A steady time has its range instead: from the best case to the cold one."
                }
            }
        }
        @for figure in figures.iter().skip(1) { (plots(figure)) }
        details open[figures.is_empty()] {
            summary { "Every case" }
            @for sheet in tables::sheets(&results) { (sheet.html()) }
        }
    }
}

/// The counts of the table that holds the case nearest the base point, and the events behind them.
fn counts(results: &Results) -> Html {
    let groups = grouping::tables(results.tables.iter().copied());
    let nearest =
        groups.iter().find(|group| group.cases().any(|case| case.id == results.tables[0].id));
    let sheets = nearest.map_or_default(counted::sheets);
    html! {
        @for sheet in &sheets { (sheet.html()) }
        @if !sheets.is_empty() { (counted::events(results.record).html()) }
    }
}

fn verdict_table(section: &Section) -> Html {
    html! {
        h4 { (plain(&section.title)) }
        p.caption { (plain(&section.caption)) }
        div.scroll { table.verdicts {
            thead { tr { @for heading in &section.headings { th { (plain(heading)) } } } }
            tbody { @for verdict in &section.verdicts { tr {
                td { (plain(&verdict.title())) }
                @for finding in &verdict.findings {
                    td { b class=(finding.outcome) { (finding.outcome) } " " (plain(&finding.evidence)) }
                }
            } } }
        } }
        @for note in &section.notes { p.note { (plain(note)) } }
    }
}

/// The plotting library escapes the text in what it draws.
fn plots(figure: &Figure) -> Html {
    html! {
        figure {
            figcaption { h4 { (plain(&figure.title)) } p.caption { (plain(&figure.caption)) } }
            div.legend { @for key in figure.legend() {
                span { (Html::from_already_escaped(key.pen.svg())) " " (plain(&key.name)) } " "
            } }
            div.panels.pairs[!figure.panels.len().is_multiple_of(3)] { @for panel in &figure.panels {
                div role="img" aria-label=(plain(&panel.title)) { (Html::from_already_escaped(panel.svg())) }
            } }
            @for note in &figure.notes { p.note { (plain(note)) } }
        }
    }
}

fn comparisons(records: &[Record]) -> Html {
    html! {
        h2 #compared { "The records compared" }
        @for comparison in Comparison::against_first(records, &[], &|_| true) {
            h3 { (comparison.title()) }
            @for sheet in comparison.overview() { (sheet.html()) }
            details {
                summary { "Case by case" }
                @for sheet in comparison.cases() { (sheet.html()) }
            }
        }
    }
}
