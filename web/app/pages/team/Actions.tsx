// What the user can do with a run, and what they should know first.

import { Check, GitMerge, type IconNode, Pause, Play, RotateCcw, Settings2, Trash2, X } from "lucide";
import type { Client } from "../../client/client";
import { useLair } from "../../client/context";
import type { Schemas } from "../../client/types";
import { FormDialog } from "../../ui/Dialog";
import { plural } from "../../ui/format";
import { useAction } from "../../ui/hooks";
import { Icon, IconButton } from "../../ui/Icon";
import { openDialog, toast } from "../../ui/overlays";
import { Callout, Field } from "../../ui/parts";
import type { Run } from "./live";
import { flagged, isAtWork, roleName } from "./words";

const RESUMABLE: Run["state"][] = ["draft", "paused", "interrupted", "spec_changed", "over_budget"];

/** An approval holds only for the run as it is on the screen. */
export function control({ api }: Client, { id, version }: Run, body: Schemas["TeamControl"]) {
  return api.post("/teams/runs/{id}/control", {
    id,
    body,
    version: body.type === "approve" ? version : undefined,
  });
}

export const isClosed = ({ state }: Run) => state === "merged" || state === "cancelled";

export function Actions({ run }: { run: Run }) {
  const { client } = useLair();
  const { isBusy, run: act } = useAction();
  const { state, tally, is_live } = run;
  const button = (icon: IconNode, label: string, onClick: () => unknown, isPrimary = false) => (
    <button
      type="button"
      class={isPrimary ? "button primary" : "button"}
      disabled={isBusy}
      onClick={() => act(onClick)}
    >
      <Icon of={icon} /> {label}
    </button>
  );
  const order = (type: "approve" | "pause" | "resume" | "retry") => () => control(client, run, { type });
  const canResume = RESUMABLE.includes(state) || (state === "failed" && tally.failed === 0);
  const canMerge = !is_live && state !== "merged" && tally.landed > 0;
  return (
    <div class="row">
      {state === "review" && button(Check, "Approve the plan", order("approve"), true)}
      {isAtWork(run) && button(Pause, "Pause", order("pause"))}
      {canResume && button(Play, "Resume", order("resume"), true)}
      {tally.failed > 0 && !isClosed(run) && button(RotateCcw, "Retry", order("retry"))}
      {canMerge && button(GitMerge, "Merge", () => openMerge(client, run), state === "done")}
      {!isClosed(run) && (
        <IconButton icon={Settings2} label="Limits and setup" onClick={() => openLimits(client, run)} />
      )}
      {!isClosed(run) && state !== "done" && (
        <IconButton icon={X} label="Cancel the run" onClick={() => openCancel(client, run)} />
      )}
      {!is_live && (
        <IconButton icon={Trash2} label="Delete the run" onClick={() => openDelete(client, run)} />
      )}
    </div>
  );
}

/** Why it stopped, and what else the team has to say. */
export function Notes({ run }: { run: Run }) {
  const notes = isClosed(run) ? [] : run.notes;
  return (
    <>
      {run.reason && !isAtWork(run) && !isClosed(run) && <Callout tone="warn">{run.reason}</Callout>}
      {!isClosed(run) && <Flags run={run} />}
      {notes.length > 0 && (
        <details class="team-notes">
          <summary>{plural(notes.length, "note")}</summary>
          {notes.map((note) => (
            <p key={note} class="plain">
              {note}
            </p>
          ))}
        </details>
      )}
    </>
  );
}

function Flags({ run }: { run: Run }) {
  const landed = run.tasks.filter(({ state }) => state === "landed");
  const lines = landed.flatMap(({ id, flags }) => flags.map((flag) => `The task ${id} ${flagged(flag)}.`));
  return lines.length > 0 ? <Callout tone="warn">{lines.join("\n")}</Callout> : null;
}

function openMerge({ api }: Client, run: Run) {
  const { id, version, branch, tally } = run;
  async function merge() {
    const { into, has_moved } = await api.post("/teams/runs/{id}/merge", { id, version });
    toast(has_moved ? `Merged ${branch} into ${into}.` : `${into} has all of ${branch} already.`);
  }
  openDialog(
    <FormDialog title={`Merge ${branch}?`} action="Merge" onSubmit={merge}>
      <p>
        {tally.landed} of {plural(tally.total, "task")} landed. Their work goes into the branch that is
        checked out, and so into your files. If that branch has moved on, the result is verified first.
      </p>
      <Flags run={run} />
    </FormDialog>,
  );
}

function openCancel(client: Client, run: Run) {
  const cancel = () => control(client, run, { type: "cancel" });
  openDialog(
    <FormDialog title={`Cancel ${run.name}?`} action="End the run" isDangerous onSubmit={cancel}>
      <p>It cannot be resumed. What has landed stays on {run.branch}.</p>
    </FormDialog>,
  );
}

function openDelete({ api }: Client, { id, name }: Run) {
  const remove = () => api.delete("/teams/runs/{id}", { id });
  openDialog(
    <FormDialog title={`Delete ${name}?`} action="Delete" isDangerous onSubmit={remove}>
      <p>Its plan and transcripts are deleted. Its branches stay.</p>
    </FormDialog>,
  );
}

function openLimits(client: Client, run: Run) {
  const [budget, setup] = [String(run.budget ?? ""), run.setup ?? ""];
  const suggestion = run.survey?.setup ? ` ${roleName("wyrm")} suggests: ${run.survey.setup}` : "";
  async function save(field: (name: string) => string) {
    await control(client, run, { type: "workers", workers: Number(field("workers")) });
    if (field("budget") !== budget) {
      await control(client, run, {
        type: "budget",
        budget: field("budget") ? Number(field("budget")) : null,
      });
    }
    if (client.isOperator && field("setup") !== setup) {
      await control(client, run, { type: "setup", command: field("setup") });
    }
  }
  openDialog(
    <FormDialog title="Limits and setup" action="Save" onSubmit={save}>
      <Field label="Kobolds at once">
        <input name="workers" type="number" min={1} max={64} required defaultValue={run.workers} />
      </Field>
      <Field label="Budget" hint="In US dollars, for the whole run. Empty means no limit.">
        <input name="budget" type="number" min={0} step="any" defaultValue={budget} />
      </Field>
      <Field
        label="Setup command"
        hint={`Runs with the network before work and checks, so only the operator sets it.${suggestion}`}
      >
        <input name="setup" disabled={!client.isOperator} defaultValue={setup} />
      </Field>
    </FormDialog>,
  );
}
