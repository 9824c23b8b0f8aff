import type { Client } from "../../client/client";
import type { Schemas } from "../../client/types";
import type { Run } from "./live";

/** An approval holds only for the run as it is on the screen. */
export function control({ api }: Client, { id, version }: Run, body: Schemas["TeamControl"]) {
  const seen = body.type === "approve" ? version : undefined;
  return api.post("/teams/runs/{id}/control", { id, body, version: seen });
}

/** The run as it is now, which may not be as it was when a form opened. */
export const latest = ({ api }: Client, { id }: Run) => api.get("/teams/runs/{id}", { id });
