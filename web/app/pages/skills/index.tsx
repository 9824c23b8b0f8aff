import { Play, Sparkles } from "lucide";
import { useEffect, useState } from "preact/hooks";
import { useLair } from "../../client/context";
import type { Schemas } from "../../client/types";
import { useLoad } from "../../ui/hooks";
import { Icon } from "../../ui/Icon";
import { openDialog, toast } from "../../ui/overlays";
import { Empty, Loaded, matches, PageFrame, SearchBox } from "../../ui/parts";
import { navigate } from "../../ui/router";
import type { Page } from "../page";
import { ownFirst, SourceBadge } from "../source";
import { useWorkspace, WorkspacePicker } from "../workspace";
import { RunSkill } from "./RunSkill";

/** `#/skills/NAME` opens that skill's form. */
export const skills: Page = { path: "skills", title: "Skills", icon: Sparkles, View: Skills };

function Skills({ route: [wanted] }: { route: string[] }) {
  const { client, host } = useLair();
  const workspace = useWorkspace();
  const loading = useLoad(() => client.api.get("/skills", { workspace }), [workspace]);
  const [query, setQuery] = useState("");
  const found = loading.data
    ?.filter(({ name, description }) => matches(query, name, description))
    .sort(ownFirst);

  async function open(skill: Schemas["Skill"]) {
    openDialog(<RunSkill skill={skill} workspace={workspace} selection={await host.selection?.()} />);
  }

  useEffect(() => {
    if (!wanted || !loading.data) return;
    const skill = loading.data.find(({ name }) => name === wanted);
    navigate("skills");
    if (skill) open(skill);
    else toast(`There is no skill “${wanted}” in this folder.`, "error");
  }, [wanted, loading.data]);

  const actions = (
    <>
      <WorkspacePicker />
      <SearchBox label="Find a skill" value={query} onInput={setQuery} />
    </>
  );
  return (
    <PageFrame
      title="Skills"
      intro="Instructions for one kind of work. Add yours as a folder in .lair/skills."
      actions={actions}
    >
      <Loaded from={{ ...loading, data: found }}>
        {(skills) =>
          skills.length === 0 ? (
            <Empty icon={Sparkles} title="No skill matches" />
          ) : (
            <div class="cards">
              {skills.map((skill) => (
                <article key={skill.name} class="card" aria-label={skill.name}>
                  <header>
                    <h2 class="clip grow">{skill.name}</h2>
                    <SourceBadge source={skill.source} />
                  </header>
                  <p class="muted">{skill.description}</p>
                  <footer>
                    <button type="button" class="button" onClick={() => open(skill)}>
                      <Icon of={Play} /> Run
                    </button>
                    <code class="muted clip grow">
                      &nbsp;{skill.parameters.map(({ name }) => name).join(", ")}
                    </code>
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
