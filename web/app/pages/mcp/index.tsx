import { Play, Plug, Plus, Square, Trash2 } from "lucide";
import { useLair } from "../../client/context";
import type { Schemas } from "../../client/types";
import { Button } from "../../ui/Button";
import { FormDialog } from "../../ui/Dialog";
import { plural } from "../../ui/format";
import { useAction, useLoad } from "../../ui/hooks";
import { IconButton } from "../../ui/Icon";
import { openDialog } from "../../ui/overlays";
import { Badge, Callout, Empty, Loaded, PageFrame, Spinner } from "../../ui/parts";
import type { Page } from "../page";
import { useWorkspace, WorkspacePicker } from "../workspace";
import { AddServer } from "./AddServer";

export const mcp: Page = { path: "mcp", title: "MCP servers", icon: Plug, View: Servers };

const NONE = (
  <Empty icon={Plug} title="No servers yet">
    <p>An MCP server connects agents to a database, an issue tracker, a browser, or anything else.</p>
  </Empty>
);

function Servers() {
  const { api, isOperator } = useLair().client;
  const workspace = useWorkspace();
  const loading = useLoad(() => api.get("/mcp", { workspace }), [workspace]);
  const taken = loading.data?.flatMap(({ name, state }) => (state === "available" ? [] : name)) ?? [];
  const actions = (
    <>
      <WorkspacePicker />
      {isOperator && (
        <Button
          icon={Plus}
          class="primary"
          onClick={() => openDialog(<AddServer taken={taken} onAdded={loading.reload} />)}
        >
          Add a server
        </Button>
      )}
    </>
  );
  return (
    <PageFrame
      title="MCP servers"
      intro="Further tools for your agents. Each call asks first, unless a rule allows it."
      actions={actions}
    >
      <Loaded from={loading} empty={NONE}>
        {(servers) =>
          servers.map((server) => (
            <Server key={server.name} server={server} workspace={workspace} onChange={loading.reload} />
          ))
        }
      </Loaded>
    </PageFrame>
  );
}

function Server(props: { server: Schemas["McpServer"]; workspace: string; onChange(): void }) {
  const { server, workspace, onChange } = props;
  const { name, state, tools } = server;
  const { api, isOperator } = useLair().client;
  const { isBusy, run } = useAction();
  const isOn = state === "running" || state === "ready";
  const turn = (to: "start" | "stop") =>
    run(() => api.post(`/mcp/{name}/${to}`, { name, workspace }).finally(onChange));
  const remove = () =>
    openDialog(
      <FormDialog
        title={`Remove ${name}?`}
        action="Remove"
        isDangerous
        onSubmit={() => api.delete("/mcp/{name}", { name, workspace }).then(onChange)}
      >
        <p>Its entry is deleted from {server.source}.</p>
      </FormDialog>,
    );
  return (
    <article class="card" aria-label={name}>
      <header>
        <h2 class="clip">{name}</h2>
        <Badge tone={isOn ? "good" : state === "broken" ? "bad" : undefined}>{state}</Badge>
        <span class="grow" />
        {isBusy && <Spinner label="Working" />}
        {isOperator && (state === "ready" || state === "stopped") && (
          <Button icon={Play} disabled={isBusy} onClick={() => turn("start")}>
            Start
          </Button>
        )}
        {isOperator && isOn && (
          <Button icon={Square} disabled={isBusy} onClick={() => turn("stop")}>
            Stop
          </Button>
        )}
        {isOperator && state !== "available" && (
          <IconButton icon={Trash2} label={`Remove ${name}`} onClick={remove} />
        )}
      </header>
      {server.target && <code class="muted plain">{server.target}</code>}
      {state === "ready" && (
        <p class="muted">Each session starts its own. Start it here to share one, and see its tools.</p>
      )}
      {server.problem && <Callout tone="warn">{server.problem}</Callout>}
      {tools.length > 0 && (
        <details>
          <summary>{plural(tools.length, "tool")}</summary>
          <ul>
            {tools.map((tool) => (
              <li key={tool.name}>
                <code>{tool.name.replace(/^mcp__.+?__/, "")}</code>{" "}
                <span class="muted">{tool.description}</span>
              </li>
            ))}
          </ul>
        </details>
      )}
    </article>
  );
}
