// Signing in through GitHub or OpenID Connect. The server runs the flow, and keeps the result in a cookie.

import type { Schemas } from "../../client/types";
import { messageOf } from "../../ui/format";
import { useLoad } from "../../ui/hooks";
import { Callout } from "../../ui/parts";
import { remember } from "../../ui/storage";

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
  return (
    <>
      {problem && <Callout tone="bad">{messageOf(problem)}.</Callout>}
      {methods.map(({ name, label }) => (
        <a key={name} class="button primary" href={`auth/${name}`} onClick={forgetToken}>
          Continue with {label}
        </a>
      ))}
      <p class="or muted">or</p>
    </>
  );
}
