// The fields that a person fills in and reads, for each kind of record.

import { capitalised } from "../../ui/format";
import type { Kind, StudyRecord } from "./records";

export interface FieldOf {
  name: string;
  label: string;
  /** A list is of choices, the default first. */
  type: "text" | "long" | "url" | "number" | "date" | string[];
  isRequired?: boolean;
}

const COLOURS = ["indigo", "blue", "teal", "green", "amber", "orange", "red", "pink", "purple"];

const field = (name: string, label: string, type: FieldOf["type"] = "text"): FieldOf => ({
  name,
  label,
  type,
});
const required = (name: string, label: string) => ({ ...field(name, label), isRequired: true });

export const FIELDS: Record<Kind, FieldOf[]> = {
  term: [required("name", "Name"), field("order", "Place in the list", "number")],
  subject: [
    required("name", "Name"),
    field("professor", "Teacher"),
    field("location", "Place"),
    field("schedule_text", "Meets"),
    field("credits", "Credits", "number"),
    field("syllabus_url", "Syllabus", "url"),
    field("color_theme", "Colour", COLOURS),
  ],
  class: [
    field("title", "Title"),
    field("status", "Status", ["completed", "scheduled", "live"]),
    field("start_date", "Starts", "date"),
    field("end_date", "Ends", "date"),
    field("topics", "Topics"),
    field("room_location", "Room"),
    field("link", "Recording or slides", "url"),
    field("meeting_link", "Online meeting", "url"),
    field("summary", "Summary", "long"),
    field("content", "Notes", "long"),
    field("transcription_text", "Transcript", "long"),
  ],
  task: [
    required("title", "Title"),
    field("task_type", "Type", ["assignment", "reading", "exam", "essay", "presentation"]),
    field("due_date", "Due", "date"),
    field("priority", "Priority", ["medium", "low", "high"]),
    field("status", "Status", ["todo", "doing", "ai_review", "done"]),
    field("grade", "Grade"),
    field("content", "Instructions", "long"),
    field("draft_content", "Draft", "long"),
  ],
};

const CHOICES = new Map([
  ["todo", "To do"],
  ["ai_review", "In review"],
]);

export const choiceName = (choice: string) => CHOICES.get(choice) ?? capitalised(choice);

export const textOf = (record: StudyRecord | undefined, name: string) =>
  String((record as Record<string, unknown> | undefined)?.[name] ?? "");
