// Short names for the server's types.

import type { components } from "./schema";

export type Schemas = components["schemas"];

export type Action = Schemas["Action"];
export type Answer = Schemas["Answer"];
export type Call = Schemas["Call"];
export type ClientFrame = Schemas["ClientFrame"];
export type Image = Schemas["Image"];
export type Item = Schemas["Item"];
export type ItemOf<Kind extends Item["kind"]> = Extract<Item, { kind: Kind }>;
export type Me = Schemas["Me"];
export type Message = Required<Schemas["NewMessage"]>;
export type Permission = Schemas["Permission"];
export type ServerFrame = Schemas["ServerFrame"];
export type Session = Schemas["Session"];
export type ToolCall = Schemas["ToolCall"];
export type Usage = Schemas["Usage"];
