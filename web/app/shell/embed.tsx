// The UI as the whole page of a host that has no Preact of its own, such as an editor's webview.

import { render } from "preact";
import type { Lair } from "../client/context";
import { LinkButton } from "../ui/Button";
import { Callout } from "../ui/parts";
import { claimStorage } from "../ui/storage";
import { App } from "./App";

/** It keeps nothing of what was shown before, but for the route and the same owner's unsent text. */
export function showApp(lair: Lair): void {
  render(null, document.body);
  claimStorage(lair.client.me.owner);
  render(<App {...lair} />, document.body);
}

export function showProblem(text: string, onRetry: () => void): void {
  const page = (
    <main class="sign-in">
      <Callout tone="bad">
        {text} <LinkButton onClick={onRetry}>Try again</LinkButton>
      </Callout>
    </main>
  );
  render(page, document.body);
}
