// What the user can do with a run.

import {
  Check,
  FileText,
  GitMerge,
  type IconNode,
  Pause,
  Play,
  RotateCcw,
  Settings2,
  Trash2,
  X,
} from "lucide";
import type { Client } from "../../client/client";
import { useLair } from "../../client/context";
import { Button } from "../../ui/Button";
import { FormDialog } from "../../ui/Dialog";
import { useAction } from "../../ui/hooks";
import { IconButton } from "../../ui/Icon";
import { openDialog } from "../../ui/overlays";
import { control } from "./control";
import { type Run, useIsOffline } from "./live";
import { cancelMerge, openMerge } from "./Merge";
import { openReport } from "./Report";
import { openSettings } from "./Settings";
import { isAtWork, isClosed, missing } from "./states";

const RESUMABLE: Run["state"][] = ["draft", "paused", "interrupted", "spec_changed", "over_budget"];

export function Actions({ run }: { run: Run }) {
  const { client } = useLair();
  const { isBusy, run: act } = useAction();
  const isOffline = useIsOffline();
  const { state, tally, is_live } = run;
  const button = (icon: IconNode, label: string, onClick: () => unknown, isPrimary = false) => (
    <Button
      icon={icon}
      class={isPrimary ? "primary" : ""}
      disabled={isBusy || isOffline}
      onClick={() => act(onClick)}
    >
      {label}
    </Button>
  );
  const order = (type: "approve" | "pause" | "resume" | "retry") => () => control(client, run, { type });
  if (run.is_merging) return button(X, "Cancel the merge", () => cancelMerge(client, run));
  const canMerge = !is_live && state !== "merged" && run.tip !== run.base;
  const isReady = state === "done" && missing(run).length === 0;
  return (
    <div class="row">
      {state === "review" && button(Check, "Approve the plan", order("approve"), true)}
      {isAtWork(run) && button(Pause, "Pause", order("pause"))}
      {RESUMABLE.includes(state) && button(Play, "Resume", order("resume"), true)}
      {tally.failed > 0 && !isClosed(run) && button(RotateCcw, "Retry", order("retry"))}
      {canMerge && button(GitMerge, "Merge", () => openMerge(run), isReady)}
      {tally.total > 0 && button(FileText, "Report", () => openReport(run))}
      {!isClosed(run) && (
        <IconButton icon={Settings2} label="Settings of the run" onClick={() => openSettings(client, run)} />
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
