// Choosing an agent and a model.

import { Bot, Cpu } from "lucide";
import type { SelectHTMLAttributes } from "preact";
import { useId, useState } from "preact/hooks";
import { useLair } from "../client/context";
import type { Session } from "../client/types";
import { FormDialog } from "../ui/Dialog";
import { providerOf } from "../ui/format";
import { AS_TYPED, type Fields, Picker, PickerButton, Suggestions } from "../ui/forms";
import { useLoad } from "../ui/hooks";
import { openDialog } from "../ui/overlays";
import { Field, Loaded } from "../ui/parts";

type AgentProps = { workspace?: string; value: string; onPick(agent: string): void } & Pick<
  SelectHTMLAttributes,
  "id" | "aria-label"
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
    <Picker icon={Bot} text={props.value || "Default agent"}>
      <AgentSelect aria-label="Agent" {...props} />
    </Picker>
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
    <PickerButton
      icon={Cpu}
      text={value ?? "Choose a model"}
      label={`Model: ${value ?? "none"}`}
      disabled={disabled}
      onClick={choose}
    />
  );
}

/** A choice during a turn holds from the next one. */
export function SessionModelPicker({ session, disabled }: { session: Session; disabled?: boolean }) {
  const { api, me } = useLair().client;
  const onPick = (model: string) => api.patch("/sessions/{id}", { id: session.id, body: { model } });
  return <ModelPicker value={session.model ?? me.default_model} disabled={disabled} onPick={onPick} />;
}

/** What `ModelFields` holds: `provider/model`, or a provider alone for its default model. */
export const chosenModel = (field: Fields) =>
  [field("provider"), field("model").trim()].filter(Boolean).join("/");

export function ModelFields({ initial }: { initial?: string | null }) {
  const { api } = useLair().client;
  const providers = useLoad(() => api.get("/providers"));
  const [name, setName] = useState(providerOf(initial) ?? "relay");
  return (
    <Loaded from={providers}>
      {(all) => (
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
            <ModelField
              key={name}
              provider={name}
              usual={all.find((provider) => provider.name === name)?.default_model}
              initial={initial?.startsWith(`${name}/`) ? initial : ""}
            />
          )}
        </div>
      )}
    </Loaded>
  );
}

/** The field `model`, for one of a provider's. With `usual`, it may stay empty. */
export function ModelField(props: { provider: string; usual?: string | null; initial: string }) {
  const { provider: name, usual, initial } = props;
  const { api } = useLair().client;
  // Listing models asks the provider, so it waits until the user turns to this field.
  const [isWanted, setWanted] = useState(false);
  const models = useLoad(async () => {
    const list = (served: boolean) => api.get("/providers/{name}/models", { name, served });
    return isWanted ? list(true).catch(() => list(false)) : [];
  }, [isWanted]);
  const list = useId();
  const bare = (model: string) => (model.startsWith(`${name}/`) ? model.slice(name.length + 1) : model);
  return (
    <>
      <Field label="Model">
        <input
          name="model"
          list={list}
          required={!usual}
          placeholder={usual ? bare(usual) : "The model's id"}
          defaultValue={bare(initial)}
          {...AS_TYPED}
          onFocus={() => setWanted(true)}
        />
      </Field>
      <Suggestions id={list} values={models.data?.map((model) => bare(model.name))} />
    </>
  );
}
