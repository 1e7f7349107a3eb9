//! Panels and legends as SVG: loose for a page to arrange, or together in one file.

use itertools::Itertools;
use plotters::prelude::*;
use plotters::style::text_anchor::HPos;

use super::draw::{Area, CHARACTER_WIDTH, Drawn, WIDTH, font, marker};
use super::palette::{INK, MUTED, PAPER};
use super::{Figure, Panel, Pen, theme};
use crate::text::plain;

const MARGIN: u32 = 14;
const LINE_HEIGHT: u32 = 18;

fn render(size: (u32, u32), draw: impl FnOnce(&Area) -> Drawn) -> String {
    let mut svg = String::new();
    let root = SVGBackend::with_string(&mut svg, size).into_drawing_area();
    draw(&root).and_then(|()| root.present()).expect("drawing into a string cannot fail");
    drop(root);
    svg
}

impl Pen {
    pub(crate) fn svg(self) -> String {
        render((12, 12), |area| marker(area, self, (6, 6)))
    }
}

impl Panel {
    pub(crate) fn svg(&self) -> String {
        render((WIDTH, self.height()), |area| self.draw(area, area))
    }
}

impl Figure {
    /// The whole figure with its own background, so that it reads on a page of either theme.
    pub(crate) fn svg(&self, machine: &str) -> String {
        let columns = if self.panels.len() == 4 { 2 } else { self.panels.len().clamp(2, 3) };
        let width = WIDTH * columns as u32;
        let wrap = |text: &str| {
            let characters = (f64::from(width) / CHARACTER_WIDTH) as usize;
            textwrap::wrap(&plain(text), characters).iter().map(ToString::to_string).collect_vec()
        };
        let above = wrap(&self.caption);
        let beneath =
            self.notes.iter().map(String::as_str).chain([machine]).flat_map(wrap).collect_vec();
        let legend = self.place_legend(width);
        let legend_top = MARGIN + LINE_HEIGHT * (above.len() as u32 + 2);
        let panels_top = legend_top + legend.last().map_or(0, |&(_, y)| y + LINE_HEIGHT);
        let row_height = self.panels.iter().map(Panel::height).max().unwrap_or(0) + MARGIN;
        let bottom = panels_top + row_height * self.panels.len().div_ceil(columns) as u32;
        let height = bottom + LINE_HEIGHT * beneath.len() as u32 + MARGIN / 2;

        let svg = render((width + 2 * MARGIN, height), |root| {
            let write = |text: &str, x: u32, y: u32, pixels, shade| {
                let style = font(pixels, shade, HPos::Left);
                root.draw(&Text::new(plain(text), ((MARGIN + 4 + x) as i32, y as i32), style))
            };
            root.fill(&PAPER.colour())?;
            write(&self.title, 0, MARGIN + 8, 16.0, INK)?;
            for (top, lines) in [(MARGIN + LINE_HEIGHT + 12, &above), (bottom, &beneath)] {
                for (line, text) in (0..).zip(lines) {
                    write(text, 0, top + LINE_HEIGHT * line, 12.0, MUTED)?;
                }
            }
            for (key, &(x, y)) in self.legend().into_iter().zip(&legend) {
                marker(root, key.pen, ((MARGIN + 9 + x) as i32, (legend_top + y) as i32))?;
                write(&key.name, x + 15, legend_top + y, 12.0, INK)?;
            }
            self.panels.iter().enumerate().try_for_each(|(index, panel)| {
                let (row, column) = ((index / columns) as u32, (index % columns) as u32);
                let corner = (MARGIN + WIDTH * column, panels_top + row_height * row);
                panel.draw(root, &root.clone().shrink(corner, (WIDTH, panel.height())))
            })
        });
        svg.replacen('\n', &format!("\n<style>{}</style>\n", theme()), 1)
    }

    /// Where each entry of the legend starts, in lines of `width`.
    fn place_legend(&self, width: u32) -> Vec<(u32, u32)> {
        let (mut x, mut y) = (0, 0);
        let place = |key: &super::Key| {
            let length = 34 + (key.name.chars().count() as f64 * CHARACTER_WIDTH) as u32;
            if x > 0 && x + length > width {
                (x, y) = (0, y + LINE_HEIGHT);
            }
            x += length;
            (x - length, y)
        };
        self.legend().into_iter().map(place).collect()
    }
}
