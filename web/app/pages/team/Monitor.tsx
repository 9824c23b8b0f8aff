// Every run at a glance, and who is at work in it.

import { useState } from "preact/hooks";
import { Button } from "../../ui/Button";
import { cost, count, dollars, folderName, plural } from "../../ui/format";
import { Icon } from "../../ui/Icon";
import { Loaded } from "../../ui/parts";
import { Link } from "../../ui/router";
import { Actions } from "./Actions";
import { type ListedRun, type Run, type TaskStatus, useRun } from "./live";
import { Notices } from "./Notices";
import { isAtWork, isHeldUp, needsUser } from "./states";
import { openTask } from "./TaskDialog";
import { Busy, holder, Progress, ROLES, type Role, RunBadge, roleName, TaskBadge } from "./words";

const PAGE = 10;

export function Monitor({ runs }: { runs: ListedRun[] }) {
  const [shown, setShown] = useState(PAGE);
  const sum = (pick: (tally: ListedRun["tally"]) => number) =>
    runs.reduce((sum, run) => sum + pick(run.tally), 0);
  const spent = sum(({ usage }) => usage.cost_usd ?? 0);
  const tokens = sum(({ usage }) => (usage.input_tokens ?? 0) + (usage.output_tokens ?? 0));
  const figures = {
    "Runs at work": runs.filter(isAtWork).length,
    "Tasks in hand": runs.filter(isAtWork).reduce((sum, { tally }) => sum + tally.working + tally.queued, 0),
    "Tasks landed": `${sum((tally) => tally.landed)} of ${sum((tally) => tally.total)}`,
    ...(spent > 0 ? { Spent: dollars(spent) } : { Tokens: count(tokens) }),
  };
  const sorted = runs.toSorted((a, b) => Number(b.is_live) - Number(a.is_live));
  return (
    <div class="page">
      <div class="page-column">
        <dl class="team-figures">
          {Object.entries(figures).map(([label, figure]) => (
            <div key={label} class="card">
              <dt class="muted">{label}</dt>
              <dd>{figure}</dd>
            </div>
          ))}
        </dl>
        {sorted.slice(0, shown).map((run) => (
          <RunCard key={run.id} id={run.id} />
        ))}
        {runs.length > shown && (
          <Button class="quiet" onClick={() => setShown(shown + PAGE)}>
            Show older runs
          </Button>
        )}
      </div>
    </div>
  );
}

function RunCard({ id }: { id: string }) {
  return (
    <Loaded from={useRun(id)}>
      {(run) => (
        <article class="card team-run" aria-label={run.name}>
          <header>
            <h2>
              <Link to={["team", "hierarchy", id]}>{run.name}</Link>
            </h2>
            <RunBadge run={run} />
            <span class="grow" />
            <Actions run={run} />
          </header>
          <Progress run={run} />
          <RunFacts run={run} />
          <Notices run={run} />
          <Crew run={run} />
        </article>
      )}
    </Loaded>
  );
}

export function RunFacts({ run }: { run: Run }) {
  const { tally, checks, budget } = run;
  return (
    <p class="team-facts muted">
      {tally.total > 0 && <span>{`${tally.landed} of ${plural(tally.total, "task")} landed`}</span>}
      {tally.failed > 0 && <span>{tally.failed} failed</span>}
      {checks.passed + checks.failed > 0 && (
        <span>{`Checks: ${checks.passed} passed, ${checks.failed} failed`}</span>
      )}
      <span>
        {cost(tally.usage)}
        {typeof budget === "number" && ` of ${dollars(budget)}`}
      </span>
      <span>
        <code>{run.branch}</code> in {folderName(run.repository)}
      </span>
    </p>
  );
}

/** Lists the agents that are at work, and the tasks that need the user. */
function Crew({ run }: { run: Run }) {
  const analyst = run.state === "surveying" ? "wyrm" : run.state === "planning" ? "wyvern" : undefined;
  const tasks = run.tasks.filter((task) => holder(run, task) || needsUser(run, task));
  if (!analyst && tasks.length === 0) return null;
  return (
    <ul class="team-crew" aria-label="At work">
      {analyst && (
        <li>
          <Who of={analyst} />
          <span class="grow">
            {analyst === "wyrm" ? "Studies the repository" : "Divides the work into tasks"}
          </span>
          {!isHeldUp(run) && <Busy />}
        </li>
      )}
      {tasks.map((task) => (
        <Hand key={task.id} run={run} task={task} />
      ))}
    </ul>
  );
}

function Hand({ run, task }: { run: Run; task: TaskStatus }) {
  const step = task.state === "working" && task.steps.find(({ state }) => state === "pending");
  return (
    <li>
      <Who of={holder(run, task) ?? "kobold"} />
      <button type="button" class="grow" onClick={() => openTask(run.id, task.id)}>
        {task.task.title} {step && <span class="muted">· {step.step.title}</span>}
      </button>
      <small class="muted">
        {task.sessions.at(-1)?.model} · {cost(task.usage)}
      </small>
      <TaskBadge run={run} task={task} />
    </li>
  );
}

function Who({ of }: { of: Role }) {
  return (
    <span class="team-who">
      <Icon of={ROLES[of].icon} /> {roleName(of)}
    </span>
  );
}
