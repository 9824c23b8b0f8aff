import { useState } from "preact/hooks";
import { useLair } from "../../client/context";
import { FormDialog } from "../../ui/Dialog";
import { AS_TYPED, type Fields } from "../../ui/forms";
import { Field } from "../../ui/parts";

const QUOTED_VARIABLE = /(["'])(\$\{[^}]*\})\1/g;

export function AddServer({ taken, onAdded }: { taken: string[]; onAdded(): void }) {
  const { api } = useLair().client;
  const [target, setTarget] = useState("");
  const isRemote = /^\s*https?:\/\//i.test(target);
  async function add(field: Fields) {
    const name = field("name").trim();
    if (taken.includes(name)) throw new Error(`There is a server “${name}” already. Choose another name.`);
    const body = isRemote
      ? { url: target.trim(), headers: pairs(field("pairs"), ":") }
      : { command: words(target), env: pairs(field("pairs"), "=") };
    await api.put("/mcp/{name}", { name, body }).catch((error: Error) => {
      // The server's advice is quoted for a shell.
      throw new Error(error.message.replace(QUOTED_VARIABLE, "$2"));
    });
    onAdded();
  }
  return (
    <FormDialog title="Add an MCP server" action="Add" onSubmit={add}>
      <Field label="Name">
        <input name="name" {...AS_TYPED} required />
      </Field>
      <Field label="Command or URL" hint="A command runs on the server, outside the sandbox.">
        <input
          value={target}
          placeholder="npx -y @modelcontextprotocol/server-filesystem ."
          {...AS_TYPED}
          required
          onInput={(event) => setTarget(event.currentTarget.value)}
        />
      </Field>
      <Field
        label={isRemote ? "Headers" : "Variables"}
        hint={`One a line. Write a secret as \${NAME}, which takes it from the server's environment.`}
      >
        <textarea
          name="pairs"
          rows={2}
          spellcheck={false}
          placeholder={isRemote ? `Authorization: Bearer \${MY_TOKEN}` : `API_KEY=\${MY_KEY}`}
        />
      </Field>
    </FormDialog>
  );
}

/** No shell runs the command, so quotes only keep words together. */
function words(line: string): string[] {
  const quoted = /"([^"]*)"|'([^']*)'/g;
  if (/["']/.test(line.replace(quoted, ""))) throw new Error("The command has a quote that is not closed.");
  return line.match(/(?:"[^"]*"|'[^']*'|\S)+/g)?.map((word) => word.replace(quoted, "$1$2")) ?? [];
}

/** People paste from shells and `.env` files, where quotes are no part of a value. */
const unquoted = (value: string) => value.replace(/^(["'])([^"']*)\1$/, "$2").replace(QUOTED_VARIABLE, "$2");

function pairs(text: string, separator: string): Record<string, string> {
  const entries = text.split("\n").flatMap((line, index) => {
    if (!line.trim()) return [];
    const at = line.indexOf(separator);
    if (at < 1) throw new Error(`Line ${index + 1} needs a name, then “${separator}”, then a value.`);
    return [[line.slice(0, at).trim(), unquoted(line.slice(at + 1).trim())]];
  });
  return Object.fromEntries(entries);
}
