// One subject, class or task.

import { ArrowLeft, Pencil, Trash2 } from "lucide";
import { Button } from "../../ui/Button";
import { Icon, IconButton } from "../../ui/Icon";
import { Markdown } from "../../ui/Markdown";
import { openDialog } from "../../ui/overlays";
import { Loaded, PageFrame } from "../../ui/parts";
import { Link, navigate } from "../../ui/router";
import { spoken } from "./dates";
import { choiceName, FIELDS, type FieldOf, textOf } from "./fields";
import { Classes, Section, Tasks } from "./lists";
import { DeleteDialog, openForm } from "./RecordForm";
import { all, type Kind, nameOf, placeOf, type StudyRecord, useRecords } from "./records";
import { Ask } from "./StudyChat";
import { ZoneNotice } from "./zone";

/** The heading and the overview show these. */
const SHOWN_ELSEWHERE = ["name", "title", "color_theme"];

export function Detail({ kind, id }: { kind: Kind; id: string }) {
  const loading = useRecords((api) => api.get("/study/records/{kind}/{id}", { kind, id }));
  if (loading.data) return <Shown record={loading.data} />;
  return (
    <PageFrame title={choiceName(kind)} actions={<Link to={["study"]}>All subjects</Link>}>
      <Loaded from={loading}>{() => null}</Loaded>
    </PageFrame>
  );
}

function Shown({ record }: { record: StudyRecord }) {
  const [above, aboveName] =
    "subject_id" in record
      ? [placeOf({ kind: "subject", id: record.subject_id }), record.subject_name]
      : [["study"], textOf(record, "term_name") || "All subjects"];
  const remove = () => openDialog(<DeleteDialog record={record} onDeleted={() => navigate(...above)} />);
  const actions = (
    <>
      <Link to={above} class="button quiet study-above">
        <Icon of={ArrowLeft} /> <span class="clip">{aboveName}</span>
      </Link>
      <Button icon={Pencil} onClick={() => openForm({ kind: record.kind, record })}>
        Edit
      </Button>
      <IconButton icon={Trash2} label={`Delete the ${record.kind}`} onClick={remove} />
    </>
  );
  const filled = FIELDS[record.kind].filter(
    ({ name }) => textOf(record, name) && !SHOWN_ELSEWHERE.includes(name),
  );
  return (
    <PageFrame title={nameOf(record)} actions={actions}>
      <ZoneNotice />
      <dl class="study-facts">
        {filled.map(
          (field) =>
            field.type !== "long" && (
              <div key={field.name}>
                <dt>{field.label}</dt>
                <dd>{fact(field, textOf(record, field.name))}</dd>
              </div>
            ),
        )}
      </dl>
      <Ask record={record} />
      {filled.map(
        ({ name, label, type }) =>
          type === "long" && (
            <Section key={name} title={label}>
              <Markdown text={textOf(record, name)} />
            </Section>
          ),
      )}
      {record.kind === "subject" && <Contents id={record.id} />}
    </PageFrame>
  );
}

function fact({ name, type }: FieldOf, text: string) {
  if (Array.isArray(type)) return choiceName(text);
  if (type === "date") return spoken(text, name);
  if (type !== "url") return text;
  return (
    <a href={text} target="_blank" rel="noopener noreferrer">
      {text}
    </a>
  );
}

function Contents({ id }: { id: string }) {
  return (
    <Loaded from={useRecords((api) => Promise.all([all(api, "task", id), all(api, "class", id)]))}>
      {([tasks, classes]) => (
        <>
          <Tasks tasks={tasks} subjectId={id} />
          <Classes classes={classes} subjectId={id} />
        </>
      )}
    </Loaded>
  );
}
