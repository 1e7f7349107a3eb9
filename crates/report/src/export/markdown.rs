//! The verdicts and tables as GitHub-flavoured Markdown.

use cacheline_record::Record;
use itertools::Itertools;

use crate::results::Results;
use crate::sheet::Sheet;
use crate::text::plain;
use crate::verdicts::{self, Section};
use crate::{names, tables};

/// A part for each record.
pub fn text(records: &[Record]) -> String {
    records.iter().map(machine).join("\n")
}

fn machine(record: &Record) -> String {
    let results = Results::new(record);
    let sections = verdicts::sections(&results);
    let mut blocks = vec![
        format!("## {}\n", escape(&names::machine(record))),
        escape(&names::run(record)) + "\n",
        bullets(&[names::cautions(record), verdicts::summary(&sections)].concat()),
    ];
    let sheets = sections.iter().filter_map(Section::sheet).chain(tables::sheets(&results));
    blocks.extend(sheets.flat_map(|sheet| sheet_blocks(&sheet)));
    blocks.iter().filter(|block| !block.trim().is_empty()).join("\n")
}

fn sheet_blocks(sheet: &Sheet) -> [String; 4] {
    let line = |cells: &[String]| {
        format!("| {} |\n", cells.iter().map(|cell| escape(&cell.replace('\n', " "))).join(" | "))
    };
    let align = |column| if column < sheet.word_columns { "---" } else { "--:" };
    let rule = format!("|{}|\n", (0..sheet.headings.len()).map(align).join("|"));
    let rows = sheet.rows.iter().map(|row| line(row)).join("");
    [
        format!("### {}\n", escape(&sheet.title)),
        escape(&sheet.caption) + "\n",
        if rows.is_empty() { rows } else { line(&sheet.headings) + &rule + &rows },
        bullets(&sheet.notes),
    ]
}

fn bullets(items: &[String]) -> String {
    items.iter().map(|item| format!("- {}\n", escape(item))).collect()
}

/// Puts a backslash before whatever could start emphasis, a link, a tag, a cell or a formula.
fn escape(text: &str) -> String {
    let escaped = |character| {
        "\\`*_[]<>|&~#$@".contains(character).then_some('\\').into_iter().chain([character])
    };
    plain(text).chars().flat_map(escaped).collect::<String>().replace("://", "\\://")
}
