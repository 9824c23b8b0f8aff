import { Bot, Plus } from "lucide";
import { useState } from "preact/hooks";
import { openNewAgent } from "../../chat/NewAgent";
import { useLair } from "../../client/context";
import { isRoot } from "../../ui/format";
import { useLoad } from "../../ui/hooks";
import { Icon } from "../../ui/Icon";
import { Empty, Loaded, matches, PageFrame, SearchBox } from "../../ui/parts";
import type { Page } from "../page";
import { ownFirst, SourceBadge } from "../source";
import { useWorkspace, WorkspacePicker } from "../workspace";

export const agents: Page = { path: "agents", title: "Agents", icon: Bot, View: Agents };

function Agents() {
  const { api } = useLair().client;
  const workspace = useWorkspace();
  const loading = useLoad(() => api.get("/agents", { workspace }), [workspace]);
  const [query, setQuery] = useState("");
  const found = loading.data
    ?.filter(({ name, description }) => matches(query, name, description))
    .sort(ownFirst);
  const actions = (
    <>
      <WorkspacePicker />
      <SearchBox label="Find an agent" value={query} onInput={setQuery} />
    </>
  );
  return (
    <PageFrame
      title="Agents"
      intro="A prompt with its tools. Add yours as a Markdown file in .lair/agents."
      actions={actions}
    >
      <Loaded from={{ ...loading, data: found }}>
        {(agents) =>
          agents.length === 0 ? (
            <Empty icon={Bot} title="No agent matches" />
          ) : (
            <div class="cards">
              {agents.map(({ name, description, source }) => (
                <article key={name} class="card" aria-label={name}>
                  <header>
                    <h2 class="clip grow">{name}</h2>
                    <SourceBadge source={source} />
                  </header>
                  <p class="muted">{description}</p>
                  <footer>
                    <button
                      type="button"
                      class="button"
                      onClick={() =>
                        openNewAgent({ agent: name, workspace: isRoot(workspace) ? undefined : workspace })
                      }
                    >
                      <Icon of={Plus} /> Start
                    </button>
                  </footer>
                </article>
              ))}
            </div>
          )
        }
      </Loaded>
    </PageFrame>
  );
}
