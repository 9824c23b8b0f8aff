// Signing in through GitHub or OpenID Connect. The server runs the flow, and keeps the result in a cookie.

import type { Schemas } from "../../client/types";
import { messageOf } from "../../ui/format";
import { useLoad } from "../../ui/hooks";
import { Callout } from "../../ui/parts";
import { hasSignedOut, remember } from "../../ui/storage";

async function options(): Promise<Schemas["SignInOptions"]> {
  return (await fetch("auth/methods")).json();
}

export async function endSignIn(): Promise<void> {
  const response = await fetch("auth/sign-out", { method: "POST" });
  if (!response.ok) throw new Error("The server did not sign you out. Try again.");
}

/** Shows nothing on a server that has neither GitHub nor OpenID Connect set up. */
export function SignInButtons() {
  const { methods = [], problem } = useLoad(options).data ?? {};
  if (methods.length === 0) return null;
  // A token that this browser remembers would be used in place of the cookie.
  const forgetToken = () => remember("localStorage", "token", "");
  // The provider still knows whoever has signed out here, and would let the next person in as them.
  const asksWho = hasSignedOut();
  const address = (name: string, asks: boolean) => `auth/${name}${asks ? "?switch=true" : ""}`;
  return (
    <>
      {problem && <Callout tone="bad">{messageOf(problem)}.</Callout>}
      {methods.map(({ name, label }) => (
        <div key={name} class="sign-in-method">
          <a class="button primary" href={address(name, asksWho)} onClick={forgetToken}>
            Continue with {label}
          </a>
          {!asksWho && (
            <a href={address(name, true)} onClick={forgetToken}>
              Use another {label} account
            </a>
          )}
        </div>
      ))}
      <p class="rule or">or</p>
    </>
  );
}
