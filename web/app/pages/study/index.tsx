import { GraduationCap } from "lucide";
import type { Page } from "../page";
import { Detail } from "./Detail";
import { Overview } from "./Overview";

export const study: Page = { path: "study", title: "Study", icon: GraduationCap, View: Study };

function Study({ route: [kind, id] }: { route: string[] }) {
  const hasPage = kind === "subject" || kind === "class" || kind === "task";
  return hasPage && id ? <Detail key={id} kind={kind} id={id} /> : <Overview />;
}
