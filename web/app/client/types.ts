// Short names for the server's types.

import type { components } from "./schema";

export type Schemas = components["schemas"];

export type Answer = Schemas["Answer"];
export type ClientFrame = Schemas["ClientFrame"];
export type EventRecord = Schemas["Record"];
export type EventOf<Type extends EventRecord["type"]> = Extract<EventRecord, { type: Type }>;
export type Image = Schemas["Image"];
export type Me = Schemas["Me"];
export type Permission = Schemas["Permission"];
export type ServerFrame = Schemas["ServerFrame"];
export type Session = Schemas["Session"];
export type ToolCall = Schemas["ToolCall"];
export type ToolResult = Schemas["ToolResult"];
export type Usage = Schemas["Usage"];
