// One run: its roles from Dragon down, and the graph of its tasks.

import { FileDiff, Plus } from "lucide";
import type { ComponentChildren } from "preact";
import { useLair } from "../../client/context";
import { Dialog } from "../../ui/Dialog";
import { folderName, plural } from "../../ui/format";
import { Icon } from "../../ui/Icon";
import { Markdown } from "../../ui/Markdown";
import { openDialog } from "../../ui/overlays";
import { Callout, Loaded, Spinner } from "../../ui/parts";
import { navigate } from "../../ui/router";
import { Actions, isClosed, Notes } from "./Actions";
import { Graph } from "./Graph";
import { type Overview, type Run, useRun } from "./live";
import { Facts } from "./Monitor";
import { Changes, Transcripts } from "./TaskDialog";
import { openTaskForm } from "./TaskForm";
import { Progress, ROLES, type Role, RunBadge, roleName } from "./words";

export function Hierarchy({ id, overview }: { id: string; overview: Overview }) {
  return (
    <div class="page">
      <div class="page-column team-wide">
        <Loaded from={useRun(id)}>
          {(run) => (
            <>
              <div class="team-run stack">
                <header class="row">
                  <h1 class="clip">{run.name}</h1>
                  <RunBadge state={run.state} />
                  <span class="grow" />
                  {overview.runs.length > 1 && <RunPicker id={id} overview={overview} />}
                  <Actions run={run} />
                </header>
                <Progress run={run} />
                <Facts run={run} />
                <Notes run={run} />
              </div>
              <Chain run={run} />
              <Tasks run={run} />
            </>
          )}
        </Loaded>
      </div>
    </div>
  );
}

function RunPicker({ id, overview }: { id: string; overview: Overview }) {
  return (
    <select
      aria-label="Run"
      value={id}
      onChange={(event) => navigate("team", "hierarchy", event.currentTarget.value)}
    >
      {overview.runs.map((run) => (
        <option key={run.id} value={run.id}>
          {run.name} ({folderName(run.repository)})
        </option>
      ))}
    </select>
  );
}

function Chain({ run }: { run: Run }) {
  const { state, survey, tally, spec } = run;
  const transcripts = (role: Role) =>
    run.sessions.some((session) => session.role === role) && (
      <Transcripts sessions={run.sessions.filter((session) => session.role === role)} />
    );
  return (
    <ol class="team-chain" aria-label="Roles">
      <RoleCard of="dragon" summary={spec ? "The specification" : "This run was given a plan"}>
        {spec && <Markdown text={spec} />}
      </RoleCard>
      <RoleCard
        of="wyrm"
        isBusy={state === "surveying"}
        summary={survey ? survey.stack?.join(", ") || "Surveyed" : "No survey"}
      >
        {transcripts("wyrm")}
      </RoleCard>
      <RoleCard
        of="wyvern"
        isBusy={state === "planning"}
        summary={tally.total ? plural(tally.total, "task") : "No plan yet"}
      >
        {transcripts("wyvern")}
      </RoleCard>
      <RoleCard
        of="drake"
        isBusy={state === "running"}
        summary={`${tally.working} of ${run.workers} at work, ${tally.queued} queued`}
      >
        <dl class="facts">
          <dt>Check</dt>
          <dd>{run.verify ? <code>{run.verify}</code> : "Not known yet"}</dd>
          <dt>Setup</dt>
          <dd>{run.setup ? <code>{run.setup}</code> : "None"}</dd>
          <dt>Lessons</dt>
          <dd class="plain">{run.lessons.join("\n") || "None have been shared"}</dd>
        </dl>
      </RoleCard>
    </ol>
  );
}

/** One role in the hierarchy, which opens to show its children. */
function RoleCard(props: { of: Role; summary: string; isBusy?: boolean; children: ComponentChildren }) {
  const { name, job, icon } = ROLES[props.of];
  const open = () =>
    openDialog(
      <Dialog title={roleName(props.of)} isWide>
        {props.children}
      </Dialog>,
    );
  return (
    <li>
      <button type="button" class={props.isBusy ? "busy" : ""} disabled={!props.children} onClick={open}>
        <Icon of={icon} />
        <span class="clip">
          <b>{name}</b> <span class="muted">({job})</span>
        </span>
        {props.isBusy && <Spinner label="Working" />}
        <small class="clip">{props.summary}</small>
      </button>
    </li>
  );
}

function Tasks({ run }: { run: Run }) {
  const { client } = useLair();
  if (run.tasks.length === 0) return null;
  const showChanges = () =>
    openDialog(
      <Dialog title={run.branch} isWide>
        <Changes id={run.id} commit={run.tip} />
      </Dialog>,
    );
  return (
    <section class="stack" aria-label="Task graph">
      <header class="row">
        <h2>Tasks</h2>
        <p class="muted grow team-hint">
          Each has a {roleName("planner")}, then a {roleName("kobold")}
        </p>
        {run.tally.landed > 0 && (
          <button type="button" class="button quiet" onClick={showChanges}>
            <Icon of={FileDiff} /> All changes
          </button>
        )}
        {!isClosed(run) && (
          <button type="button" class="button quiet" onClick={() => openTaskForm(client, run)}>
            <Icon of={Plus} /> Add a task
          </button>
        )}
      </header>
      {run.state === "review" && (
        <Callout tone="info">
          Nothing is built until you approve this plan. Open a task to read or edit it.
        </Callout>
      )}
      <Graph run={run} />
    </section>
  );
}
