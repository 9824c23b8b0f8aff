import { Flame } from "lucide";
import { useState } from "preact/hooks";
import { Composer } from "../../chat/Composer";
import { ModeSwitch, PLANNING_PLACEHOLDER } from "../../chat/mode/ModeSwitch";
import { AgentPicker, ModelPicker } from "../../chat/pickers";
import { useLair } from "../../client/context";
import type { Message, Session } from "../../client/types";
import { ago, folderName, titleOf } from "../../ui/format";
import { Eye } from "../../ui/Icon";
import { Badge, Callout, Spinner } from "../../ui/parts";
import { Link, navigate } from "../../ui/router";
import { useKept } from "../../ui/storage";
import { WorktreeBadge } from "../../ui/WorktreeBadge";
import type { Page } from "../page";
import { reportZoneFor } from "../study/modes";
import { useWorkspace, WorkspacePicker } from "../workspace";
import { WorktreePicker } from "../worktrees/WorktreePicker";
import "./home.css";

export const home: Page = { path: "", title: "Start", icon: Flame, View: Home };

const URGENCY = { waiting: 0, running: 1, idle: 2 };

/** What is chosen for the task in the box, and kept with it. */
interface Choices {
  agent?: string;
  model?: string;
  worktree?: string;
  isPlanning?: boolean;
}

function Home() {
  const { client } = useLair();
  const workspace = useWorkspace();
  const [choices, setChoices] = useKept<Choices>("home", {});
  const choose = (more: Choices) => setChoices((before) => ({ ...before, ...more }));
  const {
    agent = "",
    model = client.me.default_model ?? "relay",
    worktree = "",
    isPlanning = false,
  } = choices;
  const [isStarting, setStarting] = useState(false);
  const sessions = (client.sessions.value ?? [])
    .filter(({ is_archived }) => !is_archived)
    .sort((a, b) => URGENCY[a.state] - URGENCY[b.state]);

  async function start(message: Message) {
    const body = { workspace, worktree: worktree || undefined, agent: agent || undefined, model };
    const begin = async (id: string) => {
      if (isPlanning) await client.api.put("/sessions/{id}/mode", { id, body: { is_planning: true } });
      await reportZoneFor(client, id);
      await client.send(id, message);
    };
    setStarting(true);
    navigate("session", await client.start(body, begin).finally(() => setStarting(false)));
    setChoices(() => ({}));
  }

  return (
    <div class="page home">
      <div class="home-column">
        <Eye isAwake={sessions.some(({ state }) => state === "running")} />
        <h1>What shall we work on?</h1>
        <Composer
          draftKey="home"
          placeholder={isPlanning ? PLANNING_PLACEHOLDER : "Describe a task, and an agent will take it on"}
          onSend={start}
          onSwitchMode={() => choose({ isPlanning: !isPlanning })}
        >
          <ModeSwitch isPlanning={isPlanning} onChange={(isPlanning) => choose({ isPlanning })} />
          <AgentPicker workspace={workspace} value={agent} onPick={(agent) => choose({ agent })} />
          <ModelPicker value={model} onPick={(model) => choose({ model })} />
          <WorkspacePicker />
          {client.isOperator && (
            <WorktreePicker
              workspace={workspace}
              value={worktree}
              onPick={(worktree) => choose({ worktree })}
            />
          )}
        </Composer>
        {isStarting && worktree && (
          <p class="row muted" role="status">
            <Spinner label="Working" /> Setting up the worktree {worktree}
          </p>
        )}
        {model === "relay" && (
          <Callout tone="info">
            In relay mode you carry messages to any web chat and back, with no key. For an agent that works by
            itself, <Link to={["providers", "all"]}>set up a provider</Link>.
          </Callout>
        )}
        {sessions.length > 0 && (
          <nav class="recent" aria-label="Recent">
            {sessions.slice(0, 4).map((session) => (
              <Recent key={session.id} session={session} />
            ))}
          </nav>
        )}
      </div>
    </div>
  );
}

function Recent({ session }: { session: Session }) {
  return (
    <Link to={["session", session.id]} class="card">
      <b class="clip">{titleOf(session)}</b>
      <span class="row muted">
        <span class="clip grow">{folderName(session.workspace)}</span>
        <WorktreeBadge session={session} />
        {session.state === "waiting" && <Badge tone="accent">Waiting for you</Badge>}
        {session.state === "running" && <Badge tone="good">Working</Badge>}
        {session.state === "idle" && ago(session.updated_at)}
      </span>
    </Link>
  );
}
