import { GitBranch } from "lucide";
import { useId } from "preact/hooks";
import { useLair } from "../../client/context";
import { FormDialog } from "../../ui/Dialog";
import { AS_TYPED, PickerButton, Suggestions } from "../../ui/forms";
import { useLoad } from "../../ui/hooks";
import { openDialog } from "../../ui/overlays";
import { Callout, Field } from "../../ui/parts";

interface Props {
  workspace: string;
  /** Empty for the folder itself. */
  value: string;
  onPick(name: string): void;
}

export function WorktreePicker(props: Props) {
  const { value } = props;
  return (
    <PickerButton
      icon={GitBranch}
      text={value || "No worktree"}
      label={`Worktree: ${value || "none"}`}
      onClick={() => openDialog(<ChooseWorktree {...props} />)}
    />
  );
}

function ChooseWorktree({ workspace, value, onPick }: Props) {
  const { api } = useLair().client;
  const existing = useLoad(() => api.get("/worktrees", { workspace }));
  const list = useId();
  return (
    <FormDialog
      title="Work in a worktree"
      action="Use this"
      onSubmit={(field) => onPick(field("name").trim())}
    >
      <p>
        The agent gets a checkout and a branch of its own, which you merge when it is done. A new one begins
        at your last commit, without your uncommitted changes.
      </p>
      <Field label="Name of the worktree" hint="A new one, or one that exists. Leave it empty for none.">
        <input name="name" list={list} defaultValue={value} {...AS_TYPED} autocapitalize="off" />
      </Field>
      <Suggestions id={list} values={existing.data?.map(({ name }) => name)} />
      {existing.error && <Callout tone="warn">{existing.error}</Callout>}
    </FormDialog>
  );
}
