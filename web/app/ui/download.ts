import { slug } from "./format";

const ENDINGS = { markdown: "md", html: "html" };

export function download(title: string, format: keyof typeof ENDINGS, text: string): void {
  // As a page, the file would have this site's rights if the browser opened it.
  const href = URL.createObjectURL(new Blob([text], { type: "application/octet-stream" }));
  Object.assign(document.createElement("a"), { href, download: `${slug(title)}.${ENDINGS[format]}` }).click();
  setTimeout(() => URL.revokeObjectURL(href), 60_000);
}
