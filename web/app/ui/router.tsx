// Where the user is. A route is the parts of the URL's fragment: `#/session/ID` is `["session", "ID"]`.

import { signal } from "@preact/signals";
import type { AnchorHTMLAttributes } from "preact";

export const route = signal(read());

addEventListener("hashchange", () => {
  if (fragment(route.value) !== fragment(read())) route.value = read();
});

export function navigate(...parts: string[]): void {
  location.hash = fragment(parts);
  route.value = parts;
}

type Props = { to: string[] } & Pick<AnchorHTMLAttributes, "class" | "title" | "aria-current" | "children">;

export function Link({ to, ...rest }: Props) {
  // The click is handled here, because an editor's webview would otherwise intercept it.
  const onClick = (event: MouseEvent) => {
    if (event.ctrlKey || event.metaKey || event.shiftKey) return;
    event.preventDefault();
    navigate(...to);
  };
  return <a href={fragment(to)} onClick={onClick} {...rest} />;
}

function fragment(parts: string[]): string {
  return `#/${parts.map(encodeURIComponent).join("/")}`;
}

function read(): string[] {
  try {
    return location.hash.slice(1).split("/").filter(Boolean).map(decodeURIComponent);
  } catch {
    return [location.hash];
  }
}
