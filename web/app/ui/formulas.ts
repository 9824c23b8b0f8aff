// TeX in Markdown, drawn as MathML by the browser itself.

import type { TokenizerAndRendererExtension } from "marked";
import temml from "temml";
import "temml/dist/Temml-Local.css";
import { escaped } from "./format";

const DISPLAY = /^(?:\$\$(?<dollars>[^`]{1,4000}?)\$\$|\\\[(?<brackets>[^`]{1,4000}?)\\\])/;
/** A formula touches both of its dollars, and no word follows it. So "$5 and $6" and "$HOME/$USER" stay text. */
const INLINE =
  /^(?:\$(?![\s$])(?<dollars>(?:\\.|[^\\$`\n]){1,1000}?)(?<![\s/:])\$(?![\w{(])|\\\((?<brackets>[^`\n]{1,1000}?)\\\))/;
/** Markdown also writes a plain bracket as `\[`, as in "\[1\]". */
const LOOKS_LIKE_TEX = /^\s|[=^]|(?<!\\)_|\\[a-z]/i;

function read(text: string) {
  const display = DISPLAY.exec(text);
  const found = display ?? INLINE.exec(text);
  const { dollars, brackets } = found?.groups ?? {};
  if (!found || (display && brackets && !LOOKS_LIKE_TEX.test(brackets))) return undefined;
  return { type: "formula", raw: found[0], tex: dollars ?? brackets, isDisplay: display !== null };
}

/** They make a `<var>` of each formula, which nothing else in the Markdown can make. It holds the formula as written. */
export const formulas: TokenizerAndRendererExtension[] = [
  {
    // A formula on lines of its own may have lines that look like a list or a heading.
    name: "formula",
    level: "block",
    start: (text) => /\n(\$\$|\\\[) *\n/.exec(text)?.index,
    tokenizer(text) {
      const token = read(text);
      return token?.isDisplay && /^ *(\n|$)/.test(text.slice(token.raw.length)) ? token : undefined;
    },
  },
  {
    name: "formula",
    level: "inline",
    start: (text) => text.match(/\$|\\[[(]/)?.index,
    tokenizer: read,
    renderer: ({ raw }) => `<var>${escaped(raw)}</var>`,
  },
];

/** One that is not valid TeX stays as it was written. */
export function drawFormula(element: HTMLElement): void {
  const written = element.textContent;
  const { tex = "", isDisplay } = read(written) ?? {};
  try {
    temml.render(tex, element, { displayMode: isDisplay, throwOnError: true, maxSize: [20, 200] });
    // With `\label` and `\ref`, a model could name the page's elements and link to its routes.
    for (const part of element.querySelectorAll("[id], [href]")) {
      part.removeAttribute("id");
      part.removeAttribute("href");
    }
  } catch {
    element.textContent = written;
  }
}
