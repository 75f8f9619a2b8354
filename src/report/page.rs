//! One offline HTML file, with the findings first and no script.

use std::fmt::{self, Display, Write};

use indexmap::IndexMap;

use super::Chart;
use super::svg::dark_rules;
use super::text::{Escaped, count, slug};
use crate::error::Result;
use crate::store::{Folder, PROGRAM_VERSION, write_whole};

const FILE: &str = "report.html";
const CHARTS: &str = "charts";
const MOST_ROWS: usize = 1000;

#[derive(Clone, Debug)]
pub(crate) struct Table {
    header: Vec<String>,
    rows: Vec<Vec<String>>,
    text_columns: usize,
    marked: Option<usize>,
}

impl Table {
    /// The first `text_columns` are aligned left, and the rest right. A page shows the first thousand rows.
    pub(crate) fn new(
        header: impl IntoIterator<Item = impl Into<String>>,
        rows: impl IntoIterator<Item = Vec<String>>,
        text_columns: usize,
    ) -> Self {
        let header = header.into_iter().map(Into::into).collect();
        Self { header, rows: rows.into_iter().collect(), text_columns, marked: None }
    }

    /// Highlights one row.
    pub(crate) fn marking(self, row: usize) -> Self {
        Self { marked: Some(row), ..self }
    }

    fn write_cells(&self, f: &mut fmt::Formatter<'_>, tag: &str, cells: &[String]) -> fmt::Result {
        for (column, cell) in cells.iter().enumerate() {
            let class = if column < self.text_columns { "" } else { " class=n" };
            write!(f, "<{tag}{class}>{}</{tag}>", Escaped(cell))?;
        }
        f.write_str("</tr>\n")
    }
}

impl Display for Table {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("<div class=table tabindex=0><table><tr>")?;
        self.write_cells(f, "th", &self.header)?;
        for (index, row) in self.rows.iter().enumerate().take(MOST_ROWS) {
            f.write_str(if self.marked == Some(index) { "<tr class=marked>" } else { "<tr>" })?;
            self.write_cells(f, "td", row)?;
        }
        f.write_str("</table></div>")?;
        match self.rows.len().saturating_sub(MOST_ROWS) {
            0 => Ok(()),
            rest => write!(f, "<p class=note>Not shown: the last {}.</p>", count(rest, "row")),
        }
    }
}

/// Findings, key figures and warnings go to the top, whenever they are added. The rest stays in order.
#[derive(Clone, Debug, Default)]
pub(crate) struct Page {
    title: String,
    subtitle: String,
    findings: String,
    figures: String,
    warnings: String,
    sections: Vec<String>,
    body: String,
    /// The charts that came last, which will stand side by side.
    row_of_charts: String,
    /// Each chart's drawing, by the name of its file.
    drawings: IndexMap<String, String>,
}

fn append(html: &mut String, piece: fmt::Arguments<'_>) {
    let _ = writeln!(html, "{piece}");
}

fn wrapped(tag: &str, class: &str, content: &str) -> String {
    if content.is_empty() { String::new() } else { format!("<{tag} class={class}>\n{content}</{tag}>\n") }
}

impl Page {
    pub(crate) fn new(title: impl Into<String>) -> Self {
        Self { title: title.into(), ..Self::default() }
    }

    /// One line on what the page was made from.
    pub(crate) fn subtitle(&mut self, text: impl Into<String>) -> &mut Self {
        self.subtitle = text.into();
        self
    }

    /// A sentence for the top of the page. The first is the headline.
    pub(crate) fn finding(&mut self, text: impl AsRef<str>) -> &mut Self {
        append(&mut self.findings, format_args!("<li>{}</li>", Escaped(text.as_ref())));
        self
    }

    /// A tile with one large value.
    pub(crate) fn key_figure(&mut self, label: impl AsRef<str>, value: impl AsRef<str>) -> &mut Self {
        let (label, value) = (Escaped(label.as_ref()), Escaped(value.as_ref()));
        append(&mut self.figures, format_args!("<div><dt>{label}</dt><dd>{value}</dd></div>"));
        self
    }

    pub(crate) fn warning(&mut self, text: impl AsRef<str>) -> &mut Self {
        append(&mut self.warnings, format_args!("<p class=warning><b>Warning:</b> {}</p>", Escaped(text.as_ref())));
        self
    }

    fn block(&mut self, html: fmt::Arguments<'_>) -> &mut Self {
        self.body += &wrapped("div", "charts", &std::mem::take(&mut self.row_of_charts));
        append(&mut self.body, html);
        self
    }

    pub(crate) fn section(&mut self, heading: impl AsRef<str>) -> &mut Self {
        let (index, heading) = (self.sections.len() + 1, Escaped(heading.as_ref()));
        self.sections.push(format!("<a href=\"#section-{index}\">{heading}</a>\n"));
        self.block(format_args!("<h2 id=\"section-{index}\">{heading}</h2>"))
    }

    /// A heading within a section.
    pub(crate) fn heading(&mut self, text: impl AsRef<str>) -> &mut Self {
        self.block(format_args!("<h3>{}</h3>", Escaped(text.as_ref())))
    }

    pub(crate) fn paragraph(&mut self, text: impl AsRef<str>) -> &mut Self {
        self.block(format_args!("<p>{}</p>", Escaped(text.as_ref())))
    }

    pub(crate) fn table(&mut self, table: &Table) -> &mut Self {
        self.block(format_args!("{table}"))
    }

    /// Folded away under `summary`.
    pub(crate) fn code(&mut self, summary: impl AsRef<str>, text: impl AsRef<str>) -> &mut Self {
        let (summary, text) = (Escaped(summary.as_ref()), Escaped(text.as_ref()));
        self.block(format_args!("<details><summary>{summary}</summary><pre>{text}</pre></details>"))
    }

    /// Charts that follow each other stand two abreast. Each is also saved as `charts/TITLE.svg`.
    pub(crate) fn chart(&mut self, chart: &Chart) -> &mut Self {
        let (stem, svg) = (slug(&chart.title), chart.svg());
        let (mut name, mut copy) = (format!("{stem}.svg"), 1);
        while self.drawings.contains_key(&name) {
            copy += 1;
            name = format!("{stem}-{copy}.svg");
        }
        let (title, caption) = (Escaped(&chart.title), Escaped(&chart.caption));
        let class = if chart.is_wide() { " class=wide" } else { "" };
        let heading = format_args!("<figcaption>{title}<span>{caption}</span></figcaption>");
        append(&mut self.row_of_charts, format_args!("<figure{class}>{heading}\n{svg}</figure>"));
        self.drawings.insert(name, svg);
        self
    }

    pub(crate) fn html(&self) -> String {
        let (title, subtitle) = (Escaped(&self.title), Escaped(&self.subtitle));
        let contents = if self.sections.len() > 2 { self.sections.concat() } else { String::new() };
        let content = [
            &wrapped("ul", "findings", &self.findings),
            &wrapped("dl", "figures", &self.figures),
            &self.warnings,
            &wrapped("nav", "contents", &contents),
            &self.body,
            &wrapped("div", "charts", &self.row_of_charts),
        ];
        let (style, dark, content) = (include_str!("page.css"), dark_rules(), content.map(String::as_str).concat());
        let charts =
            if self.drawings.is_empty() { "" } else { " Each chart is also an SVG file in the folder charts." };
        format!(
            "<!DOCTYPE html>\n<html lang=en>\n<head>\n<meta charset=utf-8>\n\
             <meta name=viewport content=\"width=device-width, initial-scale=1\">\n\
             <meta http-equiv=Content-Security-Policy content=\"default-src 'none'; style-src 'unsafe-inline'\">\n\
             <title>{title}</title>\n\
             <style>\n{style}@media screen and (prefers-color-scheme: dark) {{\n{dark}}}\n</style>\n\
             </head>\n<body>\n<main>\n<div class=brand>Stratosim</div>\n<h1>{title}</h1>\n\
             <p class=subtitle>{subtitle}</p>\n{content}\
             <footer>Made by Stratosim {PROGRAM_VERSION}.{charts}</footer>\n</main>\n</body>\n</html>\n"
        )
    }

    /// Before long work, finds a clash with a user's files. Charts of earlier results are removed.
    pub(crate) fn reserve(folder: &Folder) -> Result<()> {
        folder.reserve(FILE)?;
        folder.remove(CHARTS)?;
        folder.subfolder(CHARTS).map(drop)
    }

    /// Writes `report.html` and `charts/*.svg`.
    pub(crate) fn write(&self, folder: &Folder) -> Result<()> {
        if self.has_charts() {
            let charts = folder.subfolder(CHARTS)?;
            self.drawings.iter().try_for_each(|(name, svg)| write_whole(&charts.join(name), svg))?;
        }
        folder.write(FILE, self.html())
    }

    pub(crate) fn has_charts(&self) -> bool {
        !self.drawings.is_empty()
    }
}
