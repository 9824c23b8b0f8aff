import { useState } from "preact/hooks";
import { useLair } from "../client/context";
import { FormDialog } from "../ui/Dialog";
import { slug } from "../ui/format";
import type { Fields } from "../ui/forms";
import { openDialog } from "../ui/overlays";
import { Field } from "../ui/parts";
import { navigate } from "../ui/router";
import { FolderField } from "./folders";
import { AgentSelect, chosenModel, ModelFields } from "./pickers";

interface Preset {
  name?: string;
  agent?: string;
  model?: string;
  workspace?: string;
}

export const openNewAgent = (preset: Preset = {}) => openDialog(<NewAgent {...preset} />);

function NewAgent(preset: Preset) {
  const { client, host } = useLair();
  const [name, setName] = useState(preset.name ?? "");
  const [agent, setAgent] = useState(preset.agent ?? "");
  // The folder follows the name, until the user has edited it.
  const [edited, setEdited] = useState(host.workspace ?? preset.workspace);
  const folder = edited ?? slug(name);
  async function create(field: Fields) {
    const body = {
      title: name.trim() || undefined,
      workspace: folder.trim() || ".",
      agent: agent || undefined,
      model: chosenModel(field) || undefined,
    };
    navigate("session", await client.create(body));
  }
  return (
    <FormDialog title="New agent" action="Create" onSubmit={create}>
      <Field label="Name">
        <input
          value={name}
          placeholder="Optional"
          autocomplete="off"
          onInput={(event) => setName(event.currentTarget.value)}
        />
      </Field>
      {host.workspace === undefined && <FolderField value={folder} onInput={setEdited} />}
      <Field label="Agent">
        <AgentSelect workspace={host.workspace ?? preset.workspace} value={agent} onPick={setAgent} />
      </Field>
      <ModelFields initial={preset.model ?? client.me.default_model} />
    </FormDialog>
  );
}
