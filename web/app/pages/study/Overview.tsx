import { GraduationCap, Languages, Pencil, Trash2 } from "lucide";
import { useLair } from "../../client/context";
import { Button } from "../../ui/Button";
import { plural } from "../../ui/format";
import { useAction } from "../../ui/hooks";
import { IconButton } from "../../ui/Icon";
import { openDialog } from "../../ui/overlays";
import { Empty, Loaded, PageFrame } from "../../ui/parts";
import { Link } from "../../ui/router";
import { AddButton, Section, Tasks } from "./lists";
import { PreferencesDialog } from "./Preferences";
import { DeleteDialog, openForm } from "./RecordForm";
import { all, placeOf, type StudyRecord, useRecords } from "./records";
import { Ask } from "./StudyChat";
import { ZoneNotice } from "./zone";

export function Overview() {
  const { api } = useLair().client;
  const { run } = useAction();
  const records = useRecords((api) => Promise.all([all(api, "term"), all(api, "subject"), all(api, "task")]));
  const openPreferences = async () =>
    openDialog(<PreferencesDialog {...(await api.get("/study/preferences"))} />);
  const actions = (
    <>
      <Button icon={Languages} onClick={() => run(openPreferences)}>
        Preferences
      </Button>
      <AddButton kind="subject" />
    </>
  );
  return (
    <PageFrame
      title="Study"
      intro="Your subjects and deadlines, and an assistant that knows them."
      actions={actions}
    >
      <ZoneNotice />
      <Ask />
      <Loaded from={records}>
        {([terms, subjects, tasks]) => (
          <>
            {terms.map((term) => (
              <Term key={term.id} term={term} subjects={subjects} tasks={tasks} />
            ))}
            {subjects.length > 0 ? <Tasks tasks={tasks} /> : <Nothing />}
          </>
        )}
      </Loaded>
    </PageFrame>
  );
}

function Nothing() {
  return (
    <Empty icon={GraduationCap} title="No subjects yet">
      <p>Add one, or tell the assistant what you take and what is due, and it will set them up.</p>
    </Empty>
  );
}

interface TermProps {
  term: StudyRecord<"term">;
  subjects: StudyRecord<"subject">[];
  tasks: StudyRecord<"task">[];
}

function Term({ term, subjects, tasks }: TermProps) {
  const actions = (
    <>
      <IconButton
        icon={Pencil}
        label="Edit the term"
        onClick={() => openForm({ kind: "term", record: term })}
      />
      <IconButton
        icon={Trash2}
        label="Delete the term"
        onClick={() => openDialog(<DeleteDialog record={term} />)}
      />
    </>
  );
  const open = (id: string) =>
    tasks.filter((task) => task.subject_id === id && task.status !== "done").length;
  return (
    <Section title={term.name} actions={actions}>
      <div class="cards study-subjects">
        {subjects
          .filter(({ term_id }) => term_id === term.id)
          .map((subject) => (
            <Link key={subject.id} to={placeOf(subject)} class="card">
              <header>
                <span class="study-colour" data-colour={subject.color_theme.toLowerCase()} />
                <b class="clip">{subject.name}</b>
              </header>
              <span class="muted clip">
                {[subject.professor, plural(open(subject.id), "open task")].filter(Boolean).join(" · ")}
              </span>
            </Link>
          ))}
      </div>
    </Section>
  );
}
