// Adding, changing and deleting a record.

import type { Api } from "../../client/api";
import { useLair } from "../../client/context";
import { FormDialog } from "../../ui/Dialog";
import { type Fields, Suggestions } from "../../ui/forms";
import { openDialog } from "../../ui/overlays";
import { Field, Loaded } from "../../ui/parts";
import { dayOf, timeOf } from "./dates";
import { choiceName, FIELDS, type FieldOf, textOf } from "./fields";
import {
  all,
  create,
  type Kind,
  nameOf,
  remove,
  type StudyRecord,
  update,
  useRecords,
  type Values,
} from "./records";
import { useOtherZone } from "./zone";

interface Props {
  kind: Kind;
  /** The record to change. Without one, the form adds a record. */
  record?: StudyRecord;
  /** The subject that a new class or task is for. */
  subjectId?: string;
}

export const openForm = (props: Props) => openDialog(<RecordForm {...props} />);

function RecordForm({ kind, record, subjectId }: Props) {
  const { api } = useLair().client;
  async function save(read: Fields) {
    const values = changes(kind, read, record);
    if (read("subject_id") !== textOf(record, "subject_id")) values.subject_id = read("subject_id");
    const store = (values: Values) => (record ? update(api, record, values) : create(api, kind, values));
    const term = read("term").trim();
    if (term !== textOf(record, "term_name"))
      await inTerm(api, term, (term_id) => store({ ...values, term_id }));
    else if (!record || Object.keys(values).length > 0) await store(values);
  }
  const [first, ...rest] = FIELDS[kind].map((field) => (
    <Input key={field.name} field={field} initial={textOf(record, field.name)} />
  ));
  return (
    <FormDialog
      title={`${record ? "Edit the" : "New"} ${kind}`}
      action={record ? "Save" : "Add"}
      draftKey={`${kind}.${record?.id ?? subjectId ?? ""}`}
      onSubmit={save}
    >
      <div class="study-form">
        {first}
        {kind === "subject" && <TermInput initial={textOf(record, "term_name")} />}
        {(kind === "class" || kind === "task") && (
          <SubjectInput initial={subjectId ?? textOf(record, "subject_id")} />
        )}
        {rest}
      </div>
    </FormDialog>
  );
}

/** Only what was edited, so that a change that the assistant has made meanwhile stays. */
function changes(kind: Kind, read: Fields, record?: StudyRecord): Values {
  const values: Values = {};
  for (const { name, label, type } of FIELDS[kind]) {
    let [now, before] = [read(name).replaceAll("\r\n", "\n"), textOf(record, name)];
    if (type === "date") {
      if (!now && read(`${name}.time`)) throw new Error(`“${label}” has a time, but no day.`);
      now = joined(now, read(`${name}.time`));
      before = joined(dayOf(before), timeOf(before, name));
    }
    // A new record's defaults are the server's to choose.
    if (!record && Array.isArray(type)) before = type[0] ?? "";
    if (now !== before) values[name] = type === "number" && now ? Number(now) : now || null;
  }
  return values;
}

const joined = (day: string, time: string) => (time ? `${day}T${time}` : day);

/** A name that is new makes a term, which stays only if `store` succeeds. */
async function inTerm(api: Api, name: string, store: (termId: string) => Promise<unknown>): Promise<void> {
  const known = (await all(api, "term")).find((term) => term.name.toLowerCase() === name.toLowerCase());
  const term = known ?? (await create(api, "term", { name }));
  try {
    await store(term.id);
  } catch (error) {
    if (!known) await remove(api, term);
    throw error;
  }
}

function Input({ field: { name, label, type, isRequired }, initial }: { field: FieldOf; initial: string }) {
  if (type === "date") return <DateInput name={name} label={label} initial={initial} />;
  return <Field label={label}>{control()}</Field>;

  function control() {
    if (type === "long") return <textarea name={name} rows={3} defaultValue={initial} />;
    if (Array.isArray(type)) {
      const choices = initial && !type.includes(initial) ? [initial, ...type] : type;
      return (
        <select name={name}>{choices.map((choice) => option(choice, choiceName(choice), initial))}</select>
      );
    }
    const common = { name, defaultValue: initial, required: isRequired, autocomplete: "off" };
    if (type === "number") return <input type="number" min={0} step="any" {...common} />;
    return type === "url" ? <input type="url" placeholder="https://" {...common} /> : <input {...common} />;
  }
}

function DateInput({ name, label, initial }: { name: string; label: string; initial: string }) {
  const zone = useOtherZone();
  return (
    <div class="study-date">
      <Field label={label}>
        <input type="date" name={name} defaultValue={dayOf(initial)} />
      </Field>
      <input
        type="time"
        name={`${name}.time`}
        aria-label={`${label} at`}
        defaultValue={timeOf(initial, name)}
      />
      {zone && <small class="muted">In {zone}</small>}
    </div>
  );
}

const option = (value: string, text: string, initial: string) => (
  <option key={value} value={value} selected={value === initial}>
    {text}
  </option>
);

function TermInput({ initial }: { initial: string }) {
  const terms = useRecords((api) => all(api, "term"));
  return (
    <Loaded from={terms}>
      {(terms) => (
        <>
          <Field label="Term">
            <input
              name="term"
              list="study-terms"
              defaultValue={initial || terms.at(-1)?.name}
              placeholder="Such as Autumn term"
              pattern=".*\S.*"
              autocomplete="off"
              required
            />
          </Field>
          <Suggestions id="study-terms" values={terms.map(({ name }) => name)} />
        </>
      )}
    </Loaded>
  );
}

function SubjectInput({ initial }: { initial: string }) {
  return (
    <Loaded from={useRecords((api) => all(api, "subject"))}>
      {(subjects) => (
        <Field label="Subject">
          <select name="subject_id" required>
            {subjects.map(({ id, name, term_name }) => option(id, `${name} (${term_name})`, initial))}
          </select>
        </Field>
      )}
    </Loaded>
  );
}

const ALSO_GONE = {
  term: ", with all its subjects",
  subject: ", with its classes and tasks",
  class: "",
  task: "",
};

export function DeleteDialog({ record, onDeleted }: { record: StudyRecord; onDeleted?(): void }) {
  const { api } = useLair().client;
  const { kind } = record;
  return (
    <FormDialog
      title={`Delete this ${kind}?`}
      action="Delete"
      isDangerous
      onSubmit={() => remove(api, record).then(onDeleted)}
    >
      <p>
        “{nameOf(record)}” will be gone for good{ALSO_GONE[kind]}.
      </p>
    </FormDialog>
  );
}
