import { Play, Sparkles } from "lucide";
import { useEffect } from "preact/hooks";
import { useLair } from "../../client/context";
import type { Schemas } from "../../client/types";
import { Button } from "../../ui/Button";
import { useLoad } from "../../ui/hooks";
import { openDialog, toast } from "../../ui/overlays";
import { Empty } from "../../ui/parts";
import { navigate } from "../../ui/router";
import { Catalog } from "../Catalog";
import type { Page } from "../page";
import { useWorkspace } from "../workspace";
import { RunSkill } from "./RunSkill";

/** `#/skills/NAME` opens that skill's form. */
export const skills: Page = { path: "skills", title: "Skills", icon: Sparkles, View: Skills };

function Skills({ route: [wanted] }: { route: string[] }) {
  const { client, host } = useLair();
  const workspace = useWorkspace();
  const loading = useLoad(() => client.api.get("/skills", { workspace }), [workspace]);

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

  return (
    <Catalog
      title="Skills"
      intro="Instructions for one kind of work. Add yours as a folder in .lair/skills."
      searchLabel="Find a skill"
      from={loading}
      empty={<Empty icon={Sparkles} title="No skill matches" />}
    >
      {(skill) => (
        <>
          <Button icon={Play} onClick={() => open(skill)}>
            Run
          </Button>
          <code class="muted clip grow">&nbsp;{skill.parameters.map(({ name }) => name).join(", ")}</code>
        </>
      )}
    </Catalog>
  );
}
