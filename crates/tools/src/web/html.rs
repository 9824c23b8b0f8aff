//! A web page as Markdown. This runs in a decoder's process, since a page can be nested without end.

use htmd::{
    Element, HtmlToMarkdown,
    element_handler::{HandlerResult, Handlers},
};
use lair_protocol::text::decode_lossy;
use reqwest::Url;

const SKIPPED: [&str; 8] = ["head", "iframe", "nav", "noscript", "script", "style", "svg", "template"];

/// `input` is the page's address on a line of its own, and then the page.
pub(crate) fn to_markdown(input: &[u8]) -> Option<String> {
    let (address, page) = input.split_at(memchr::memchr(b'\n', input)?);
    let address = Url::parse(str::from_utf8(address).ok()?).ok()?;
    let tree = HtmlToMarkdown::new().html_to_tree(&decode_lossy(&page[1..])).ok()?;
    let named_base = tree.root().find(|node| node.tag_name() == Some("base"));
    let base = named_base.and_then(|node| address.join(&node.attr("href")?).ok()).unwrap_or(address);
    let link = move |handlers: &dyn Handlers, element: &Element| {
        let usual = handlers.fallback(element)?;
        Some(resolved(&usual, element, &base).map_or(usual, HandlerResult::from))
    };
    let converter = HtmlToMarkdown::builder().skip_tags(SKIPPED.into()).add_handler(vec!["a", "img"], link);
    converter.build().convert(&tree).ok()
}

/// A relative link or picture with its whole address, which a model can fetch. One within the page stays short.
fn resolved(link: &HandlerResult, element: &Element, base: &Url) -> Option<String> {
    let target = element.node.attr(if element.tag == "a" { "href" } else { "src" })?;
    if target.starts_with('#') || Url::parse(&target).is_ok() {
        return None;
    }
    let (text, rest) = link.content.rsplit_once("](")?;
    let ending = rest.find(" \"").map_or(")", |title| &rest[title..]);
    Some(format!("{text}]({}{ending}", base.join(&target).ok()?))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn relative_links_get_the_pages_address() {
        for (page, markdown) in [
            ("<a href='next'>A</a>", "[A](https://example.com/docs/next)"),
            ("<a href='../a b?c=1&d=2' title='T'>A</a>", "[A](https://example.com/a%20b?c=1&d=2 \"T\")"),
            (
                "<a href='/'><img src='//cdn.example/p.png' alt='P'></a>",
                "[![P](https://cdn.example/p.png)](https://example.com/)",
            ),
            ("<base href='/v2/'><a href='next'>A</a>", "[A](https://example.com/v2/next)"),
            ("<a href='#top'>A</a>", "[A](#top)"),
            ("<a href='mailto:me@example.com'>A</a>", "[A](mailto:me@example.com)"),
            ("<a>A</a>", "A"),
        ] {
            let input = format!("https://example.com/docs/guide\n{page}");
            assert_eq!(to_markdown(input.as_bytes()).unwrap(), markdown);
        }
    }
}
