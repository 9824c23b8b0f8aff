import { ChevronDown, ChevronUp, FileText, Plus } from "lucide";
import { useState } from "preact/hooks";
import { Chat } from "../../chat/Chat";
import { Composer } from "../../chat/Composer";
import { SessionModelPicker } from "../../chat/pickers";
import { useLair, useSessions } from "../../client/context";
import type { Message, Session } from "../../client/types";
import { Button } from "../../ui/Button";
import { folderName, titleOf } from "../../ui/format";
import { Icon, IconButton } from "../../ui/Icon";
import { Callout } from "../../ui/parts";
import { Link, navigate } from "../../ui/router";
import { useWorkspace, WorkspacePicker } from "../workspace";
import type { Overview } from "./live";
import { openProject } from "./ProjectDialog";
import { ListedBadge, Progress, ROLES, type Role } from "./words";

const STEPS: [Role, string][] = [
  ["dragon", "Agrees with you what to build"],
  ["wyrm", "Finds the stack and its tests"],
  ["wyvern", "Divides the work into tasks"],
  ["kobold", "Builds one task of many"],
  ["reviewer", "Holds the work to its criteria"],
  ["drake", "Lands only what passes"],
];

/** `id` is a session's, or `new`. Without one, the latest conversation goes on. */
export function DragonChat({ id, overview }: { id?: string; overview: Overview }) {
  const all = useSessions(true);
  if (!all) return null;
  const chats = all.filter(({ agent }) => agent === "dragon");
  const session = id ? chats.find((chat) => chat.id === id) : chats[0];
  return (
    <div class="team-chat">
      {session ? <Conversation key={session.id} session={session} /> : <Opening />}
      {chats.length + overview.projects.length > 0 && (
        <Side chats={chats} current={session?.id} overview={overview} />
      )}
    </div>
  );
}

/** On a narrow screen the projects are folded away. */
function Side({ chats, current, overview }: { chats: Session[]; current?: string; overview: Overview }) {
  const [isUnfolded, setUnfolded] = useState(false);
  return (
    <section class={isUnfolded ? "team-side unfolded" : "team-side"} aria-label="Projects">
      <div class="row">
        <Conversations chats={chats} current={current} />
        <Button class="quiet team-fold" aria-expanded={isUnfolded} onClick={() => setUnfolded(!isUnfolded)}>
          Projects <Icon of={isUnfolded ? ChevronUp : ChevronDown} />
        </Button>
      </div>
      <h2>Projects</h2>
      {overview.projects.map((project) => (
        <ProjectCard key={project.id} project={project} runs={overview.runs} />
      ))}
      {overview.projects.length === 0 && (
        <p class="muted">Those that Dragon writes down or adopts gather here.</p>
      )}
    </section>
  );
}

function Conversation({ session }: { session: Session }) {
  const picker = <SessionModelPicker session={session} />;
  return <Chat session={session} pickers={picker} placeholder="Ask how it is going, or add a feature" />;
}

function Opening() {
  const { client } = useLair();
  const workspace = useWorkspace();
  async function start(message: Message) {
    const id = await client.start({ workspace, agent: "dragon" }, (id) => client.send(id, message));
    navigate("team", "chat", id);
  }
  return (
    <div class="page home">
      <div class="home-column">
        <h1>What shall the team build?</h1>
        <Composer
          draftKey="dragon"
          placeholder="Describe a new project, or name a folder to adopt"
          onSend={start}
        >
          <WorkspacePicker />
        </Composer>
        {!client.me.default_model && (
          <Callout tone="info">
            A team needs a model that works by itself.{" "}
            <Link to={["providers", "all"]}>Set up a provider</Link> first.
          </Callout>
        )}
        <ol class="team-cast">
          {STEPS.map(([role, text]) => (
            <li key={role}>
              <Icon of={ROLES[role].icon} />
              <span>
                <b>{ROLES[role].name}</b> <span class="muted">({ROLES[role].job})</span>
              </span>
              <small>{text}</small>
            </li>
          ))}
        </ol>
        <p class="muted team-promise">Nothing is built, and nothing is merged, until you say yes.</p>
      </div>
    </div>
  );
}

function Conversations({ chats, current = "new" }: { chats: Session[]; current?: string }) {
  return (
    <>
      <select
        class="grow clip"
        aria-label="Conversation with Dragon"
        value={current}
        onChange={(event) => navigate("team", "chat", event.currentTarget.value)}
      >
        {current === "new" && <option value="new">New conversation</option>}
        {chats.map((chat) => (
          <option key={chat.id} value={chat.id}>
            {titleOf(chat)}
          </option>
        ))}
      </select>
      <IconButton icon={Plus} label="New conversation" onClick={() => navigate("team", "chat", "new")} />
    </>
  );
}

function ProjectCard({ project, runs }: { project: Overview["projects"][number]; runs: Overview["runs"] }) {
  const own = runs.filter((run) => run.repository === project.folder && run.owner === project.owner);
  return (
    <article class="card" aria-label={project.name}>
      <header>
        <h3 class="grow" title={folderName(project.folder)}>
          {project.name}
        </h3>
        <IconButton icon={FileText} label="Specification" onClick={() => openProject(project, own)} />
      </header>
      {own.map((run) => (
        <Link key={run.id} to={["team", "hierarchy", run.id]} class="team-run-link">
          <code>{run.branch}</code>
          <ListedBadge run={run} />
          <Progress run={run} />
        </Link>
      ))}
      {own.length === 0 && <p class="muted">Nothing is built until you approve.</p>}
    </article>
  );
}
