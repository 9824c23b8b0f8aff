// Calls to `/api/v1`, typed by the server's own description of each route.

import type { paths } from "./schema";
import type { Transport } from "./transport";

type Method = "get" | "post" | "put" | "patch" | "delete";
type Routes<M extends Method> = {
  [P in keyof paths as P extends `/api/v1${infer Path}`
    ? paths[P][M] extends object
      ? Path
      : never
    : never]: paths[P][M];
};
type Json<T> = T extends { content: { "application/json": infer Body } } ? Body : undefined;
type Part<T> = [NonNullable<T>] extends [never] ? unknown : NonNullable<T>;
type Input<Route> = Route extends { parameters: { path?: infer Path; query?: infer Query } }
  ? Part<Path> & Part<Query> & (Route extends { requestBody: infer Body } ? { body: Json<Body> } : unknown)
  : never;
type Output<Route> = Route extends { responses: infer All }
  ? Json<All[keyof All & (200 | 201 | 202 | 204)]>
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
  ) {
    super(message);
  }
}

export function createApi(transport: Transport, onUnauthorized?: () => void): Api {
  const call =
    (method: string) =>
    async (template: string, { body, ...parameters }: Record<string, unknown> = {}) => {
      const response = await transport.request(method, fill(template, parameters), body).catch(() => {
        throw new ApiError("The server does not answer. Check that lair is running, and try again.", 0);
      });
      if (response.status < 400) return response.body;
      if (response.status === 401) onUnauthorized?.();
      const { error, code } = (response.body ?? {}) as { error?: string; code?: string };
      throw new ApiError(
        error ?? `The server answered with status ${response.status}.`,
        response.status,
        code,
      );
    };
  return {
    get: call("GET"),
    post: call("POST"),
    put: call("PUT"),
    patch: call("PATCH"),
    delete: call("DELETE"),
  } as Api;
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
