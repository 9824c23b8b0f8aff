// The dialogs that write the operator's own settings file. The server checks each name and value.

import { useLair } from "../../client/context";
import type { Schemas } from "../../client/types";
import { FormDialog } from "../../ui/Dialog";
import { asText } from "../../ui/format";
import { AS_TYPED, type Fields } from "../../ui/forms";
import { toast } from "../../ui/overlays";
import { Field } from "../../ui/parts";

export type Setting = Schemas["Setting"];

const tellWhen = (key: string) =>
  toast(`This holds from ${/^(server|accounts)\./.test(key) ? "the server's next start" : "the next turn"}.`);

export function EditSetting({ setting, onChange }: { setting?: Setting; onChange(): Promise<void> }) {
  const { api } = useLair().client;
  const shown = setting ? asText(setting.value) : "";
  // A masked value must not be saved, since that would overwrite the secret with its mask.
  const isMasked = shown.includes("(hidden)");
  async function save(field: Fields) {
    const key = setting?.key ?? field("key").trim();
    await api.put("/settings/{key}", { key, body: { value: field("value") } });
    await onChange();
    tellWhen(key);
  }
  return (
    <FormDialog title={setting ? `Change ${setting.key}` : "Add a setting"} action="Save" onSubmit={save}>
      {!setting && (
        <Field label="Name" hint="lair config keys lists them all.">
          <input name="key" placeholder="max_cost" {...AS_TYPED} required />
        </Field>
      )}
      <Field
        label="Value"
        hint={`Write a list as ["a", "b"], and a secret as \${NAME}, a variable of the server's.`}
      >
        <input name="value" defaultValue={isMasked ? "" : shown} {...AS_TYPED} required />
      </Field>
    </FormDialog>
  );
}

export function RemoveSetting({
  setting: { key },
  onChange,
}: {
  setting: Setting;
  onChange(): Promise<void>;
}) {
  const { api } = useLair().client;
  async function remove() {
    await api.delete("/settings/{key}", { key });
    await onChange();
    tellWhen(key);
  }
  return (
    <FormDialog title={`Remove ${key}?`} action="Remove" isDangerous onSubmit={remove}>
      <p>It is deleted from your own settings file, and its default applies again.</p>
    </FormDialog>
  );
}
