// The commands and limits of a run, and the tests that it may leave failing.

import type { Client } from "../../client/client";
import type { Schemas } from "../../client/types";
import { FormDialog } from "../../ui/Dialog";
import type { Fields } from "../../ui/forms";
import { openDialog } from "../../ui/overlays";
import { Field } from "../../ui/parts";
import { control, latest } from "./control";
import { split, touched } from "./fields";
import type { Run } from "./live";
import { roleName } from "./words";

/** In these states, a setting may be all that keeps the run from going on. */
const STUCK: Run["state"][] = ["interrupted", "over_budget", "tests_failing"];

const ORDERS = {
  verify: (command) => ({ type: "verify", command }),
  setup: (command) => ({ type: "setup", command }),
  known: (names) => ({ type: "known_failures", tests: split(names) }),
  workers: (count) => ({ type: "workers", workers: Number(count) }),
  budget: (amount) => ({ type: "budget", budget: amount ? Number(amount) : null }),
} satisfies Record<string, (text: string) => Schemas["TeamControl"]>;

/** A run that the user has paused, or that has all it needs, is left alone. */
async function goOn(client: Client, run: Run) {
  const now = await latest(client, run);
  if (STUCK.includes(now.state)) await control(client, now, { type: "resume" });
}

export function openSettings(client: Client, run: Run) {
  const shown = {
    verify: run.verify ?? "",
    setup: run.setup ?? "",
    known: run.known_failures.join("\n"),
    workers: String(run.workers),
    budget: String(run.budget ?? ""),
  };
  const isStuck = STUCK.includes(run.state);
  async function save(field: Fields) {
    const names = touched(shown, field);
    for (const name of names) await control(client, run, ORDERS[name](field(name)));
    // A new check says nothing until it has run.
    if (isStuck || names.includes("verify")) await goOn(client, run);
  }
  const suggestion = run.survey?.setup ? ` ${roleName("wyrm")} suggests: ${run.survey.setup}` : "";
  openDialog(
    <FormDialog
      draftKey={`run.${run.id}`}
      title={`Settings of ${run.name}`}
      action={isStuck ? "Save and resume" : "Save"}
      onSubmit={save}
    >
      <Field
        label="Check command"
        hint="A task lands only if this passes. A new one is run at once on what has landed."
      >
        <textarea
          name="verify"
          class="team-command"
          rows={2}
          required={Boolean(run.verify)}
          defaultValue={shown.verify}
        />
      </Field>
      <Field
        label="Setup command"
        hint={`Runs with the network before work and checks, so only the operator sets it.${suggestion}`}
      >
        <textarea
          name="setup"
          class="team-command"
          rows={2}
          readOnly={!client.isOperator}
          defaultValue={shown.setup}
        />
      </Field>
      <Field
        label="Known failures"
        hint="Tests that may still fail at the end, one a line. Part of a name will do."
      >
        <textarea name="known" class="team-command" rows={2} defaultValue={shown.known} />
      </Field>
      <div class="team-pair">
        <Field label="Kobolds at once">
          <input name="workers" type="number" min={1} max={64} required defaultValue={shown.workers} />
        </Field>
        <Field label="Budget" hint="In US dollars, for the whole run.">
          <input
            name="budget"
            type="number"
            min={0}
            step="any"
            placeholder="No limit"
            defaultValue={shown.budget}
          />
        </Field>
      </div>
    </FormDialog>,
  );
}

export function openExcuses(client: Client, run: Run) {
  async function excuse(field: Fields) {
    const chosen = run.unexcused.filter((_, index) => field(`test ${index}`));
    const now = await latest(client, run);
    await control(client, now, { type: "known_failures", tests: [...now.known_failures, ...chosen] });
    if (now.state === "tests_failing") await goOn(client, now);
  }
  openDialog(
    <FormDialog title="Excuse failing tests" action="Excuse" onSubmit={excuse}>
      <p>The run can be done while these still fail. Its report names them.</p>
      <div class="checklist">
        {run.unexcused.map((name, index) => (
          <label key={index}>
            <input type="checkbox" name={`test ${index}`} defaultChecked />
            <code class="plain">{name}</code>
          </label>
        ))}
      </div>
    </FormDialog>,
  );
}
