// The form that runs a command tool by hand. The server holds it to the same scope and rules as the agent.

import { useState } from "preact/hooks";
import type { Schemas } from "../../client/types";
import { FormDialog } from "../../ui/Dialog";
import { AS_TYPED, type Fields } from "../../ui/forms";
import { Field } from "../../ui/parts";

/** As much of JSON Schema as command tools use. */
interface Schema {
  type?: string;
  description?: string;
  enum?: string[];
  minimum?: number;
  maximum?: number;
  items?: Schema;
  properties?: Record<string, Schema>;
  required?: string[];
}

type Props = Schemas["CommandTools"] & { onRun(run: Schemas["NewToolRun"]): Promise<void> };

export function RunTool({ scope, tools, onRun }: Props) {
  const [name, setName] = useState("");
  const [isConfirmed, setConfirmed] = useState(false);
  const tool = tools.find((tool) => tool.name === name);
  const { properties = {}, required = [] } = (tool?.parameters ?? {}) as Schema;
  function submit(field: Fields) {
    const given = Object.entries(properties).flatMap(([name, schema]) => {
      const text = field(`argument.${name}`).trim();
      return text ? [[name, parse(text, schema)]] : [];
    });
    return onRun({ tool: name, arguments: Object.fromEntries(given), confirmed: isConfirmed });
  }
  return (
    <FormDialog title="Run a tool" action="Run" onSubmit={submit}>
      {/* A confirmation holds only for what the form said when it was given. */}
      <div class="stack" onInput={() => setConfirmed(false)}>
        <Field label="Tool" hint={tool?.description}>
          <select required onInput={(event) => setName(event.currentTarget.value)}>
            <option value="">Choose one</option>
            {tools.map(({ name }) => (
              <option key={name}>{name}</option>
            ))}
          </select>
        </Field>
        {Object.entries(properties).map(([argument, schema]) => (
          <Field
            key={`${name} ${argument}`}
            label={argument + (required.includes(argument) ? "" : " (optional)")}
            hint={schema.description}
          >
            {control(`argument.${argument}`, schema, required.includes(argument))}
          </Field>
        ))}
      </div>
      <p class="muted">Scope: {scope.join(", ") || "none"}</p>
      {tool?.needs_confirmation && (
        <label class="confirmation">
          <input type="checkbox" required checked={isConfirmed} onChange={() => setConfirmed(!isConfirmed)} />{" "}
          This tool needs confirmation. I confirm this run.
        </label>
      )}
    </FormDialog>
  );
}

function control(name: string, { type, enum: listed, minimum, maximum }: Schema, required: boolean) {
  const choices = type === "boolean" ? ["yes", "no"] : listed;
  if (choices) {
    return (
      <select name={name} required={required}>
        {(required ? choices : ["", ...choices]).map((choice) => (
          <option key={choice}>{choice}</option>
        ))}
      </select>
    );
  }
  const common = { name, required, ...AS_TYPED, autocapitalize: "off" } as const;
  if (type === "array") return <textarea {...common} rows={2} placeholder="One a line" />;
  return type === "integer" ? (
    <input {...common} type="number" min={minimum} max={maximum} />
  ) : (
    <input {...common} />
  );
}

function parse(text: string, { type, items = {} }: Schema): unknown {
  if (type === "array") return text.split(/\s*\n\s*/).map((line) => parse(line, items));
  if (type === "boolean") return text === "yes";
  return type === "integer" ? Number(text) : text;
}
