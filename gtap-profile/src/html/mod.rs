//! The report as one page that needs no network.

mod blocks;

use std::io::{self, Write};

use serde::Serialize;

use crate::{Analysis, Mode, Region, Report};

/// All that the page shows. Its script puts every string in place as text, never as markup.
#[derive(Serialize)]
struct Data<'a> {
    heading: String,
    unit: &'static str,
    mode: Mode,
    report: Report,
    summary: String,
    functions: &'a [String],
    window: [u64; 2],
    rows: Vec<blocks::Row>,
}

impl Analysis<'_> {
    /// Writes the report and the summary as one offline page, with a timeline of `region` that zooms
    /// and shows details on hover. An empty region is [`InvalidInput`](io::ErrorKind::InvalidInput).
    pub fn write_html(&self, region: &Region, mut out: impl Write) -> io::Result<()> {
        let selection = region.select(self.run, self.span)?;
        let data = Data {
            heading: self.heading(),
            unit: self.unit(),
            mode: self.run.mode,
            report: self.report(),
            summary: self.summary().to_string(),
            functions: &self.run.function_names,
            window: [selection.window.start_ns, selection.window.end_ns].map(|time| self.span.offset_ns(time)),
            rows: blocks::rows(self, &selection),
        };
        write!(
            out,
            include_str!("page.html"),
            style = include_str!("page.css"),
            // With no `<` in it, no name can end the element that holds the data.
            data = serde_json::to_string(&data)?.replace('<', "\\u003c"),
            report = include_str!("report.js"),
            timeline = include_str!("timeline.js"),
        )?;
        out.flush()
    }
}
