import {
  Archive,
  ArchiveRestore,
  Download,
  FileDiff,
  Folder,
  FoldVertical,
  History,
  Pencil,
  Trash2,
  Undo2,
} from "lucide";
import { openRewind } from "../../chat/history/Rewind";
import { undo } from "../../chat/history/undo";
import { Review } from "../../chat/review/Review";
import { useConversation, useLair } from "../../client/context";
import { isUsers } from "../../client/conversation";
import type { Session } from "../../client/types";
import { closeTab } from "../../shell/tabs";
import { Button } from "../../ui/Button";
import { FormDialog } from "../../ui/Dialog";
import { cost, costInFull, folderName, titleOf } from "../../ui/format";
import { useAction } from "../../ui/hooks";
import { Icon, IconButton } from "../../ui/Icon";
import { openDialog, toast } from "../../ui/overlays";
import { Field } from "../../ui/parts";
import { Link, navigate } from "../../ui/router";
import { WorktreeBadge } from "../../ui/WorktreeBadge";

export function Toolbar({ session, hasFiles }: { session: Session; hasFiles: boolean }) {
  const { id, workspace } = session;
  const { client } = useLair();
  const { api } = client;
  const { usage, items } = useConversation(id);
  const { isBusy, run } = useAction();
  const hasTurn = items.some(isUsers);
  const mayRewrite = hasTurn && session.state === "idle" && !isBusy;

  return (
    <header class="toolbar">
      <h1 class="unseen">{titleOf(session)}</h1>
      {hasFiles && (
        <span class="fact folder">
          <Icon of={Folder} /> <span class="clip">{folderName(workspace)}</span>
        </span>
      )}
      {session.worktree && (
        <Link to={["worktrees", workspace]} class="fact">
          <WorktreeBadge session={session} />
        </Link>
      )}
      <span class="fact grow" title={costInFull(usage)}>
        <span class="clip">{usage.output_tokens ? cost(usage) : ""}</span>
      </span>
      {hasFiles && (
        <>
          <Button
            icon={FileDiff}
            class="quiet"
            disabled={!hasTurn || isBusy}
            onClick={() => openDialog(<Review session={session} />)}
          >
            <span class="label">Changes</span>
          </Button>
          <Button icon={Undo2} class="quiet" disabled={!mayRewrite} onClick={() => run(() => undo(api, id))}>
            <span class="label">Undo</span>
          </Button>
          <IconButton
            icon={History}
            label="Rewind or fork"
            disabled={!mayRewrite}
            onClick={() => run(() => openRewind(client, id))}
          />
        </>
      )}
      <IconButton
        icon={Download}
        label="Export or print"
        disabled={!hasTurn}
        onClick={() => navigate("export", id)}
      />
      <IconButton
        icon={FoldVertical}
        label="Summarise the history"
        disabled={!mayRewrite}
        onClick={() => run(() => api.post("/sessions/{id}/compact", { id }))}
      />
      <IconButton icon={Pencil} label="Rename" onClick={() => openDialog(<Rename session={session} />)} />
      <ArchiveButton session={session} />
      <IconButton icon={Trash2} label="Delete" onClick={() => openDialog(<Delete session={session} />)} />
    </header>
  );
}

function ArchiveButton({ session: { id, is_archived, state } }: { session: Session }) {
  const { client } = useLair();
  const { isBusy, run } = useAction();
  async function toggle() {
    await client.api.patch("/sessions/{id}", { id, body: { is_archived: !is_archived } });
    if (is_archived) return;
    closeTab(client, id);
    toast("Archived. It is in the sidebar's archive, and a new message brings it back.");
  }
  return (
    <IconButton
      icon={is_archived ? ArchiveRestore : Archive}
      label={is_archived ? "Take out of the archive" : "Archive"}
      disabled={isBusy || state !== "idle"}
      onClick={() => run(toggle)}
    />
  );
}

function Rename({ session: { id, title } }: { session: Session }) {
  const { api } = useLair().client;
  return (
    <FormDialog
      title="Rename the session"
      action="Rename"
      onSubmit={(field) => api.patch("/sessions/{id}", { id, body: { title: field("title").trim() } })}
    >
      <Field label="Name">
        <input name="title" defaultValue={title} autocomplete="off" required />
      </Field>
    </FormDialog>
  );
}

function Delete({ session }: { session: Session }) {
  const { client } = useLair();
  async function remove() {
    await client.api.delete("/sessions/{id}", { id: session.id });
    closeTab(client, session.id);
  }
  return (
    <FormDialog title="Delete this session?" action="Delete" isDangerous onSubmit={remove}>
      <p>The conversation “{titleOf(session)}” will be gone for good. The files that it made will stay.</p>
    </FormDialog>
  );
}
