// What the user says to a task's Kobold: an answer to its question, or feedback on its work.

import { MessageCircleQuestion } from "lucide";
import { useState } from "preact/hooks";
import type { Client } from "../../client/client";
import { useLair } from "../../client/context";
import { Button } from "../../ui/Button";
import { FormDialog } from "../../ui/Dialog";
import { type Fields, withFields } from "../../ui/forms";
import { useAction } from "../../ui/hooks";
import { Icon } from "../../ui/Icon";
import { openDialog } from "../../ui/overlays";
import { Callout, Field } from "../../ui/parts";
import { control } from "./control";
import type { Run, TaskStatus } from "./live";

export function Question({ run, task }: { run: Run; task: TaskStatus }) {
  const { client } = useLair();
  const [error, setError] = useState<string>();
  const { isBusy, run: act } = useAction(setError);
  const question = task.questions.at(-1);
  const answer = (field: Fields) =>
    act(() => control(client, run, { type: "answer", task: task.id, text: field("answer") }));
  return (
    <form
      key={question?.id}
      class="callout warn team-question"
      aria-label={`Question of ${task.id}`}
      onSubmit={withFields(answer)}
    >
      <Icon of={MessageCircleQuestion} />
      <div>
        <b>The Kobold of “{task.task.title}” asks</b>
        <p class="plain">{question?.text}</p>
        <textarea name="answer" rows={2} required aria-label="Your answer" placeholder="Your answer" />
        {error && <Callout tone="bad">{error}</Callout>}
        <Button type="submit" class="primary" disabled={isBusy}>
          Answer
        </Button>
      </div>
    </form>
  );
}

export function openReopen(client: Client, run: Run, { id, state, task }: TaskStatus) {
  const reopen = (field: Fields) =>
    control(client, run, { type: "reopen", task: id, text: field("feedback") });
  const hint =
    state === "landed"
      ? "What it has landed stays on the branch, and a new Kobold goes on from there."
      : "A new Kobold gets this, with the work so far and why it did not land.";
  openDialog(
    <FormDialog title={`Reopen “${task.title}”`} action="Reopen" onSubmit={reopen}>
      <Field label="What should change?" hint={hint}>
        <textarea name="feedback" rows={5} required />
      </Field>
    </FormDialog>,
  );
}
