// Slash commands: the menu that opens above the message box, and what a command gives.

import { useState } from "preact/hooks";
import type { Api } from "../client/api";
import type { Message, Schemas } from "../client/types";
import { Dialog } from "../ui/Dialog";
import { Patch } from "../ui/Diff";
import { useLoad } from "../ui/hooks";
import { openDialog } from "../ui/overlays";
import { Callout } from "../ui/parts";
import { rewind } from "./rewind";

export type Command = Schemas["Command"];

/** Returns false if the message is no command, and nothing was done. While `isAsked`, "/tmp" is an answer. */
export async function runCommand(api: Api, id: string, message: Message, isAsked: boolean): Promise<boolean> {
  if (!message.text.startsWith("/") || message.images.length > 0) return false;
  const body = { id: message.id, text: message.text };
  const outcome = await api.post("/sessions/{id}/commands", { id, body });
  switch (outcome.type) {
    case "no_command":
      return false;
    case "unknown":
      if (isAsked) return false;
      throw new Error(outcome.error);
    case "report":
      openDialog(<Report title={message.text.trim()} {...outcome} />);
      break;
    case "help":
      openDialog(<Help commands={await api.get("/sessions/{id}/commands", { id })} />);
      break;
    case "undo":
    case "redo":
      await rewind(api, id, outcome.type);
      break;
  }
  return true;
}

export function Report(props: { title: string; text: string; patch: string; warnings: string[] }) {
  const { title, text, patch, warnings } = props;
  return (
    <Dialog title={title} isWide={patch !== ""}>
      <div class="stack">
        {warnings.length > 0 && <Callout tone="warn">{warnings.join("\n")}</Callout>}
        {text && <p class="plain">{text}</p>}
        {patch && <Patch patch={patch} />}
      </div>
    </Dialog>
  );
}

function Help({ commands }: { commands: Command[] }) {
  return (
    <Dialog title="Commands" isWide>
      <dl class="facts">
        {commands.flatMap(({ name, summary }) => [
          <dt key={name}>/{name}</dt>,
          <dd key={`${name} summary`}>{summary}</dd>,
        ])}
      </dl>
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
          <b>/{command.name}</b> <span class="muted clip">{command.summary}</span>
        </button>
      ))}
    </div>
  );
  return { menu, takesKey };
}
