import { Download } from "lucide";
import { useLair } from "../../client/context";
import { Button } from "../../ui/Button";
import { Dialog } from "../../ui/Dialog";
import { download } from "../../ui/download";
import { forPage } from "../../ui/format";
import { useLoad } from "../../ui/hooks";
import { Markdown } from "../../ui/Markdown";
import { openDialog } from "../../ui/overlays";
import { CopyButton, Loaded } from "../../ui/parts";
import type { Run } from "./live";

export const openReport = (run: Run) => openDialog(<Report run={run} />);

function Report({ run: { id, name } }: { run: Run }) {
  const { api } = useLair().client;
  const load = async () => forPage((await api.get("/teams/runs/{id}/report", { id })).markdown);
  return (
    <Dialog title={`Report of ${name}`} isWide>
      <Loaded from={useLoad(load, [id])}>
        {(text) => (
          <div class="stack">
            <div class="row">
              <Button icon={Download} onClick={() => download(`${name} report`, "markdown", text)}>
                Download Markdown
              </Button>
              <CopyButton text={text} label="Copy as Markdown" />
            </div>
            <Markdown text={text} />
          </div>
        )}
      </Loaded>
    </Dialog>
  );
}
