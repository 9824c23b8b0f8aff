// A conversation to keep: as a Markdown file, or as a page that a browser prints to PDF.

import { ArrowLeft, Download, MessageSquareOff, Printer } from "lucide";
import { Pictures } from "../../chat/pictures";
import { useLair, useSession } from "../../client/context";
import type { Session } from "../../client/types";
import { Button } from "../../ui/Button";
import { download } from "../../ui/download";
import { titleOf } from "../../ui/format";
import { useLoad } from "../../ui/hooks";
import { Icon } from "../../ui/Icon";
import { Markdown } from "../../ui/Markdown";
import { CopyButton, Empty, Loaded } from "../../ui/parts";
import { Link } from "../../ui/router";
import type { Page } from "../page";
import "./export.css";

export const exported: Page = { path: "export", title: "Export", View: ExportPage };

function ExportPage({ route: [id = ""] }: { route: string[] }) {
  const session = useSession(id);
  if (session) return <Document session={session} />;
  return session === null ? <Empty icon={MessageSquareOff} title="There is no such session" /> : null;
}

function Document({ session }: { session: Session }) {
  const { api } = useLair().client;
  const { id, last_seq } = session;
  const loading = useLoad(() => api.get("/sessions/{id}/export", { id }), [id, last_seq]);
  const [title, text, isLoading] = [titleOf(session), loading.data?.markdown ?? "", !loading.data];
  return (
    <div class="page export">
      <div class="page-column">
        <div class="row export-actions">
          <Link to={["session", session.id]} class="button quiet">
            <Icon of={ArrowLeft} /> Back
          </Link>
          <span class="grow" />
          {!isLoading && <CopyButton text={text} label="Copy as Markdown" />}
          <Button icon={Download} disabled={isLoading} onClick={() => download(title, "markdown", text)}>
            Download Markdown
          </Button>
          <Button icon={Printer} class="primary" disabled={isLoading} onClick={() => print(title)}>
            Print or save as PDF
          </Button>
        </div>
        <Loaded from={loading}>
          {({ passages }) => (
            <article aria-label="Document">
              {passages.map(({ markdown, images }, index) => (
                <div key={index}>
                  <Markdown text={markdown} />
                  <Pictures images={images} />
                </div>
              ))}
            </article>
          )}
        </Loaded>
      </div>
    </div>
  );
}

/** A browser names the PDF after the window. */
function print(title: string): void {
  document.title = title;
  window.print();
}
