// Source code in colour. Prism only splits the text; what reaches the page is text nodes.

import type { ComponentChildren } from "preact";
import { useMemo } from "preact/hooks";
import "prismjs/components/prism-core";
import "prismjs/components/prism-markup";
import "prismjs/components/prism-css";
import "prismjs/components/prism-clike";
import "prismjs/components/prism-javascript";
import "prismjs/components/prism-typescript";
import "prismjs/components/prism-bash";
import "prismjs/components/prism-c";
import "prismjs/components/prism-go";
import "prismjs/components/prism-json";
import "prismjs/components/prism-python";
import "prismjs/components/prism-rust";
import "prismjs/components/prism-toml";
import "prismjs/components/prism-yaml";
import type { TokenStream } from "prismjs";

/** Longer text stays plain, since some patterns are slow on odd input. */
const MAX_COLOURED = 20_000;

const ALIASES: [RegExp, string][] = [
  [/^rs$/, "rust"],
  [/^([jt]sx|[cm][jt]s)$/, "typescript"],
  [/^(h|[ch]pp|cc|c\+\+)$/, "c"],
  [/^(cs|csharp|java|kt|kotlin|swift|php)$/, "clike"],
  [/^(zsh|console)$/, "bash"],
];

const { Prism } = globalThis as unknown as { Prism: typeof import("prismjs") };
// Without this, Prism would search the page for code by itself.
Prism.manual = true;

/** `language` is a name or a file's extension. */
export function Code({ text, language = "" }: { text: string; language?: string }) {
  const content = useMemo(() => {
    const name = language.toLowerCase();
    const key = ALIASES.find(([names]) => names.test(name))?.[1] ?? name;
    const grammar = Object.hasOwn(Prism.languages, key) ? Prism.languages[key] : undefined;
    return typeof grammar === "object" && text.length <= MAX_COLOURED
      ? draw(Prism.tokenize(text, grammar))
      : text;
  }, [text, language]);
  return <code>{content}</code>;
}

function draw(tokens: TokenStream): ComponentChildren {
  if (typeof tokens === "string") return tokens;
  if (Array.isArray(tokens)) return tokens.map(draw);
  return <span data-token={tokens.type}>{draw(tokens.content)}</span>;
}
