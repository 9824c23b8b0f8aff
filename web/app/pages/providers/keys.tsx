// The dialogs for a provider's key. A key only ever travels to the server.

import { ScrollText } from "lucide";
import { useLair } from "../../client/context";
import { Dialog, FormDialog } from "../../ui/Dialog";
import type { Fields } from "../../ui/forms";
import { useLoad } from "../../ui/hooks";
import { toast } from "../../ui/overlays";
import { Badge, Empty, Field, Loaded } from "../../ui/parts";

const MAX_RECORDS = 200;

type Props = { name: string; onChange(): Promise<void> };

export function SetKey({ name, onChange }: Props) {
  const { api } = useLair().client;
  async function save(field: Fields) {
    const store = field("store") === "file" ? "file" : "keychain";
    await api.put("/providers/{name}/key", { name, body: { key: field("key").trim(), store } });
    await onChange();
    toast(`Saved the key for ${name}.`);
  }
  return (
    <FormDialog title={`Key for ${name}`} action="Save" onSubmit={save}>
      <Field
        label="API key"
        hint="It is never shown again. A key in the settings or the environment comes first."
      >
        <input name="key" type="password" autocomplete="off" required />
      </Field>
      <Field label="Keep it in">
        <select name="store">
          <option value="keychain">The server's keychain</option>
          <option value="file">A private file on the server, not encrypted</option>
        </select>
      </Field>
    </FormDialog>
  );
}

export function RemoveKey({ name, onChange }: Props) {
  const { api } = useLair().client;
  const remove = () => api.delete("/providers/{name}/key", { name }).then(onChange);
  return (
    <FormDialog title={`Remove the key for ${name}?`} action="Remove" isDangerous onSubmit={remove}>
      <p>lair deletes its copy. The key stays valid until you revoke it with the provider.</p>
    </FormDialog>
  );
}

export function KeyLog() {
  const { api } = useLair().client;
  const loading = useLoad(() => api.get("/keys/audit"));
  return (
    <Dialog title="Key log" isWide>
      <Loaded from={loading} empty={<Empty icon={ScrollText} title="No key has been stored yet" />}>
        {(records) => (
          <table class="key-log">
            <thead>
              <tr>
                <th>When</th>
                <th>Action</th>
                <th>Key</th>
                <th>Store</th>
                <th>Workspace</th>
              </tr>
            </thead>
            <tbody>
              {records
                .slice(-MAX_RECORDS)
                .reverse()
                .map(({ time, action, provider, id, store, success, workspace }, index) => (
                  <tr key={index}>
                    <td>{new Date(time).toLocaleString()}</td>
                    <td>
                      {action} {!success && <Badge tone="bad">Failed</Badge>}
                    </td>
                    <td>
                      {provider} <span class="muted">{id}</span>
                    </td>
                    <td>{store}</td>
                    <td class="plain">{workspace}</td>
                  </tr>
                ))}
            </tbody>
          </table>
        )}
      </Loaded>
    </Dialog>
  );
}
