// Where an agent or a skill comes from. Those that people wrote themselves stand out.

import { Badge } from "../ui/parts";

type Sourced = { source: string };

const isBuiltIn = ({ source }: Sourced) => source === "built-in";

export const ownFirst = (a: Sourced, b: Sourced) => Number(isBuiltIn(a)) - Number(isBuiltIn(b));

export function SourceBadge(item: Sourced) {
  return isBuiltIn(item) ? null : <Badge tone="accent">{item.source === "user" ? "Yours" : "Project"}</Badge>;
}
