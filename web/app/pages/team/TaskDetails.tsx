// What a task asks for, and the evidence of how it went.

import { CircleCheck, CircleDashed, CircleMinus, CircleX } from "lucide";
import type { ComponentChildren } from "preact";
import { Receipt } from "../../chat/Receipt";
import type { Schemas } from "../../client/types";
import { cost, forPage } from "../../ui/format";
import { Icon } from "../../ui/Icon";
import { Markdown } from "../../ui/Markdown";
import { Badge, Callout, Facts } from "../../ui/parts";
import { Terminal } from "../../ui/Terminal";
import type { Run, TaskStatus } from "./live";
import { Question } from "./Replies";
import { isClosed, VERDICTS } from "./states";
import { flagged, Lines } from "./words";

const STEP_ICONS = {
  pending: <Icon of={CircleDashed} />,
  completed: <Icon of={CircleCheck} class="good" />,
  failed: <Icon of={CircleX} class="bad" />,
  skipped: <Icon of={CircleMinus} />,
};

const listed = (lines: string[] = []) => lines.length > 0 && <Lines of={lines} />;

export function TaskDetails({ run, task }: { run: Run; task: TaskStatus }) {
  const isAsking = task.state === "asking" && !isClosed(run);
  return (
    <>
      {isAsking && <Question run={run} task={task} />}
      {task.flags.length > 0 && (
        <Callout tone="warn">{task.flags.map((flag) => `It ${flagged(flag)}`).join("\n")}</Callout>
      )}
      <Markdown text={task.task.description} />
      <Facts
        of={Object.entries({ ...asked(task), ...outcome(task, isAsking) }).filter(([, value]) => value)}
      />
      {task.standings.length > 0 && <Standings of={task.standings} />}
      <FailedAttempts task={task} />
    </>
  );
}

/** A row without a value is left out. */
type Rows = Record<string, ComponentChildren>;

function asked({ task, steps }: TaskStatus): Rows {
  return {
    Id: <code>{task.id}</code>,
    After: task.depends_on?.join(", "),
    Agent: task.agent,
    Model: task.model,
    Priority: task.priority !== "normal" && task.priority,
    "Best of": task.best_of || undefined,
    Check: task.verify && <code class="plain">{task.verify}</code>,
    Files: task.files?.join(", "),
    "Done when": listed(task.acceptance_criteria),
    Steps:
      steps.length > 0
        ? steps.map((step, index) => (
            <p key={index} class="team-step" title={step.state}>
              {STEP_ICONS[step.state]} {step.step.title}
            </p>
          ))
        : task.plan_steps && "The Planner writes them first.",
  };
}

function outcome(task: TaskStatus, isAsking: boolean): Rows {
  const { summary, proof, receipt, review, branch } = task;
  const questions = isAsking ? task.questions.slice(0, -1) : task.questions;
  const changedTests = (proof?.changed_tests ?? []).map(
    ({ file, reason }) => `Changed ${file}: ${reason ?? "no reason was given"}`,
  );
  return {
    "Its Kobold says": summary && <Markdown text={summary} />,
    Changes: task.state === "landed" && task.changed.length === 0 && "It changed no file.",
    Proof: proof && (
      <Receipt
        verdict={proof.verdict}
        changed_tests={changedTests}
        test_diff={proof.test_diff ?? ""}
        lines={receipt}
      />
    ),
    Review: review && <Review of={review} />,
    Assumptions: listed(task.assumptions),
    Questions: listed(
      questions.map(({ text, answer }) => `${text}\n${answer ? `Answer: ${answer}` : "No answer."}`),
    ),
    "Reopened with": listed(task.feedback),
    "Undeclared files": listed(task.undeclared),
    "Left out": listed(task.notes.map(forPage)),
    "Kept on": branch && <code>{branch}</code>,
  };
}

function Review({ of: { is_accepted, reasons } }: { of: Schemas["TeamReview"] }) {
  return (
    <>
      <Badge tone={is_accepted ? "good" : "bad"}>{is_accepted ? "Accepted" : "Rejected"}</Badge>
      {listed(reasons)}
    </>
  );
}

function Standings({ of }: { of: Schemas["TeamStanding"][] }) {
  return (
    <div class="team-table">
      <table>
        <caption>Best of {of.length}</caption>
        <thead>
          <tr>
            {["Attempt", "Model", "Verdict", "New tests", "Review", "Lines", "Cost"].map((heading) => (
              <th key={heading}>{heading}</th>
            ))}
          </tr>
        </thead>
        <tbody>
          {of.map((row, index) => (
            <tr key={index}>
              <td>
                {index + 1} {row.is_winner && <Badge tone="good">Winner</Badge>}
              </td>
              <td>{row.model}</td>
              <td>
                {row.verdict && VERDICTS[row.verdict]}
                {row.fault && <p class="muted team-fault">{forPage(row.fault)}</p>}
              </td>
              <td>{row.tests_tried ? `${row.tests_passed} of ${row.tests_tried}` : "–"}</td>
              <td>{row.review ? <Review of={row.review} /> : "–"}</td>
              <td>{row.lines}</td>
              <td>{row.usage && cost(row.usage)}</td>
            </tr>
          ))}
        </tbody>
      </table>
    </div>
  );
}

/** A run from before they were all kept has only the last one's evidence. */
function FailedAttempts({ task: { failed_attempts, evidence, attempts, state } }: { task: TaskStatus }) {
  const failed =
    failed_attempts.length === 0 && evidence ? [{ attempt: attempts, evidence }] : failed_attempts;
  return (
    <>
      {failed.map(({ attempt, evidence }, index) => (
        <details key={index} class="patch-file" open={state !== "landed" && index === failed.length - 1}>
          <summary>Attempt {attempt} did not land</summary>
          <Terminal text={forPage(evidence)} />
        </details>
      ))}
    </>
  );
}
