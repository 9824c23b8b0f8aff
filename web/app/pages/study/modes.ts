import type { Schemas, Session } from "../../client/types";

export type Mode = Schemas["StudyMode"];

export const MODES: Record<Mode, { agent: string; name: string; invitation: string }> = {
  DEFAULT: { agent: "study", name: "Default", invitation: "Ask anything, or tell me what is due" },
  EXAM: { agent: "study-exam", name: "Exam", invitation: "What shall I examine you on?" },
  STUDY: { agent: "study-tutor", name: "Study", invitation: "What would you like to understand?" },
  REVIEW: { agent: "study-review", name: "Review", invitation: "What shall we go over?" },
};

export const ALL_MODES = Object.keys(MODES) as Mode[];

/** Undefined unless it is a session of the study assistant. */
export const modeOf = (session: Session) => ALL_MODES.find((mode) => MODES[mode].agent === session.agent);
