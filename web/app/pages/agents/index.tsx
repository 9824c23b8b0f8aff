import { Bot, Plus } from "lucide";
import { openNewAgent } from "../../chat/NewAgent";
import { useLair } from "../../client/context";
import { Button } from "../../ui/Button";
import { isRoot } from "../../ui/format";
import { useLoad } from "../../ui/hooks";
import { Empty } from "../../ui/parts";
import { Catalog } from "../Catalog";
import type { Page } from "../page";
import { useWorkspace } from "../workspace";

export const agents: Page = { path: "agents", title: "Agents", icon: Bot, View: Agents };

function Agents() {
  const { api } = useLair().client;
  const workspace = useWorkspace();
  const loading = useLoad(() => api.get("/agents", { workspace }), [workspace]);
  const start = (agent: string) =>
    openNewAgent({ agent, workspace: isRoot(workspace) ? undefined : workspace });
  return (
    <Catalog
      title="Agents"
      intro="A prompt with its tools. Add yours as a Markdown file in .lair/agents."
      searchLabel="Find an agent"
      from={loading}
      empty={<Empty icon={Bot} title="No agent matches" />}
    >
      {({ name }) => (
        <Button icon={Plus} onClick={() => start(name)}>
          Start
        </Button>
      )}
    </Catalog>
  );
}
