// The UI in a browser: it finds the token, and shows the sign-in page or the app.

import { render } from "preact";
import { ApiError } from "./client/api";
import { Client } from "./client/client";
import { httpTransport } from "./client/transport";
import { endSignIn } from "./pages/accounts/SignInButtons";
import { App } from "./shell/App";
import { SignIn } from "./shell/SignIn";
import { messageOf } from "./ui/format";
import { closeDialog, toast } from "./ui/overlays";
import { recall, remember } from "./ui/storage";

const REFUSED =
  "The server does not accept this token. It makes a new one at each start, unless LAIR_TOKEN is set.";
const EXPIRED = "You have been signed out. Sign in again.";

async function enter(token: string): Promise<void> {
  // A header can carry only printable ASCII.
  if (/[^ -~]/.test(token)) return askForToken(REFUSED);
  try {
    const leave = (problem?: string) => {
      client.close();
      // Another window may have signed in anew.
      if (recall("localStorage", "token") === token) remember("localStorage", "token", "");
      askForToken(problem);
    };
    const client = await Client.open(httpTransport(location.href, token), () =>
      leave(token ? REFUSED : EXPIRED),
    );
    remember("localStorage", "token", token);
    const signOut = async () => {
      try {
        // A cookie would sign this browser in again.
        if (client.me.has_accounts) await endSignIn();
        leave();
      } catch (error) {
        toast(messageOf(error), "error");
      }
    };
    const host = {
      signOut: token || client.me.has_accounts ? signOut : undefined,
      // A page that is served over plain HTTP from another machine is never allowed any.
      hasNotifications: isSecureContext && "Notification" in window,
    };
    render(<App client={client} host={host} />, document.body);
  } catch (error) {
    const isRefused = error instanceof ApiError && error.status === 401;
    askForToken(isRefused ? token && REFUSED : messageOf(error));
  }
}

function askForToken(problem?: string): void {
  closeDialog();
  render(<SignIn problem={problem} onToken={enter} />, document.body);
}

/** Takes the token out of the address, so that no bookmark or shared screen has it. */
function takeToken(): string | null {
  const url = new URL(location.href);
  const token = url.searchParams.get("token");
  url.searchParams.delete("token");
  history.replaceState(null, "", url);
  return token;
}

enter(takeToken() ?? recall("localStorage", "token"));
