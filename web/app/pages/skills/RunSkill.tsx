import { useState } from "preact/hooks";
import { chosenModel, ModelFields } from "../../chat/pickers";
import { useLair } from "../../client/context";
import type { EditorSelection } from "../../client/host";
import type { Schemas } from "../../client/types";
import { openSessions } from "../../shell/tabs";
import { FormDialog } from "../../ui/Dialog";
import { folderName, titleOf } from "../../ui/format";
import type { Fields } from "../../ui/forms";
import { Field } from "../../ui/parts";
import { navigate } from "../../ui/router";

type Skill = Schemas["Skill"];
type Parameter = Skill["parameters"][number];

export function RunSkill(props: { skill: Skill; workspace: string; selection?: EditorSelection }) {
  const { skill, workspace, selection } = props;
  const { client } = useLair();
  const nearby = openSessions(client).filter(
    (session) => folderName(session.workspace) === folderName(workspace),
  );
  const [chosen, setChosen] = useState("");
  const usual = client.session(chosen)?.model ?? client.me.default_model;

  async function run(field: Fields) {
    const values = skill.parameters.map(({ name }) => [name, field(`parameter.${name}`)] as const);
    const body = {
      name: skill.name,
      arguments: Object.fromEntries(values.filter(([, value]) => value.trim())),
    };
    const begin = (id: string) => client.api.post("/sessions/{id}/skills", { id, body });
    const model = chosenModel(field) || undefined;
    if (!chosen)
      return navigate("session", await client.start({ workspace, title: skill.name, model }, begin));
    if (model && model !== usual) await client.api.patch("/sessions/{id}", { id: chosen, body: { model } });
    await begin(chosen);
    navigate("session", chosen);
  }

  return (
    <FormDialog
      title={`Run ${skill.name}`}
      action="Run"
      draftKey={selection?.text ? undefined : `skill.${skill.name}`}
      onSubmit={run}
    >
      <p class="muted">{skill.description}</p>
      {skill.parameters.map((parameter) => (
        <Field
          key={parameter.name}
          label={parameter.name + (parameter.required ? "" : " (optional)")}
          hint={parameter.description}
        >
          {control(parameter, fromSelection(parameter, selection) || parameter.default || "")}
        </Field>
      ))}
      {nearby.length > 0 && (
        <Field label="Run in">
          <select value={chosen} onChange={(event) => setChosen(event.currentTarget.value)}>
            <option value="">A new session</option>
            {nearby.map((session) => (
              <option key={session.id} value={session.id}>
                {titleOf(session)}
              </option>
            ))}
          </select>
        </Field>
      )}
      <ModelFields key={chosen} initial={usual} />
    </FormDialog>
  );
}

function control({ name, type, required, enum: listed }: Parameter, value: string) {
  const common = { name: `parameter.${name}`, required };
  const choices = type === "boolean" ? ["true", "false"] : listed;
  if (choices.length > 0) {
    return (
      <select {...common}>
        {!choices.includes(value) && <option value="" />}
        {choices.map((choice) => (
          <option key={choice} value={choice} selected={choice === value}>
            {choice}
          </option>
        ))}
      </select>
    );
  }
  if (type === "number" || type === "integer") {
    return <input {...common} type="number" step={type === "number" ? "any" : 1} defaultValue={value} />;
  }
  if (type === "file") return <input {...common} placeholder="A path in the folder" defaultValue={value} />;
  return <textarea {...common} rows={value.includes("\n") ? 6 : 2} defaultValue={value} />;
}

function fromSelection({ name, type }: Parameter, selection?: EditorSelection): string | undefined {
  if (type === "file" || /^(file|path|file_?path)$/i.test(name)) return selection?.path;
  if (/^(code|selection|text)$/i.test(name)) return selection?.text;
  // The built-in skills take a path or pasted code.
  if (name === "target" && selection?.text) return `this part of ${selection.path}:\n${selection.text}`;
  return /^language$/i.test(name) ? selection?.language : undefined;
}
