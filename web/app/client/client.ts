// The live state of one server: its sessions, and the conversations that are on view. It outlives any connection.

import { type Signal, signal } from "@preact/signals";
import { recallJson, rememberJson } from "../ui/storage";
import { type Api, ApiError, createApi } from "./api";
import { Conversation, type Unlogged } from "./conversation";
import type { Socket, Transport } from "./transport";
import type { Image, Me, Schemas, ServerFrame, Session } from "./types";

const RETRY_MS = { first: 250, most: 5_000 };
/** However fast events come, a conversation is redrawn at most this often. */
const REDRAW_MS = 30;
/** A watch outlasts its view by this long, so that the next view takes it over with no live event lost. */
const LINGER_MS = 3_000;

/** A conversation that follows its session. */
export class Feed {
  readonly conversation: Conversation;
  readonly snapshot = signal(new Conversation());
  /** Why the server refuses to send it. */
  readonly error = signal<string | undefined>(undefined);
  watchers = 0;
  private timer?: ReturnType<typeof setTimeout>;

  constructor(private readonly id: string) {
    this.conversation = new Conversation(recallJson<Unlogged>(`unlogged.${id}`));
  }

  /** Leaves what is in no log for the page that follows a reload. */
  keep(): void {
    const unlogged = this.conversation.unlogged();
    const isEmpty = unlogged.events.length + unlogged.queued.length === 0;
    rememberJson(`unlogged.${this.id}`, isEmpty ? undefined : unlogged);
  }

  changed(): void {
    this.timer ??= setTimeout(() => {
      this.timer = undefined;
      this.snapshot.value = this.conversation.snapshot();
    }, REDRAW_MS);
  }
}

export class Client {
  readonly api: Api;
  readonly connection = signal<"connecting" | "open" | "lost">("connecting");
  /** The newest first. Undefined until they have loaded. */
  readonly sessions = signal<Session[] | undefined>(undefined);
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
    onUnauthorized?: () => void,
  ) {
    this.user = signal(me);
    this.api = createApi(transport, onUnauthorized);
    this.connect();
    addEventListener("pagehide", this.keep);
  }

  /** Rejects with an `ApiError` if the server refuses. `onUnauthorized` hears of a later refusal. */
  static async open(transport: Transport, onUnauthorized?: () => void): Promise<Client> {
    return new Client(transport, await createApi(transport).get("/me"), onUnauthorized);
  }

  get me(): Me {
    return this.user.value;
  }

  /** Reads `me` again, as after a change of the default model. */
  async refresh(): Promise<void> {
    this.user.value = await this.api.get("/me");
  }

  get isOperator(): boolean {
    return this.me.role === "operator";
  }

  session(id: string): Session | undefined {
    return this.sessions.value?.find((session) => session.id === id);
  }

  /** Makes a session, and gives its id once `sessions` has it. */
  async create({ model, ...rest }: Schemas["NewSession"]): Promise<string> {
    // Naming the usual model would override an agent's own.
    const body = { ...rest, model: model === this.me.default_model ? undefined : model };
    const session = await this.api.post("/sessions", { body });
    if (!this.session(session.id)) this.note(session.id, session);
    return session.id;
  }

  feed(id: string): Feed {
    const feed = this.feeds.get(id) ?? new Feed(id);
    this.feeds.set(id, feed);
    return feed;
  }

  /** Keeps a session's feed up to date, until the returned function is called. */
  watch(id: string): () => void {
    const feed = this.feed(id);
    if (feed.watchers++ === 0) this.subscribe(id, feed);
    const release = () => {
      if (--feed.watchers > 0) return;
      // The feed is kept: frames that are still on their way would leave a gap in a new one.
      if (this.connection.peek() === "open") this.socket?.send({ type: "unwatch", session_id: id });
    };
    return () => void setTimeout(release, LINGER_MS);
  }

  /** Makes a session and gives it its first work. If that is refused, no empty session is left behind. */
  async start(body: Schemas["NewSession"], begin: (id: string) => Promise<unknown>): Promise<string> {
    const id = await this.create(body);
    // Notices are in no log, and most come as a session starts.
    const unwatch = this.watch(id);
    try {
      await begin(id);
      return id;
    } catch (error) {
      // With no answer, the work may have begun after all.
      if (error instanceof ApiError && error.status) await this.api.delete("/sessions/{id}", { id });
      throw error;
    } finally {
      unwatch();
    }
  }

  /** Starts a turn, or steers the one that runs. `post` delivers the message by another route. */
  async send(id: string, text: string, images: Image[] = [], post?: () => Promise<unknown>): Promise<void> {
    const feed = this.feed(id);
    const message = { text };
    feed.conversation.queued = [...feed.conversation.queued, message];
    feed.changed();
    try {
      await (post?.() ?? this.api.post("/sessions/{id}/messages", { id, body: { text, images } }));
    } catch (error) {
      feed.conversation.queued = feed.conversation.queued.filter((other) => other !== message);
      feed.changed();
      throw error;
    }
  }

  close(): void {
    removeEventListener("pagehide", this.keep);
    clearTimeout(this.retry);
    const socket = this.socket;
    this.socket = undefined;
    socket?.close();
  }

  private readonly keep = () => {
    for (const feed of this.feeds.values()) feed.keep();
  };

  private connect(): void {
    const socket = this.transport.connect({
      onOpen: () => this.opened(socket),
      onFrame: (frame) => this.receive(frame),
      onClose: () => this.socket === socket && this.lost(),
    });
    this.socket = socket;
  }

  private async opened(socket: Socket): Promise<void> {
    this.connection.value = "open";
    this.news.clear();
    for (const [id, feed] of this.feeds) if (feed.watchers > 0) this.subscribe(id, feed);
    try {
      this.merge(await this.api.get("/sessions"));
      this.delay = RETRY_MS.first;
    } catch {
      socket.close();
    }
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
    feed.conversation.rewatch();
    this.socket?.send({ type: "watch", session_id: id, after: feed.conversation.lastSeq });
  }

  private receive(frame: ServerFrame): void {
    switch (frame.type) {
      case "event": {
        const feed = this.feeds.get(frame.session_id);
        feed?.conversation.apply(frame.event);
        feed?.changed();
        break;
      }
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
