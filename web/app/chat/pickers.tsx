// Choosing an agent and a model.

import { Bot, ChevronDown, Cpu } from "lucide";
import type { SelectHTMLAttributes } from "preact";
import { useId, useState } from "preact/hooks";
import { useLair } from "../client/context";
import { FormDialog } from "../ui/Dialog";
import { providerOf } from "../ui/format";
import { useLoad } from "../ui/hooks";
import { Icon } from "../ui/Icon";
import { openDialog } from "../ui/overlays";
import { Field, Loaded } from "../ui/parts";

type AgentProps = { workspace?: string; value: string; onPick(agent: string): void } & Pick<
  SelectHTMLAttributes,
  "id" | "disabled" | "aria-label"
>;

/** An empty `value` is the server's default agent. */
export function AgentSelect({ workspace, value, onPick, ...rest }: AgentProps) {
  const { api } = useLair().client;
  const agents = useLoad(() => api.get("/agents", { workspace }), [workspace]).data ?? [];
  return (
    <select value={value} onChange={(event) => onPick(event.currentTarget.value)} {...rest}>
      {!agents.some(({ name }) => name === value) && (
        <option value={value}>{value || "Default agent"}</option>
      )}
      {agents.map(({ name, description }) => (
        <option key={name} value={name} title={description}>
          {name}
        </option>
      ))}
    </select>
  );
}

export function AgentPicker(props: AgentProps) {
  return (
    <span class="picker">
      <Icon of={Bot} />
      <span class="clip" aria-hidden="true">
        {props.value || "Default agent"}
      </span>
      <Icon of={ChevronDown} />
      <AgentSelect aria-label="Agent" {...props} />
    </span>
  );
}

export function ModelPicker(props: {
  value?: string | null;
  disabled?: boolean;
  onPick(model: string): unknown;
}) {
  const { value, disabled, onPick } = props;
  const choose = () =>
    openDialog(
      <FormDialog
        title="Choose a model"
        action="Use this model"
        onSubmit={(field) => onPick(chosenModel(field))}
      >
        <ModelFields initial={value} />
      </FormDialog>,
    );
  return (
    <button
      type="button"
      class="picker"
      aria-label={`Model: ${value ?? "none"}`}
      disabled={disabled}
      onClick={choose}
    >
      <Icon of={Cpu} />
      <span class="clip">{value ?? "Choose a model"}</span>
      <Icon of={ChevronDown} />
    </button>
  );
}

/** What `ModelFields` holds: `provider/model`, or a provider alone for its default model. */
export const chosenModel = (field: (name: string) => string) =>
  [field("provider"), field("model").trim()].filter(Boolean).join("/");

export function ModelFields({ initial }: { initial?: string | null }) {
  const { api } = useLair().client;
  const providers = useLoad(() => api.get("/providers"));
  const [name, setName] = useState(providerOf(initial) ?? "relay");
  // Listing models asks the provider, so it waits until the user turns to that field.
  const [listed, setListed] = useState<string>();
  const models = useLoad(async () => {
    const list = (served: boolean) => api.get("/providers/{name}/models", { name, served });
    return listed === name ? list(true).catch(() => list(false)) : [];
  }, [listed, name]);
  const list = useId();
  const bare = (model: string) => (model.startsWith(`${name}/`) ? model.slice(name.length + 1) : model);
  return (
    <Loaded from={providers}>
      {(all) => {
        const usual = all.find((provider) => provider.name === name)?.default_model;
        return (
          <div class="model-fields">
            <Field label="Provider">
              <select name="provider" value={name} onChange={(event) => setName(event.currentTarget.value)}>
                {all
                  .filter((provider) => provider.is_configured || provider.name === name)
                  .map(({ name }) => (
                    <option key={name}>{name}</option>
                  ))}
              </select>
            </Field>
            {name !== "relay" && (
              <Field key={name} label="Model">
                <input
                  name="model"
                  list={list}
                  required={!usual}
                  placeholder={usual ? bare(usual) : "The model's id"}
                  defaultValue={initial?.startsWith(`${name}/`) ? bare(initial) : ""}
                  autocomplete="off"
                  spellcheck={false}
                  onFocus={() => setListed(name)}
                />
              </Field>
            )}
            <datalist id={list}>
              {models.data?.map((model) => (
                <option key={model.name} value={bare(model.name)} />
              ))}
            </datalist>
          </div>
        );
      }}
    </Loaded>
  );
}
