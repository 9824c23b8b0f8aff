import { useState } from "preact/hooks";
import type { Api } from "../client/api";
import { Dialog, FormDialog } from "../ui/Dialog";
import { openDialog, toast } from "../ui/overlays";
import { Callout } from "../ui/parts";

/** A build can change thousands of files. The rest are found by name. */
const MAX_LISTED = 200;

interface Rewound {
  changes: string[];
  warnings: string[];
}

/**
 * Undoes or redoes a turn. Undo first asks about the files that changed while a command ran, which may be the user's
 * work.
 */
export async function rewind(api: Api, id: string, direction: "undo" | "redo"): Promise<void> {
  if (direction === "redo") return report("Redid the turn", await api.post("/sessions/{id}/redo", { id }));
  const undo = (keep: string[]) => api.post("/sessions/{id}/undo", { id, body: { keep } });
  const { doubtful } = await api.get("/sessions/{id}/undo", { id });
  if (doubtful.length === 0) return report("Undid the turn", await undo([]));
  openDialog(<Doubtful files={doubtful} undo={undo} />);
}

function Doubtful({ files, undo }: { files: string[]; undo(keep: string[]): Promise<Rewound> }) {
  const [kept, setKept] = useState<string[]>([]);
  const [filter, setFilter] = useState("");
  const found = files.filter((file) => file.includes(filter));
  const toggle = (file: string) =>
    setKept(kept.includes(file) ? kept.filter((other) => other !== file) : [...kept, file]);
  const submit = async () => {
    const rewound = await undo(kept);
    // The report waits until this dialog has closed, or it would be closed with it.
    setTimeout(() => report("Undid the turn", rewound));
  };
  return (
    <FormDialog title="Undo these files too?" action="Undo the turn" onSubmit={submit}>
      <p>
        They changed while the turn's commands ran. Untick any that are your own work, and undo leaves them as
        they are.
      </p>
      {files.length > MAX_LISTED && (
        <input
          type="search"
          aria-label="Find a file"
          placeholder="Find a file"
          onInput={(event) => setFilter(event.currentTarget.value)}
        />
      )}
      <div class="checklist">
        {found.slice(0, MAX_LISTED).map((file) => (
          <label key={file}>
            <input type="checkbox" checked={!kept.includes(file)} onChange={() => toggle(file)} />
            <span class="plain">{file}</span>
          </label>
        ))}
        {found.length > MAX_LISTED && <p class="muted">and {found.length - MAX_LISTED} more</p>}
      </div>
    </FormDialog>
  );
}

/** Reports the outcome. Warnings about files that were left alone stay on view until they are dismissed. */
function report(title: string, { changes, warnings }: Rewound): void {
  if (warnings.length === 0) {
    toast([title, ...changes].join("\n"));
    return;
  }
  openDialog(
    <Dialog title={`${title}, in part`}>
      <div class="stack">
        <Callout tone="warn">{warnings.join("\n")}</Callout>
        <pre class="plain">{changes.join("\n")}</pre>
      </div>
    </Dialog>,
  );
}
