// Which message began which turn. The server numbers the turns, and a transcript has only their entries.

import { isUsers } from "../../client/conversation";
import type { Item, ItemOf, Schemas } from "../../client/types";

export type Turn = Schemas["Turn"] & { opener?: ItemOf<"message"> };

/** The user's messages that did not come while a turn ran. */
export function openers(items: readonly Item[]): ItemOf<"message">[] {
  const found: ItemOf<"message">[] = [];
  let isInTurn = false;
  for (const item of items) {
    if (item.kind === "ending") isInTurn = false;
    if (item.kind !== "message" || !isUsers(item) || isInTurn) continue;
    found.push(item);
    isInTurn = true;
  }
  return found;
}

/** A message that goes on with a stopped turn begins none, so they are paired by their words, in order. */
export function withOpeners(turns: Schemas["Turn"][], items: readonly Item[]): Turn[] {
  let rest = openers(items);
  return turns.map((turn) => {
    const index = rest.findIndex(({ text }) => text === turn.message);
    const opener = rest[index];
    rest = rest.slice(index + 1);
    return { ...turn, opener };
  });
}
