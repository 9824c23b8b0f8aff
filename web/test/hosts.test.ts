// Approvals for single hosts. Every name is served by a proxy of the test's own, so nothing leaves the machine.

import assert from "node:assert/strict";
import { once } from "node:events";
import { createServer } from "node:http";
import type { AddressInfo } from "node:net";
import { after } from "node:test";
import { button, call, finished, scene, send, signIn } from "./support/scene";

const found = { results: [{ url: "http://birds.example/", title: "Herons", content: "They wade." }] };
const server = createServer(({ url }, response) =>
  response
    .writeHead(200, { "content-type": "text/plain" })
    .end(url?.startsWith("/search") ? JSON.stringify(found) : "A grey heron"),
);
await once(server.listen(0, "127.0.0.1"), "listening");
after(() => server.close().closeAllConnections());

const url = `http://127.0.0.1:${(server.address() as AddressInfo).port}`;
const env = { http_proxy: url, https_proxy: url, no_proxy: "127.0.0.1" };
const curl = (host: string) => call("run_command", { command: `curl -fsS http://${host}/` });

scene(
  "a running command asks for a host, and for the registries as one",
  { env },
  async ({ page, model }) => {
    model.script(
      curl("birds.example"),
      call("run_command", { command: "true", hosts: ["pypi.org"] }),
      "Got it.",
    );
    await send(page, "Get it");
    const approval = page.getByRole("region", { name: "Approval" });
    await approval.getByRole("heading", { name: "This needs access to birds.example" }).waitFor();
    await approval.getByText("It is running already").waitFor();
    await button(page, "Allow once").click();
    await approval
      .getByRole("heading", { name: /access to your package registries \(.*pypi\.org/ })
      .waitFor();
    await button(page, "Deny").click();
    await finished(page);
    assert.match(model.heard, /A grey heron/);
  },
);

scene(
  "a fetch and a search say what they are after",
  { env, settings: `searxng_url = "${url}"` },
  async ({ page, model }) => {
    model.script(
      call("web_search", { query: "herons" }),
      call("web_fetch", { url: `${url}/heron` }),
      "Read.",
    );
    await send(page, "Look it up");
    await page.getByRole("region", { name: "Approval" }).getByText(`${url}/heron`).waitFor();
    await button(page, "Allow once").click();
    await finished(page);
    await button(page, "Search the web for herons").click();
    await page.getByText("They wade.").waitFor();
    await button(page, `Fetch ${url}/heron`).click();
    await page.getByText("A grey heron").waitFor();
  },
);

const guest = "a-token-of-a-guest-for-tests";
const withGuest = { env, isBlank: true, settings: `[server.tokens.guest]\ntoken = "${guest}"` };

scene("a guest can allow no host, and has no worktrees", withGuest, async ({ page, lair, model }) => {
  await signIn(page, lair, guest);
  assert.equal(await page.getByText(/worktree/i).count(), 0);
  model.script(curl("birds.example"), "I could not.");
  await send(page, "Get it");
  await page.getByText("Only this server's operator can allow that.").waitFor();
  const buttons = page.getByRole("region", { name: "Approval" }).getByRole("button");
  assert.deepEqual(await buttons.allInnerTexts(), ["Deny"]);
  await buttons.click();
  await finished(page);
  await button(page, "Rewind or fork").click();
  await page.getByRole("radio", { name: "Fork" }).waitFor();
  assert.equal(await page.getByText(/worktree/i).count(), 0);
});
