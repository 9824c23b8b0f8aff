// The UI in a browser: it finds the token, and shows the sign-in page or the app.

import { render } from "preact";
import { ApiError } from "./client/api";
import { Client } from "./client/client";
import { httpTransport } from "./client/transport";
import { endSignIn } from "./pages/accounts/SignInButtons";
import { App } from "./shell/App";
import { SignIn } from "./shell/SignIn";
import { messageOf } from "./ui/format";
import { closeDialog, toastError } from "./ui/overlays";
import { navigate, route } from "./ui/router";
import { claimStorage, forgetOwner, recall, recallJson, remember, rememberJson } from "./ui/storage";

const REFUSED =
  "The server does not accept this token. It makes a new one at each start, unless LAIR_TOKEN is set.";
const EXPIRED = "You have been signed out. Sign in again.";

/** Tells this browser's other tabs of a sign-out. */
const signOuts = new BroadcastChannel("lair.sign-out");
/** Whose data this page has in its memory. Only a new page is sure to have none of it. */
let shownOwner: string | undefined;

async function enter(token: string): Promise<void> {
  // A header can carry only printable ASCII.
  if (/[^ -~]/.test(token)) return askForToken(REFUSED);
  try {
    const client = await Client.open(httpTransport(location.href, token), (loss) =>
      loss === "replaced" ? startAfresh() : expire(token),
    );
    const { owner, has_accounts } = client.me;
    remember("localStorage", "token", token);
    claimStorage(owner);
    if ((shownOwner ?? owner) !== owner) return startAfresh();
    shownOwner = owner;
    window.onstorage = null;
    returnToPlace();
    const host = {
      signOut: token || has_accounts ? () => signOut(has_accounts) : undefined,
      // A page that is served over plain HTTP from another machine is never allowed any.
      hasNotifications: isSecureContext && "Notification" in window,
    };
    render(<App client={client} host={host} />, document.body);
  } catch (error) {
    const isRefused = error instanceof ApiError && error.status === 401;
    askForToken(isRefused ? token && REFUSED : messageOf(error));
  }
}

/** What the user has typed is kept, for when the same user signs in again. */
function expire(token: string): void {
  // Another window may have signed in anew.
  if (recall("localStorage", "token") === token) remember("localStorage", "token", "");
  rememberJson("place", route.value);
  askForToken(token ? REFUSED : EXPIRED);
  window.onstorage = giveWayToOtherOwner;
  giveWayToOtherOwner();
}

/** A sign-in in another tab ends the old one before the browser has the new, which can look like an expiry. */
function giveWayToOtherOwner(): void {
  const owner = recall("localStorage", "owner");
  if (!owner || owner === shownOwner) return;
  window.onstorage = null;
  claimStorage(owner);
  startAfresh();
}

/** A sign-in through a provider always comes back to the start page. */
function returnToPlace(): void {
  const place = recallJson<string[]>("place");
  rememberJson("place", undefined);
  if (place && route.value.length === 0) navigate(...place);
}

async function signOut(hasCookie: boolean): Promise<void> {
  try {
    if (hasCookie) await endSignIn();
    signOuts.postMessage(null);
    leave();
  } catch (error) {
    toastError(error);
  }
}

function leave(): void {
  remember("localStorage", "token", "");
  forgetOwner();
  startAfresh();
}

function startAfresh(): void {
  render(null, document.body);
  document.title = "lair";
  history.replaceState(null, "", location.pathname);
  location.reload();
}

function askForToken(problem?: string): void {
  closeDialog();
  document.title = "lair";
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

signOuts.onmessage = leave;
// The Back button may bring a page out of the browser's memory, after its user has gone.
addEventListener("pageshow", ({ persisted }) => persisted && location.reload());
enter(takeToken() ?? recall("localStorage", "token"));
