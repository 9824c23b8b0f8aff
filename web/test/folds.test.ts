// What needs no browser: the fold over events, and the reading of patches.

import assert from "node:assert/strict";
import { test } from "node:test";
import { Conversation } from "../app/client/conversation";
import type { EventRecord } from "../app/client/types";
import { parsePatch } from "../app/ui/patch";

function storing(conversation: Conversation) {
  const store = (event: EventRecord) => conversation.apply({ ...event, seq: conversation.lastSeq + 1 });
  const turn = (text: string) => {
    store({ type: "turn_started", resumed: false });
    store({ type: "user_message", text });
    store({ type: "assistant_message", text: "", usage: { output_tokens: 1 } });
    store({ type: "turn_finished", reason: "done", text: "", usage: {} });
  };
  const said = () => conversation.items.flatMap((item) => (item.kind === "user" ? item.text : [])).join("");
  return { store, turn, said };
}

test("undo and redo nest, a new message ends redo, and undone turns still cost", () => {
  const conversation = new Conversation();
  const { store, turn, said } = storing(conversation);
  for (const text of "abc") turn(text);
  const steps = [
    [8, false, "ab"],
    [4, false, "a"],
    [13, true, "ab"],
    [12, true, "abc"],
    [8, false, "ab"],
  ] as const;
  for (const [to_seq, redo, expected] of steps) {
    store({ type: "rewound", to_seq, redo });
    assert.equal(said(), expected);
  }
  turn("d");
  assert.deepEqual([said(), conversation.undone, conversation.usage.output_tokens], ["abd", [], 4]);
});

test("a repeated event, a discarded reply and an unknown type leave no trace", () => {
  const conversation = new Conversation();
  const message: EventRecord = { type: "user_message", text: "Hi", seq: 1 };
  conversation.apply(message);
  conversation.apply(message);
  conversation.apply({ type: "text_delta", text: "False start" });
  conversation.apply({ type: "reply_discarded", reason: "retry" });
  conversation.apply({ type: "of_a_later_release", seq: 2 } as unknown as EventRecord);
  conversation.apply({ type: "text_delta", text: "Hello" });
  assert.deepEqual(
    [conversation.items.length, conversation.draft.text, conversation.lastSeq],
    [1, "Hello", 2],
  );
});

test("what is in no log returns to its place after a reload, and a standing warning comes once", () => {
  const notice = (text: string): EventRecord => ({ type: "notice", level: "warning", text });
  const said = (text: string, seq: number): EventRecord => ({ type: "user_message", text, seq });
  const before = new Conversation();
  for (const event of [said("a", 1), notice("Standing"), notice("Once"), said("b", 2)]) before.apply(event);
  before.apply({ type: "check_started", command: "make" });
  before.apply({ type: "tool_output", call_id: "", stream: "stdout", text: "Building" });

  const after = new Conversation(before.unlogged());
  after.rewatch();
  for (const event of [notice("Standing"), said("a", 1), said("b", 2), notice("Once")]) after.apply(event);

  const texts = after.items.map((item) => "text" in item && item.text);
  assert.deepEqual(texts, ["a", "Standing", "Once", "b", "Once"]);
  assert.deepEqual(after.check, { command: "make", output: "Building" });
});

test("a message that a reload kept from the server is not shown for good", () => {
  const conversation = new Conversation({ events: [], queued: [{ text: "Lost" }], lastSeq: 1 });
  const { store } = storing(conversation);
  store({ type: "turn_started", resumed: false });
  assert.equal(conversation.queued.length, 1);
  store({ type: "turn_finished", reason: "done", text: "", usage: {} });
  assert.deepEqual(conversation.queued, []);
});

test("a patch's lines are not taken for headers", () => {
  const files = parsePatch(`diff --git a/my query.sql b/my query.sql
--- a/my query.sql
+++ b/my query.sql
@@ -7,2 +7,2 @@
--- old comment
+++ new line
 same\r
diff --git a/logo.png b/logo.png
Binary files a/logo.png and b/logo.png differ
diff --git a/gone b/gone
deleted file mode 100644
--- a/gone
+++ /dev/null
@@ -1 +0,0 @@
-last
`);
  const counts = files.map(({ path, added, removed }) => [path, added, removed]);
  assert.deepEqual(counts, [
    ["my query.sql", 1, 1],
    ["logo.png", 0, 0],
    ["gone", 0, 1],
  ]);
  assert.deepEqual(files[0]?.lines, [
    { kind: "removed", text: "-- old comment", number: 7 },
    { kind: "added", text: "++ new line", number: 7 },
    { kind: "same", text: "same", number: 8 },
  ]);
});
