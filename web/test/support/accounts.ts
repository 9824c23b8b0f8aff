// The parties that a server with accounts talks to, on loopback: a real OpenID provider, and a stand-in for IntaSend.

import { generateKeyPairSync, randomUUID } from "node:crypto";
import { once } from "node:events";
import { createServer, type IncomingMessage, type ServerResponse } from "node:http";
import type { AddressInfo } from "node:net";
import { json, text } from "node:stream/consumers";
import { after } from "node:test";
import Provider from "oidc-provider";
import type { Page } from "playwright-core";

type Handler = (request: IncomingMessage, response: ServerResponse) => unknown;

/** Its name makes it another site than lair's, so the browser treats cookies as it would on the internet. */
async function listen(handle: Handler): Promise<string> {
  const server = createServer(handle);
  await once(server.listen(0, "127.0.0.1"), "listening");
  after(() => server.close().closeAllConnections());
  return `http://localhost:${(server.address() as AddressInfo).port}`;
}

const page = (response: ServerResponse, body: string) =>
  response.writeHead(200, { "content-type": "text/html" }).end(`<form method="post">${body}</form>`);

export class Issuer {
  url = "";
  private provider?: Provider;
  private readonly key = generateKeyPairSync("rsa", { modulusLength: 2048 }).privateKey;

  static async start(): Promise<Issuer> {
    const issuer = new Issuer();
    issuer.url = await listen((request, response) => issuer.answer(request, response));
    return issuer;
  }

  get settings(): string {
    return `oidc = { issuer = "${this.url}", client_id = "lair", client_secret = "a secret: 100%", label = "Campus" }`;
  }

  /** Starts afresh, with this lair as its client. A user's id is their email address. */
  register(lairUrl: string): void {
    const client = { client_id: "lair", client_secret: "a secret: 100%" };
    this.provider = new Provider(this.url, {
      clients: [{ ...client, redirect_uris: [`${lairUrl}auth/oidc/callback`] }],
      jwks: { keys: [this.key.export({ format: "jwk" })] },
      pkce: { required: () => true },
      claims: { email: ["email", "email_verified"], profile: ["name"] },
      cookies: { keys: [randomUUID()] },
      // Its own sign-in page would load a font from the internet.
      features: { devInteractions: { enabled: false } },
      ttl: { AccessToken: 600, Grant: 600, IdToken: 600, Interaction: 600, Session: 600 },
      findAccount: (_, sub) => ({
        accountId: sub,
        claims: () => ({ sub, email: sub, email_verified: true, name: `<b>${sub.split("@")[0]}</b>` }),
      }),
    });
  }

  private async answer(request: IncomingMessage, response: ServerResponse): Promise<unknown> {
    const provider = this.provider;
    if (!provider) return response.writeHead(503).end();
    if (!request.url?.startsWith("/interaction/")) return provider.callback()(request, response);
    if (request.method === "GET") return page(response, `<input name="email"><button>Log in</button>`);
    const accountId = new URLSearchParams(await text(request)).get("email");
    if (!accountId) return provider.interactionFinished(request, response, { error: "access_denied" });
    const grant = new provider.Grant({ accountId, clientId: "lair" });
    grant.addOIDCScope("openid profile email");
    const result = { login: { accountId }, consent: { grantId: await grant.save() } };
    return provider.interactionFinished(request, response, result);
  }
}

/** Goes from lair's sign-in page through the issuer's. With no address, the user cancels. */
export async function logIn(page: Page, email: string, link = "Continue with Campus"): Promise<void> {
  await page.getByRole("link", { name: link }).click();
  await page.locator("[name=email]").fill(email);
  await page.getByRole("button", { name: "Log in" }).click();
}

/** It knows one order at a time. */
export class IntaSend {
  url = "";
  /** Until this is set, an invoice is still being processed. */
  isPaid = false;
  orders = 0;
  private order: Record<string, string> = {};

  static async start(): Promise<IntaSend> {
    const intasend = new IntaSend();
    intasend.url = await listen((request, response) => intasend.answer(request, response));
    return intasend;
  }

  get settings(): string {
    return `intasend = { url = "${this.url}", public_key = "pk", challenge = "phrase", currency = "KES" }`;
  }

  /** Calls the webhook, as IntaSend does some time after the payer has gone back. */
  async confirm(lairUrl: string): Promise<void> {
    this.isPaid = true;
    const body = JSON.stringify({ ...this.invoice, challenge: "phrase" });
    await fetch(`${lairUrl}billing/webhook`, { method: "POST", body });
  }

  private get invoice(): object {
    const { amount, currency, api_ref } = this.order;
    return {
      invoice_id: "QX7P2LM",
      state: this.isPaid ? "COMPLETE" : "PROCESSING",
      value: amount,
      currency,
      api_ref,
    };
  }

  private async answer(request: IncomingMessage, response: ServerResponse): Promise<unknown> {
    if (request.url === "/api/v1/checkout/") {
      this.isPaid = false;
      this.orders++;
      this.order = (await json(request)) as Record<string, string>;
      return response.end(JSON.stringify({ url: `${this.url}/pay` }));
    }
    if (request.url === "/api/v1/payment/status/")
      return response.end(JSON.stringify({ invoice: this.invoice }));
    if (request.method === "GET") return page(response, `<button>Pay ${this.order.amount}</button>`);
    return response.writeHead(303, { location: `${this.order.redirect_url}?tracking_id=QX7P2LM` }).end();
  }
}
