import { ModelField } from "../../chat/pickers";
import { useLair } from "../../client/context";
import { FormDialog } from "../../ui/Dialog";
import type { Fields } from "../../ui/forms";

interface Props {
  name: string;
  current?: string | null;
  /** Whether new chats use this provider. */
  isDefault: boolean;
  onChange(): Promise<void>;
}

export function DefaultModel({ name, current, isDefault, onChange }: Props) {
  const { api } = useLair().client;
  const set = (key: string, value: string) => api.put("/settings/{key}", { key, body: { value } });
  async function save(field: Fields) {
    const model = field("model").trim();
    await set(`providers.${name}.model`, model);
    if (isDefault || field("everywhere")) await set("model", `${name}/${model}`);
    await onChange();
  }
  return (
    <FormDialog title={`The default model of ${name}`} action="Save" onSubmit={save}>
      <ModelField provider={name} initial={current ?? ""} />
      {!isDefault && (
        <label class="row">
          <input type="checkbox" name="everywhere" /> Use it for new chats
        </label>
      )}
    </FormDialog>
  );
}
