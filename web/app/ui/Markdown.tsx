// A model's Markdown. HTML in it is shown as text and a picture as a link, so it runs nothing and loads nothing.

import DOMPurify from "dompurify";
import { Marked, type MarkedExtension, type Token } from "marked";
import { useLayoutEffect, useMemo, useRef } from "preact/hooks";
import { Code } from "./Code";
import { escaped } from "./format";
import { drawFormula, formulas } from "./formulas";
import { CopyButton } from "./parts";

const AS_TEXT: MarkedExtension = {
  breaks: true,
  tokenizer: { html: () => undefined, tag: () => undefined },
  renderer: {
    image: ({ href, text }) => `<a href="${escaped(href)}">${escaped(text ? `Image: ${text}` : href)}</a>`,
    checkbox: ({ checked }) => (checked ? "☑ " : "☐ "),
  },
};
const withoutFormulas = new Marked(AS_TEXT);
const withFormulas = new Marked(AS_TEXT, { extensions: formulas });

const ALLOWED = {
  ALLOWED_TAGS:
    "a blockquote br code del em h1 h2 h3 h4 h5 h6 hr li ol p pre strong table tbody td th thead tr ul var".split(
      " ",
    ),
  ALLOWED_ATTR: ["align", "href", "start"],
  ADD_URI_SAFE_ATTR: ["align", "start"],
  ALLOWED_URI_REGEXP: /^(https?:\/\/|mailto:)/i,
  RETURN_DOM_FRAGMENT: true as const,
};

/** Each block is drawn apart, so that a reply under way changes only its last one, and a selection holds. */
export function Markdown({ text, hasFormulas = true }: { text: string; hasFormulas?: boolean }) {
  const blocks = useMemo(
    () => parse(hasFormulas ? withFormulas : withoutFormulas, text),
    [text, hasFormulas],
  );
  return <div class="markdown">{blocks ?? <p class="plain">{text}</p>}</div>;
}

function parse(marked: Marked, text: string) {
  try {
    const tokens = marked.lexer(text).filter(({ type }) => type !== "space" && type !== "def");
    return tokens.map((token) => block(marked, token));
  } catch {
    // Thousands of nested quotes overflow the parser's stack.
    return undefined;
  }
}

function block(marked: Marked, token: Token) {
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
    fragment.querySelectorAll<HTMLElement>("var").forEach(drawFormula);
    ref.current?.replaceChildren(fragment);
  }, [html]);
  return <div ref={ref} />;
}
