import type { IconNode } from "lucide";
import type { ComponentType } from "preact";
import type { Client } from "../client/client";

export interface Page {
  /** The page is at `#/PATH`. */
  path: string;
  title: string;
  /** Without one, the sidebar does not list the page. */
  icon?: IconNode;
  /** `route` is what follows the path. */
  View: ComponentType<{ route: string[] }>;
  /** Whether the page exists for this user on this server. By default it does. */
  isShown?(client: Client): boolean;
}
