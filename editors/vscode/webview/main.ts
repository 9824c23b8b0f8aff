// The panel's page: the web UI, with the editor as its host.

import { createApi } from "../../../web/app/client/api";
import { Client } from "../../../web/app/client/client";
import type { Host } from "../../../web/app/client/host";
import { showApp, showProblem } from "../../../web/app/shell/embed";
import { messageOf } from "../../../web/app/ui/format";
import { toastError } from "../../../web/app/ui/overlays";
import { navigate, route } from "../../../web/app/ui/router";
import { call, editor, listen, transport } from "./extension";
import "./theme.css";

const started = await call("start");
navigate(...(started.route ?? editor.getState()?.route ?? []));
route.subscribe((route) => editor.setState({ key: started.key, route }));

const host: Host = {
  workspace: started.isLocal ? "." : undefined,
  openFile: started.isLocal
    ? (workspace, path) => call("openFile", workspace, path).catch(toastError)
    : undefined,
  openDiff: (workspace, patch) => call("openDiff", workspace, patch).catch(toastError),
  selection: () => call("selection"),
};

let client: Client | undefined;
let shown = show();

/** The UI starts anew only after a problem, or for another user. Drafts and the route are kept. */
async function show(): Promise<void> {
  try {
    const { owner } = await createApi(transport).get("/me");
    if (owner === client?.me.owner) return await client.refresh();
    client?.close();
    client = await Client.open(transport);
    showApp({ client, host });
  } catch (error) {
    client?.close();
    client = undefined;
    showProblem(messageOf(error), () => call("retry").then(update));
  }
}

function update(): void {
  shown = shown.then(show);
}

listen((message) => {
  if (message.type === "navigate") navigate(...message.route);
  if (message.type === "changed") update();
});
