// Calls to `/api/v1`, typed by the server's own description of each route.

import type { paths } from "./schema";
import type { Reply, Transport } from "./transport";

type Method = "get" | "post" | "put" | "patch" | "delete";
type Routes<M extends Method> = {
  [P in keyof paths as P extends `/api/v1${infer Path}`
    ? paths[P][M] extends object
      ? Path
      : never
    : never]: paths[P][M];
};
type Json<T> = T extends { content: { "application/json": infer Body } } ? Body : undefined;
type Content<T> = T extends { content: { "text/markdown": string } } ? string : Json<T>;
type Part<T> = [NonNullable<T>] extends [never] ? unknown : NonNullable<T>;
type Input<Route> = Route extends { parameters: { path?: infer Path; query?: infer Query } }
  ? Part<Path> & Part<Query> & (Route extends { requestBody: infer Body } ? { body: Json<Body> } : unknown)
  : never;
type Output<Route> = Route extends { responses: infer All }
  ? Content<All[keyof All & (200 | 201 | 202 | 204)]>
  : never;

/** `input` has the route's `body`, and its path and query parameters by name. */
type Call<M extends Method> = <Path extends keyof Routes<M>>(
  path: Path,
  ...input: object extends Input<Routes<M>[Path]> ? [Input<Routes<M>[Path]>?] : [Input<Routes<M>[Path]>]
) => Promise<Output<Routes<M>[Path]>>;

export type Api = { [M in Method]: Call<M> };

export class ApiError extends Error {
  constructor(
    message: string,
    /** 0 if the server gave no answer. */
    readonly status: number,
    readonly code?: string,
    /** Some codes have one, which tells their cases apart. */
    readonly reason?: string,
  ) {
    super(message);
  }
}

export function createApi(transport: Transport, onUnauthorized?: () => void): Api {
  const call =
    (method: string) =>
    (template: string, { body, ...parameters }: Record<string, unknown> = {}) =>
      bodyOf(transport.request(method, fill(template, parameters), body), onUnauthorized);
  return {
    get: call("GET"),
    post: call("POST"),
    put: call("PUT"),
    patch: call("PATCH"),
    delete: call("DELETE"),
  } as Api;
}

/** Rejects with an `ApiError` if the server refuses, or gives no answer. */
export async function bodyOf(reply: Promise<Reply>, onUnauthorized?: () => void): Promise<unknown> {
  const { status, body } = await reply.catch(() => {
    throw new ApiError("The server does not answer. Check that lair is running, and try again.", 0);
  });
  if (status < 400) return body;
  if (status === 401) onUnauthorized?.();
  const { error, code, reason } = (body ?? {}) as Record<string, string | undefined>;
  throw new ApiError(error ?? `The server answered with status ${status}.`, status, code, reason);
}

/** Parameters that have no place in the path go into the query. */
function fill(template: string, parameters: Record<string, unknown>): string {
  let path = template;
  const query = new URLSearchParams();
  for (const [name, value] of Object.entries(parameters)) {
    if (path.includes(`{${name}}`)) path = path.replace(`{${name}}`, encodeURIComponent(String(value)));
    else if (value !== undefined && value !== null) query.set(name, String(value));
  }
  return query.size ? `${path}?${query}` : path;
}
