// Merging a worktree, and removing it.

import { useState } from "preact/hooks";
import { Receipt } from "../../chat/Receipt";
import { ApiError } from "../../client/api";
import { useLair } from "../../client/context";
import type { Schemas } from "../../client/types";
import { Dialog, FormDialog } from "../../ui/Dialog";
import { plural } from "../../ui/format";
import type { Fields } from "../../ui/forms";
import { openDialog, toast } from "../../ui/overlays";
import { Callout, Field, Spinner } from "../../ui/parts";

const MAX_LISTED = 200;

export interface Target {
  workspace: string;
  worktree: Schemas["Worktree"];
  onChange(): void;
}

export function Files({ paths }: { paths: string[] }) {
  if (paths.length === 0) return null;
  const rest = paths.length > MAX_LISTED ? [`and ${paths.length - MAX_LISTED} more`] : [];
  return <pre class="plain worktree-files">{[...paths.slice(0, MAX_LISTED), ...rest].join("\n")}</pre>;
}

export function Merge({ workspace, worktree: { name, unmerged }, onChange }: Target) {
  const { api } = useLair().client;
  const [isMerging, setMerging] = useState(false);
  const [hasChangedTests, setChangedTests] = useState(false);
  async function merge(field: Fields) {
    const body = { message: field("message"), accept_changed_tests: field("accept") !== "" };
    setMerging(true);
    try {
      const merged = await api.post("/worktrees/{name}/merge", { name, workspace, body });
      setTimeout(() => openDialog(<Merged name={name} {...merged} />));
    } catch (error) {
      if (error instanceof ApiError && error.reason === "changed_tests") setChangedTests(true);
      throw error;
    } finally {
      setMerging(false);
      onChange();
    }
  }
  return (
    <FormDialog title={`Merge ${name}`} action="Merge" isWide onSubmit={merge}>
      <p>
        These go into your checked-out branch, once the merged result has passed the verify command, if there
        is one.
      </p>
      <Files paths={unmerged} />
      <Field label="Commit message">
        <input name="message" placeholder="The title of its newest session" autocomplete="off" />
      </Field>
      {hasChangedTests && (
        <label class="row">
          <input type="checkbox" name="accept" /> Accept the changed tests
        </label>
      )}
      {isMerging && (
        <p class="row muted" role="status">
          <Spinner label="Working" /> Merging and checking. It goes on if you close this.
        </p>
      )}
    </FormDialog>
  );
}

function Merged({ name, files, receipt, left_out }: Schemas["WorktreeMerged"] & { name: string }) {
  const hasMerged = files.length > 0;
  return (
    <Dialog title={hasMerged ? `Merged ${name}` : "Nothing to merge"} isWide={Boolean(receipt?.test_diff)}>
      <div class="stack">
        <p>
          {hasMerged ? `${plural(files.length, "file")} changed in your branch.` : "Your branch has it all."}
        </p>
        <Files paths={files} />
        {receipt && <Receipt {...receipt} />}
        {hasMerged && !receipt && (
          <Callout tone="warn">Nothing was checked, as there is no verify command.</Callout>
        )}
        {left_out.length > 0 && (
          <Callout tone="warn">
            These hold secrets or lie in another repository, and stay in the worktree: {left_out.join(", ")}
          </Callout>
        )}
      </div>
    </Dialog>
  );
}

export function Remove({ workspace, worktree: { name, branch, unmerged }, onChange }: Target) {
  const { api } = useLair().client;
  const keep_branch = unmerged.length > 0;
  async function remove() {
    const removing = api.delete("/worktrees/{name}", { name, workspace, keep_branch });
    const { is_branch_kept } = await removing.finally(onChange);
    toast(is_branch_kept ? `Removed ${name}. Its work is on the branch ${branch}.` : `Removed ${name}.`);
  }
  return (
    <FormDialog
      title={`Remove ${name}?`}
      action={keep_branch ? "Keep the branch and remove" : "Remove"}
      isDangerous
      onSubmit={remove}
    >
      <p>Its folder will be deleted, with the files in it that git ignores.</p>
      {keep_branch && (
        <p>
          Its unmerged work will be committed to the branch <code>{branch}</code>, which stays:
        </p>
      )}
      <Files paths={unmerged} />
    </FormDialog>
  );
}
