// Every page, in the sidebar's order. A page is a folder here with its own styles, and one line in this table.

import { account, billing, users } from "./accounts";
import { agents } from "./agents";
import { exported } from "./export";
import { home } from "./home";
import { mcp } from "./mcp";
import type { Page } from "./page";
import { project } from "./project";
import { providers } from "./providers";
import { session } from "./session";
import { settings } from "./settings";
import { skills } from "./skills";
import { study } from "./study";
import { team } from "./team";
import { worktrees } from "./worktrees";

// biome-ignore format: one page a line
export const pages: Page[] = [
  home,
  session,
  exported,
  study,
  team,
  worktrees,
  providers,
  agents,
  skills,
  mcp,
  project,
  settings,
  account,
  billing,
  users,
];
