// A conversation to keep: as a Markdown file, or as a page that a browser prints to PDF.

import { ArrowLeft, Download, MessageSquareOff, Printer } from "lucide";
import { Pictures } from "../../chat/pictures";
import { useConversation, useLair } from "../../client/context";
import type { Session } from "../../client/types";
import { slug, titleOf } from "../../ui/format";
import { Icon } from "../../ui/Icon";
import { Markdown } from "../../ui/Markdown";
import { Callout, CopyButton, Empty } from "../../ui/parts";
import { Link } from "../../ui/router";
import type { Page } from "../page";
import { markdown, type Passage, passages } from "./passages";
import "./export.css";

export const exported: Page = { path: "export", title: "Export", View: ExportPage };

function ExportPage({ route: [id = ""] }: { route: string[] }) {
  const { client } = useLair();
  const session = client.session(id);
  if (session) return <Document session={session} />;
  return client.sessions.value ? <Empty icon={MessageSquareOff} title="There is no such session" /> : null;
}

function Document({ session }: { session: Session }) {
  const { items, lastSeq } = useConversation(session.id);
  const error = useLair().client.feed(session.id).error.value;
  const title = titleOf(session);
  const text = markdown(title, items);
  const isLoading = lastSeq < session.last_seq;
  return (
    <div class="page export">
      <div class="page-column">
        <div class="row export-actions">
          <Link to={["session", session.id]} class="button quiet">
            <Icon of={ArrowLeft} /> Back
          </Link>
          <span class="grow" />
          {!isLoading && <CopyButton text={text} label="Copy as Markdown" />}
          <button type="button" class="button" disabled={isLoading} onClick={() => download(title, text)}>
            <Icon of={Download} /> Download Markdown
          </button>
          <button type="button" class="button primary" disabled={isLoading} onClick={() => print(title)}>
            <Icon of={Printer} /> Print or save as PDF
          </button>
        </div>
        {error && <Callout tone="bad">{error}</Callout>}
        <article aria-label="Document">
          <h1>{title}</h1>
          <p class="muted">
            {new Date(session.created_at).toLocaleDateString(undefined, { dateStyle: "long" })}
          </p>
          {passages(items).map((passage, index) => (
            <Block key={index} passage={passage} />
          ))}
        </article>
      </div>
    </div>
  );
}

function Block({ passage }: { passage: Passage }) {
  switch (passage.kind) {
    case "heading":
      return <h2>{passage.text}</h2>;
    case "aside":
      return <p class="muted aside">{passage.text}</p>;
    case "reply":
      return <Markdown text={passage.text} />;
    case "said":
      return (
        <blockquote>
          <p class="plain">{passage.text}</p>
          <Pictures images={passage.images} />
        </blockquote>
      );
  }
}

function download(title: string, text: string): void {
  const href = URL.createObjectURL(new Blob([text], { type: "text/markdown" }));
  Object.assign(document.createElement("a"), { href, download: `${slug(title)}.md` }).click();
  setTimeout(() => URL.revokeObjectURL(href), 60_000);
}

/** A browser names the PDF after the window. */
function print(title: string): void {
  document.title = title;
  window.print();
}
