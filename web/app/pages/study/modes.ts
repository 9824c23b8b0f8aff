// The study assistant's modes. Each is an agent: a built-in one, or one of the user's that extends such.

import type { Client } from "../../client/client";
import { useLair } from "../../client/context";
import type { Session } from "../../client/types";
import { useLoad } from "../../ui/hooks";
import { reportZone } from "./records";

export interface Mode {
  agent: string;
  name: string;
  invitation: string;
}

export const DEFAULT_MODE: Mode = {
  agent: "study",
  name: "Default",
  invitation: "Ask anything, or tell me what is due",
};

const BUILT_IN: Mode[] = [
  DEFAULT_MODE,
  { agent: "study-exam", name: "Exam", invitation: "What shall I examine you on?" },
  { agent: "study-tutor", name: "Study", invitation: "What would you like to understand?" },
  { agent: "study-review", name: "Review", invitation: "What shall we go over?" },
];

/** Only the built-in ones, until the others have loaded. */
export function useModes(workspace?: string, isWanted = true): Mode[] {
  const { api } = useLair().client;
  const listed = useLoad(
    async () => (isWanted ? api.get("/study/modes", { workspace }) : []),
    [workspace, isWanted],
  );
  const own = listed.data?.filter(({ mode }) => !mode) ?? [];
  return [
    ...BUILT_IN,
    ...own.map(({ agent, description }) => ({ agent, name: agent, invitation: description })),
  ];
}

export function useIsStudy({ agent, workspace }: Session): boolean {
  return useModes(workspace, Boolean(agent)).some((mode) => mode.agent === agent);
}

/** For a session that was begun elsewhere than on a study page, and may be the study assistant's. */
export async function reportZoneFor(client: Client, id: string): Promise<void> {
  const session = client.session(id);
  const agent = session?.agent ?? client.me.default_agent;
  if (!agent) return;
  const modes = await client.api.get("/study/modes", { workspace: session?.workspace });
  if (modes.some((mode) => mode.agent === agent)) await reportZone(client.api);
}
