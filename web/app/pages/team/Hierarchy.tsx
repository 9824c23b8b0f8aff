// One run: how it stands, its roles from Dragon down, and its tasks.

import { folderName } from "../../ui/format";
import { Loaded } from "../../ui/parts";
import { navigate } from "../../ui/router";
import { Actions } from "./Actions";
import { type Overview, useRun } from "./live";
import { RunFacts } from "./Monitor";
import { Notices } from "./Notices";
import { Roles } from "./Roles";
import { Tasks } from "./Tasks";
import { Progress, RunBadge } from "./words";

export function Hierarchy({ id, overview }: { id: string; overview: Overview }) {
  return (
    <div class="page">
      <div class="page-column team-wide">
        <Loaded from={useRun(id)}>
          {(run) => (
            <>
              <div class="team-run stack">
                <header class="row">
                  <h1>{run.name}</h1>
                  <RunBadge run={run} />
                  <span class="grow" />
                  {overview.runs.length > 1 && <RunPicker id={id} overview={overview} />}
                  <Actions run={run} />
                </header>
                <Progress run={run} />
                <RunFacts run={run} />
                <Notices run={run} />
              </div>
              <Roles run={run} />
              {run.tasks.length > 0 && <Tasks run={run} />}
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
