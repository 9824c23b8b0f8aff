//! A report as one page that loads and runs nothing.

use lair_protocol::text::escape_html as escape;

use super::{Block, TITLE};

const STYLE: &str = include_str!("report.css");

pub(super) fn render(blocks: &[Block]) -> String {
    let body: String = blocks.iter().map(|next| block(next) + "\n").collect();
    format!(
        "<!doctype html>\n<html lang=\"en\">\n<meta charset=\"utf-8\">\n\
         <meta http-equiv=\"Content-Security-Policy\" content=\"default-src 'none'; style-src 'unsafe-inline'\">\n\
         <meta name=\"viewport\" content=\"width=device-width, initial-scale=1\">\n\
         <title>{TITLE}</title>\n<style>\n{STYLE}</style>\n<h1>{TITLE}</h1>\n{body}</html>\n"
    )
}

fn block(block: &Block) -> String {
    match block {
        Block::Section(title) => element("h2", title),
        Block::Finding(severity, title) => {
            format!("<h3>{} <span class=\"{severity}\">{severity}</span></h3>", escape(title))
        }
        Block::Paragraph(text) => element("p", text),
        Block::Facts(facts) => {
            let facts: String =
                facts.iter().map(|(name, text)| element("dt", name) + &element("dd", text)).collect();
            format!("<dl>{facts}</dl>")
        }
        Block::Verbatim(text) => element("pre", text),
        Block::Table(headings, rows) => {
            let headings: String = headings.iter().map(|heading| element("th", heading)).collect();
            let cells = |row: &Vec<String>| row.iter().map(|cell| element("td", cell)).collect::<String>();
            let rows: String = rows.iter().map(|row| format!("<tr>{}</tr>\n", cells(row))).collect();
            format!("<table>\n<tr>{headings}</tr>\n{rows}</table>")
        }
    }
}

fn element(tag: &str, text: &str) -> String {
    format!("<{tag}>{}</{tag}>", escape(text))
}
