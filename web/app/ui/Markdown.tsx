// A model's Markdown. HTML in it is shown as text and a picture as a link, so it runs nothing and loads nothing.

import DOMPurify from "dompurify";
import { Marked, type Token } from "marked";
import { useLayoutEffect, useMemo, useRef } from "preact/hooks";
import { Code } from "./Code";
import { CopyButton } from "./parts";

const escaped = (text: string) => text.replace(/[&<>"']/g, (character) => `&#${character.charCodeAt(0)};`);

const marked = new Marked({
  breaks: true,
  tokenizer: { html: () => undefined, tag: () => undefined },
  renderer: {
    image: ({ href, text }) => `<a href="${escaped(href)}">${escaped(text ? `Image: ${text}` : href)}</a>`,
    checkbox: ({ checked }) => (checked ? "☑ " : "☐ "),
  },
});

const ALLOWED = {
  ALLOWED_TAGS:
    "a blockquote br code del em h1 h2 h3 h4 h5 h6 hr li ol p pre strong table tbody td th thead tr ul".split(
      " ",
    ),
  ALLOWED_ATTR: ["align", "href", "start"],
  ADD_URI_SAFE_ATTR: ["align", "start"],
  ALLOWED_URI_REGEXP: /^(https?:\/\/|mailto:)/i,
  RETURN_DOM_FRAGMENT: true as const,
};

/** Each block is drawn apart, so that a reply under way changes only its last one, and a selection holds. */
export function Markdown({ text }: { text: string }) {
  const blocks = useMemo(() => parse(text), [text]);
  return <div class="markdown">{blocks ?? <p class="plain">{text}</p>}</div>;
}

function parse(text: string) {
  try {
    const tokens = marked.lexer(text).filter(({ type }) => type !== "space" && type !== "def");
    return tokens.map(block);
  } catch {
    // Thousands of nested quotes overflow the parser's stack.
    return undefined;
  }
}

function block(token: Token) {
  if (token.type !== "code") return <Html html={marked.parser([token])} />;
  const language = token.lang?.split(/\s/)[0];
  return (
    <figure class="code-block">
      <figcaption>
        <span>{language}</span>
        <CopyButton text={token.text} label="Copy code" />
      </figcaption>
      <pre>
        <Code text={token.text} language={language} />
      </pre>
    </figure>
  );
}

function Html({ html }: { html: string }) {
  const ref = useRef<HTMLDivElement>(null);
  useLayoutEffect(() => {
    const fragment = DOMPurify.sanitize(html, ALLOWED) ?? new DocumentFragment();
    for (const link of fragment.querySelectorAll<HTMLAnchorElement>("a[href]")) {
      Object.assign(link, { target: "_blank", rel: "noopener noreferrer", title: link.href });
    }
    ref.current?.replaceChildren(fragment);
  }, [html]);
  return <div ref={ref} />;
}
