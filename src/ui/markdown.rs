//! Markdown as HTML in which nothing of the text can act: tags, links and images all stay text.

use pulldown_cmark::{
    Alignment, CodeBlockKind, Event, HeadingLevel, LinkType, Options, Parser, Tag, TagEnd, html,
};

pub fn render(text: &str) -> String {
    let mut targets = Vec::new();
    let events = Parser::new_ext(text, Options::ENABLE_TABLES | Options::ENABLE_STRIKETHROUGH).map(
        |event| match event {
            Event::Html(text) | Event::InlineHtml(text) => Event::Text(text),
            Event::Start(Tag::HtmlBlock | Tag::CodeBlock(_)) => {
                Event::Start(Tag::CodeBlock(CodeBlockKind::Indented))
            }
            Event::End(TagEnd::HtmlBlock) => Event::End(TagEnd::CodeBlock),
            Event::Start(Tag::Link {
                link_type,
                dest_url,
                ..
            }) => {
                let is_bare = matches!(link_type, LinkType::Autolink | LinkType::Email);
                targets.push(if is_bare {
                    String::new()
                } else {
                    format!(" ({dest_url})")
                });
                Event::Text("".into())
            }
            Event::Start(Tag::Image { dest_url, .. }) => {
                targets.push(format!("] ({dest_url})"));
                Event::Text("[image: ".into())
            }
            Event::End(TagEnd::Link | TagEnd::Image) => {
                Event::Text(targets.pop().unwrap_or_default().into())
            }
            // An alignment would be an inline style, which the page's rules forbids.
            Event::Start(Tag::Table(columns)) => {
                Event::Start(Tag::Table(vec![Alignment::None; columns.len()]))
            }
            // The page has the upper levels for its own outline.
            Event::Start(Tag::Heading {
                id, classes, attrs, ..
            }) => Event::Start(Tag::Heading {
                level: HeadingLevel::H4,
                id,
                classes,
                attrs,
            }),
            Event::End(TagEnd::Heading(_)) => Event::End(TagEnd::Heading(HeadingLevel::H4)),
            Event::SoftBreak => Event::HardBreak,
            other => other,
        },
    );
    let mut rendered = String::new();
    html::push_html(&mut rendered, events);
    rendered
}
