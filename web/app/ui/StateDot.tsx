import type { Session } from "../client/types";

export function StateDot({ state }: { state: Session["state"] }) {
  if (state === "idle") return <span class="dot" />;
  const label = state === "running" ? "Working" : "Waiting for you";
  return <span class={`dot ${state}`} role="img" aria-label={label} title={label} />;
}
