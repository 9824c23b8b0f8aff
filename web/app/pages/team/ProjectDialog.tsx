import { useLair } from "../../client/context";
import type { Schemas } from "../../client/types";
import { Button } from "../../ui/Button";
import { Dialog, FormDialog } from "../../ui/Dialog";
import { folderName } from "../../ui/format";
import { useLoad } from "../../ui/hooks";
import { Markdown } from "../../ui/Markdown";
import { openDialog } from "../../ui/overlays";
import { Badge, Loaded } from "../../ui/parts";
import type { ListedRun } from "./live";
import { ListedBadge } from "./words";

type Named = { id: string; name: string };

export const openProject = ({ id, name }: Named, runs: ListedRun[]) =>
  openDialog(<ProjectDialog id={id} name={name} runs={runs} />);

function ProjectDialog({ id, name, runs }: Named & { runs: ListedRun[] }) {
  const { api } = useLair().client;
  const loading = useLoad(() => api.get("/teams/projects/{id}", { id }), [id]);
  const forget = () =>
    openDialog(
      <FormDialog
        title={`Forget ${name}?`}
        action="Forget"
        isDangerous
        onSubmit={() => api.delete("/teams/projects/{id}", { id })}
      >
        <p>Its specification and features are deleted. Its folder and its runs stay.</p>
      </FormDialog>,
    );
  return (
    <Dialog title={name} isWide>
      <Loaded from={loading}>
        {({ folder, specification, features, builds, external_paths }) => (
          <div class="stack">
            <Markdown text={specification} />
            {features.map((feature) => (
              <section key={feature.name} class="card">
                <header>
                  <h3 class="grow">{feature.name}</h3>
                  {feature.priority !== "normal" && <Badge>{feature.priority} priority</Badge>}
                  <Standing build={builds.findLast((it) => it.features.includes(feature.name))} runs={runs} />
                </header>
                <Markdown text={feature.description} />
              </section>
            ))}
            <div class="row">
              <p class="muted grow">
                Folder: {folderName(folder)}.{" "}
                {external_paths.length > 0 && `Its Kobolds may also change ${external_paths.join(", ")}.`}
              </p>
              <Button class="quiet" onClick={forget}>
                Forget this project
              </Button>
            </div>
          </div>
        )}
      </Loaded>
    </Dialog>
  );
}

/** How far the run is that builds a feature. That run may have been deleted. */
function Standing({ build, runs }: { build?: Schemas["TeamBuild"]; runs: ListedRun[] }) {
  const run = runs.find(({ id }) => id === build?.run);
  if (run) return <ListedBadge run={run} />;
  return build?.is_merged ? <Badge tone="good">Merged</Badge> : <Badge tone="warn">Not approved yet</Badge>;
}
