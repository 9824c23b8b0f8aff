// Slash commands: the menu that opens above the message box, and what a command gives.

import { useState } from "preact/hooks";
import type { Client } from "../client/client";
import { splitReply } from "../client/conversation";
import type { Message, Schemas } from "../client/types";
import { Dialog } from "../ui/Dialog";
import { useLoad } from "../ui/hooks";
import { openDialog, toast } from "../ui/overlays";
import { copy, Facts } from "../ui/parts";
import { openRewind } from "./history/Rewind";
import { redo, undo } from "./history/undo";
import { showReport } from "./Report";

export type Command = Schemas["Command"];

/** Returns false if the message is no command, and nothing was done. While `isAsked`, "/tmp" is an answer. */
export async function runCommand(
  client: Client,
  id: string,
  message: Message,
  isAsked: boolean,
): Promise<boolean> {
  if (!message.text.startsWith("/") || message.images.length > 0) return false;
  const { api } = client;
  const body = { id: message.id, text: message.text };
  const outcome = await api.post("/sessions/{id}/commands", { id, body });
  switch (outcome.type) {
    case "no_command":
      return false;
    case "unknown":
      if (isAsked) return false;
      throw new Error(outcome.error);
    case "report":
      showReport({ ...outcome, title: message.text.trim(), sessionId: id });
      break;
    case "help":
      openDialog(<Help commands={await api.get("/sessions/{id}/commands", { id })} />);
      break;
    case "undo":
      await undo(api, id);
      break;
    case "redo":
      await redo(api, id);
      break;
    case "rewind":
      await openRewind(client, id);
      break;
    case "copy":
      await copyLastReply(client, id);
      break;
  }
  return true;
}

async function copyLastReply(client: Client, id: string): Promise<void> {
  const { items } = client.feed(id).snapshot.value;
  const last = items
    .map((item) => item.kind === "reply" && splitReply(item.text).answer.trim())
    .findLast(Boolean);
  if (!last) throw new Error("There is no reply to copy yet.");
  await copy(last);
  toast("Copied the last reply");
}

function Help({ commands }: { commands: Command[] }) {
  return (
    <Dialog title="Commands" isWide>
      <Facts of={commands.map(({ name, summary }) => [`/${name}`, summary])} />
    </Dialog>
  );
}

/** The commands that begin with what is typed. They are fetched whenever the user begins one. */
export function useCommandMenu(
  text: string,
  setText: (text: string) => void,
  list?: () => Promise<Command[]>,
) {
  const typed = list && /^\/([\w:-]*)$/.exec(text)?.[1];
  const isBegun = typed !== undefined;
  const commands = useLoad(async () => (isBegun && list ? list() : []), [isBegun]).data ?? [];
  const [moved, setMoved] = useState({ text, index: 0 });
  const matches = commands.filter(({ name }) => isBegun && name.startsWith(typed));
  // A command that is typed in full comes first, so that Enter runs it and not a longer one.
  matches.sort((a, b) => Number(b.name === typed) - Number(a.name === typed));
  const index = moved.text === text ? moved.index : 0;
  const chosen = matches[index];
  const complete = ({ name }: Command) => setText(`/${name} `);

  /** Returns whether the key was for the menu. */
  function takesKey(event: KeyboardEvent): boolean {
    const step = { ArrowDown: 1, ArrowUp: matches.length - 1 }[event.key];
    const completes = event.key === "Tab" || (event.key === "Enter" && chosen?.name !== typed);
    if (!chosen || event.isComposing || event.shiftKey) return false;
    if (step !== undefined) setMoved({ text, index: (index + step) % matches.length });
    else if (completes) complete(chosen);
    else return false;
    event.preventDefault();
    return true;
  }

  const menu = chosen && (
    <div class="command-menu" role="listbox" aria-label="Commands">
      {matches.map((command) => (
        <button
          key={command.name}
          ref={(button) => void (command === chosen && button?.scrollIntoView({ block: "nearest" }))}
          type="button"
          role="option"
          tabIndex={-1}
          aria-selected={command === chosen}
          // The message box keeps the focus.
          onMouseDown={(event) => event.preventDefault()}
          onClick={() => complete(command)}
        >
          <b>/{command.name}</b> {command.argument && <code class="muted clip">{command.argument}</code>}{" "}
          <span class="muted clip">{command.summary}</span>
        </button>
      ))}
    </div>
  );
  return { menu, takesKey };
}
