// The live state of one server: its sessions, and the conversations that are on view. It outlives any connection.

import { type Signal, signal } from "@preact/signals";
import { type Api, ApiError, bodyOf, createApi } from "./api";
import { type Conversation, loaded, UNLOADED, updated } from "./conversation";
import type { Socket, Transport } from "./transport";
import type { Me, Message, Schemas, ServerFrame, Session } from "./types";

const RETRY_MS = { first: 250, most: 5_000 };
/** However fast events come, a conversation is redrawn at most this often. */
const REDRAW_MS = 30;
/** A watch outlasts its view by this long, so that the next view takes it over without loading it again. */
const LINGER_MS = 3_000;

/** The sessions that are listed at first, and for each request of more. */
export const SESSIONS_A_PAGE = 100;

/** How a sign-in ends: the server refuses it, or someone else has signed in through this browser's cookie. */
export type Loss = "refused" | "replaced";

/** A conversation that follows its session. */
export class Feed {
  readonly snapshot = signal(UNLOADED);
  /** Why the server refuses to send it. */
  readonly error = signal<string | undefined>(undefined);
  watchers = 0;
  private latest = UNLOADED;
  private timer?: ReturnType<typeof setTimeout>;

  change(change: (conversation: Conversation) => Conversation): void {
    this.latest = change(this.latest);
    this.timer ??= setTimeout(() => {
      this.timer = undefined;
      this.snapshot.value = this.latest;
    }, REDRAW_MS);
  }
}

export class Client {
  readonly api: Api;
  readonly connection = signal<"connecting" | "open" | "lost">("connecting");
  /** The newest first. Undefined until they have loaded. */
  readonly sessions = signal<Session[] | undefined>(undefined);
  /** Whether the server has sessions beyond those in `sessions`. */
  readonly hasOlder = signal(false);
  private wanted = SESSIONS_A_PAGE;
  private isClosed = false;
  private readonly user: Signal<Me>;
  private readonly feeds = new Map<string, Feed>();
  private socket?: Socket;
  private retry?: ReturnType<typeof setTimeout>;
  private delay = RETRY_MS.first;
  /** What the socket has said of sessions since it opened, which is newer than any list. Null means deleted. */
  private news = new Map<string, Session | null>();

  private constructor(
    private readonly transport: Transport,
    me: Me,
    private readonly onLoss?: (loss: Loss) => void,
  ) {
    this.user = signal(me);
    this.api = createApi(transport, () => this.end("refused"));
    this.connect();
  }

  /** Rejects with an `ApiError` if the server refuses. With `onLoss`, it closes when its sign-in ends. */
  static async open(transport: Transport, onLoss?: (loss: Loss) => void): Promise<Client> {
    return new Client(transport, await createApi(transport).get("/me"), onLoss);
  }

  get me(): Me {
    return this.user.value;
  }

  /** Reads `me` again, as after a change of the default model. */
  async refresh(): Promise<void> {
    const me = await this.api.get("/me");
    if (me.owner === this.me.owner) this.user.value = me;
    else this.end("replaced");
  }

  get isOperator(): boolean {
    return this.me.role === "operator";
  }

  session(id: string): Session | undefined {
    return this.sessions.value?.find((session) => session.id === id);
  }

  /** Has `sessions` reach back this far, from now on. */
  async listSessions(count: number): Promise<void> {
    if (count <= this.wanted) return;
    const before = this.wanted;
    this.wanted = count;
    await this.list().catch((error) => {
      this.wanted = before;
      throw error;
    });
  }

  /** Makes a session, and gives its id once `sessions` has it. */
  async create({ model, ...rest }: Schemas["NewSession"]): Promise<string> {
    // Naming the usual model would override an agent's own.
    const body = { ...rest, model: model === this.me.default_model ? undefined : model };
    return this.adopt(await this.api.post("/sessions", { body }));
  }

  /** Copies a session, and gives the copy's id once `sessions` has it. */
  async fork(id: string, body: Schemas["ForkChoice"]): Promise<string> {
    return this.adopt(await this.api.post("/sessions/{id}/fork", { id, body }));
  }

  private adopt(session: Session): string {
    if (!this.session(session.id)) this.note(session.id, session);
    return session.id;
  }

  feed(id: string): Feed {
    const feed = this.feeds.get(id) ?? new Feed();
    this.feeds.set(id, feed);
    return feed;
  }

  /** Keeps a session's feed up to date, until the returned function is called. */
  watch(id: string): () => void {
    const feed = this.feed(id);
    if (feed.watchers++ === 0) this.subscribe(id, feed);
    const release = () => {
      if (--feed.watchers > 0) return;
      // The feed is kept, so that the next view has something to show while it loads.
      if (this.connection.peek() === "open") this.socket?.send({ type: "unwatch", session_id: id });
    };
    return () => void setTimeout(release, LINGER_MS);
  }

  /** Makes a session and gives it its first work. If that is refused, no empty session is left behind. */
  async start(body: Schemas["NewSession"], begin: (id: string) => Promise<unknown>): Promise<string> {
    const id = await this.create(body);
    try {
      await begin(id);
      return id;
    } catch (error) {
      // With no answer, the work may have begun after all.
      if (error instanceof ApiError && error.status) await this.api.delete("/sessions/{id}", { id });
      throw error;
    }
  }

  /** Starts a turn, or steers the one that runs. */
  async send(id: string, body: Message): Promise<void> {
    await this.api.post("/sessions/{id}/messages", { id, body });
  }

  /** Not every host can carry a stream. */
  get canRunTools(): boolean {
    return this.transport.stream !== undefined;
  }

  /** Runs a command tool in a session. `signal` stops it. */
  async runTool(
    id: string,
    run: Schemas["NewToolRun"],
    onNews: (news: Schemas["ToolRunNews"]) => void,
    signal: AbortSignal,
  ) {
    const reply = this.transport.stream?.(
      `/sessions/${id}/tools`,
      run,
      onNews as (news: unknown) => void,
      signal,
    );
    if (reply) await bodyOf(reply, () => this.end("refused"));
  }

  close(): void {
    this.isClosed = true;
    clearTimeout(this.retry);
    const socket = this.socket;
    this.socket = undefined;
    socket?.close();
  }

  private end(loss: Loss): void {
    if (!this.onLoss || this.isClosed) return;
    this.close();
    this.onLoss(loss);
  }

  private connect(): void {
    const socket = this.transport.connect({
      onOpen: () => this.opened(socket),
      onFrame: (frame) => this.socket === socket && this.receive(frame),
      onClose: () => this.socket === socket && this.lost(),
    });
    this.socket = socket;
  }

  private async opened(socket: Socket): Promise<void> {
    const isReturn = this.connection.peek() === "lost";
    this.connection.value = "open";
    this.news.clear();
    for (const [id, feed] of this.feeds) if (feed.watchers > 0) this.subscribe(id, feed);
    try {
      // The cookie may have become another's while the server was out of reach.
      if (isReturn) await this.refresh();
      await this.list();
      this.delay = RETRY_MS.first;
    } catch {
      socket.close();
    }
  }

  private async list(): Promise<void> {
    const { wanted } = this;
    // One more than is wanted tells whether there are more.
    const listed = await this.api.get("/sessions", {
      limit: Number.isFinite(wanted) ? wanted + 1 : undefined,
    });
    if (this.isClosed || wanted < this.wanted) return;
    this.merge(listed);
    this.hasOlder.value = listed.length > wanted;
  }

  private lost(): void {
    this.connection.value = "lost";
    this.retry = setTimeout(() => this.connect(), this.delay);
    this.delay = Math.min(2 * this.delay, RETRY_MS.most);
    // A browser does not say why a socket was refused. If the token has expired, this call finds out.
    this.refresh().catch(() => {});
  }

  private subscribe(id: string, feed: Feed): void {
    if (this.connection.peek() !== "open") return;
    feed.error.value = undefined;
    this.socket?.send({ type: "watch_transcript", session_id: id });
  }

  private receive(frame: ServerFrame): void {
    switch (frame.type) {
      case "transcript":
        this.feeds.get(frame.session_id)?.change(() => loaded(frame.transcript));
        break;
      case "transcript_update":
        this.feeds.get(frame.session_id)?.change((conversation) => updated(conversation, frame.update));
        break;
      case "session":
        this.note(frame.session.id, frame.session);
        break;
      case "session_deleted":
        this.note(frame.session_id, null);
        this.feeds.delete(frame.session_id);
        break;
      case "error":
        if (frame.session_id) this.feed(frame.session_id).error.value = frame.error;
        break;
    }
  }

  private note(id: string, session: Session | null): void {
    this.news.set(id, session);
    if (this.sessions.value) this.merge(this.sessions.value);
  }

  private merge(listed: Session[]): void {
    const sessions = [...listed.filter(({ id }) => !this.news.has(id)), ...this.news.values()];
    const time = ({ updated_at }: Session) => new Date(updated_at).getTime();
    this.sessions.value = sessions.filter((session) => session !== null).sort((a, b) => time(b) - time(a));
  }
}
