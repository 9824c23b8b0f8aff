// Going back to just before an earlier message, in this session or in a fork of it.

import { useState } from "preact/hooks";
import type { Client } from "../../client/client";
import { useLair } from "../../client/context";
import type { Item, Schemas } from "../../client/types";
import { FormDialog } from "../../ui/Dialog";
import { firstLine } from "../../ui/format";
import { AS_TYPED, type Fields } from "../../ui/forms";
import { useLoad } from "../../ui/hooks";
import { openDialog } from "../../ui/overlays";
import { Field, Loaded } from "../../ui/parts";
import { navigate } from "../../ui/router";
import { offerDraft } from "../drafts";
import { DoubtfulFiles } from "./DoubtfulFiles";
import { report } from "./undo";
import "./history.css";

const WAYS = {
  files: ["Rewind with the files", "This turn and all later ones are undone."],
  conversation: ["Rewind the conversation only", "The files stay as they are now."],
  fork: ["Fork", "A new session goes on from there, with the files as they are now."],
  worktree: ["Fork into a worktree", "The new session gets its own files, as they were then."],
} as const;

type Way = keyof typeof WAYS;
type Turn = Schemas["Turn"] & { opener?: Item };

/** Opens the list of turns at the one that `message` began, or else at the last. */
export async function openRewind(client: Client, id: string, message?: Item): Promise<void> {
  const { items, openers } = client.feed(id).snapshot.value;
  const turns: Turn[] = (await client.api.get("/sessions/{id}/turns", { id })).map((turn) => ({
    ...turn,
    opener: items.find((_, index) => openers[index] === turn.number),
  }));
  const chosen = message ? turns.find(({ opener }) => opener === message) : turns.at(-1);
  if (!chosen)
    throw new Error(message ? "That message began no turn." : "There is no message to go back to.");
  openDialog(<Rewind id={id} turns={turns} initial={chosen} />);
}

function Rewind({ id, turns, initial }: { id: string; turns: Turn[]; initial: Turn }) {
  const { client } = useLair();
  const [turn, setTurn] = useState(initial);
  const [way, setWay] = useState<Way>("files");
  const [kept, setKept] = useState<string[]>([]);
  const { number } = turn;
  const preview = useLoad(() => client.api.get("/sessions/{id}/undo", { id, from: number }), [number]);
  const isFork = way === "fork" || way === "worktree";

  async function submit(field: Fields) {
    const images = turn.opener?.kind === "message" ? turn.opener.images : undefined;
    const draft = { text: turn.message, images: images ?? [] };
    if (isFork) {
      const worktree = way === "worktree" ? field("worktree").trim() : undefined;
      const fork = await client.fork(id, { turns: number - 1, worktree });
      offerDraft(fork, draft);
      return navigate("session", fork);
    }
    const keep = kept.filter((file) => preview.data?.doubtful.includes(file));
    const body = { turn: number, files: way === "files", keep };
    report(
      `Went back to before turn ${number}`,
      await client.api.post("/sessions/{id}/rewind", { id, body }),
    );
    offerDraft(id, draft);
  }

  return (
    <FormDialog
      title="Go back to a message"
      action={isFork ? "Fork" : "Rewind"}
      isDisabled={way === "files" && !preview.data}
      onSubmit={submit}
    >
      <Turns turns={turns} value={turn} onChange={setTurn} />
      <Ways value={way} onChange={setWay} />
      {way === "worktree" && (
        <Field label="Name of the worktree">
          <input name="worktree" {...AS_TYPED} autocapitalize="off" required />
        </Field>
      )}
      {way === "files" && (preview.data || preview.error) && (
        <Loaded from={preview}>
          {({ doubtful }) =>
            doubtful.length > 0 && <DoubtfulFiles files={doubtful} kept={kept} onChange={setKept} />
          }
        </Loaded>
      )}
    </FormDialog>
  );
}

function Turns({ turns, value, onChange }: { turns: Turn[]; value: Turn; onChange(turn: Turn): void }) {
  return (
    <div class="turns" role="radiogroup" aria-label="Message to edit">
      {turns.map((turn) => (
        <label key={turn.number} title={turn.message.slice(0, 1_000)}>
          <input type="radio" name="turn" checked={turn === value} onChange={() => onChange(turn)} />
          <small>{turn.number}</small> <span class="clip">{firstLine(turn.message) || "(No text)"}</span>
        </label>
      ))}
    </div>
  );
}

function Ways({ value, onChange }: { value: Way; onChange(way: Way): void }) {
  const { isOperator } = useLair().client;
  const offered = (Object.keys(WAYS) as Way[]).filter((way) => way !== "worktree" || isOperator);
  return (
    <div class="ways" role="radiogroup" aria-label="How">
      {offered.map((way) => (
        <label key={way}>
          <input type="radio" name="way" checked={way === value} onChange={() => onChange(way)} />
          <b>{WAYS[way][0]}</b> <small>{WAYS[way][1]}</small>
        </label>
      ))}
    </div>
  );
}
