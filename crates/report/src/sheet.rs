//! A table of text, and its renderings. Escaping happens here and nowhere before.

use comfy_table::{CellAlignment, ContentArrangement, LineStyle, Table, TableStyle};
use itertools::Itertools;
use maud::{Html, html};

use super::text::{COLUMNS, paragraph, plain};

/// A table with what is said above and beneath it.
#[derive(Clone, Debug, Default)]
pub struct Sheet {
    pub title: String,
    /// What all rows have in common.
    pub caption: String,
    /// A heading may break over lines.
    pub headings: Vec<String>,
    /// How many columns, from the left, hold words and not numbers.
    pub word_columns: usize,
    pub rows: Vec<Vec<String>>,
    pub notes: Vec<String>,
}

impl Sheet {
    fn grid(&self, gap: u16) -> Table {
        let mut table = Table::new();
        table.load_style(TableStyle::new().header_separator(LineStyle::none().fill('-')));
        table.set_header(self.headings.iter().map(|text| text.split('\n').map(plain).join("\n")));
        table.add_rows(self.rows.iter().map(|row| row.iter().map(|cell| plain(cell))));
        for (index, column) in table.column_iter_mut().enumerate() {
            column.set_padding((if index == 0 { 0 } else { gap }, 0));
            if index >= self.word_columns {
                column.set_cell_alignment(CellAlignment::Right);
            }
        }
        table
    }

    /// Whether a terminal shows each row on one line, with `gap` spaces between columns.
    pub(crate) fn fits(&self, gap: u16) -> bool {
        let widths = self.grid(gap).column_max_content_widths();
        let padded: usize = widths.iter().map(|&width| usize::from(width) + usize::from(gap)).sum();
        padded <= COLUMNS + usize::from(gap)
    }

    /// The sheet for a terminal of 100 columns.
    pub fn terminal(&self) -> String {
        let separator = if self.caption.is_empty() { "" } else { ": " };
        let mut text = paragraph("", &format!("{}{separator}{}", self.title, self.caption));
        if !self.rows.is_empty() {
            let mut grid = self.grid(if self.fits(2) { 2 } else { 1 });
            grid.set_content_arrangement(ContentArrangement::Dynamic).set_width(COLUMNS as u16);
            text += &(grid.trim_fmt() + "\n");
        }
        text.extend(self.notes.iter().map(|note| paragraph("  ", note)));
        text
    }

    pub(crate) fn html(&self) -> Html {
        let class = |column: usize| (column >= self.word_columns).then_some("number");
        html! {
            h4 { (plain(&self.title)) }
            @if !self.caption.is_empty() { p.caption { (plain(&self.caption)) } }
            @if !self.rows.is_empty() {
                div.scroll { table {
                    thead { tr { @for (column, heading) in self.headings.iter().enumerate() {
                        th class=[class(column)] { (plain(&heading.replace('\n', " "))) }
                    } } }
                    tbody { @for row in &self.rows { tr { @for (column, cell) in row.iter().enumerate() {
                        td class=[class(column)] { (plain(cell)) }
                    } } } }
                } }
            }
            @for note in &self.notes { p.note { (plain(note)) } }
        }
    }
}
