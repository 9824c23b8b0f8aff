import { useMemo, useRef } from "preact/hooks";
import { LinkButton } from "../../ui/Button";
import { DiffStat, PatchFiles } from "../../ui/Diff";
import { plural } from "../../ui/format";
import { parsePatch } from "../../ui/patch";
import { CommentedLine } from "./CommentedLine";
import "./review.css";

/** A session's changes by file, with a list of the files. Each line takes a comment. */
export function ReviewedPatch({ sessionId, patch }: { sessionId: string; patch: string }) {
  const files = useMemo(() => parsePatch(patch), [patch]);
  const root = useRef<HTMLDivElement>(null);
  const sum = (key: "added" | "removed") => files.reduce((sum, file) => sum + file[key], 0);
  const folds = () => [...(root.current?.querySelectorAll("details") ?? [])];
  function foldAll() {
    const isAnyOpen = folds().some(({ open }) => open);
    for (const fold of folds()) fold.open = !isAnyOpen;
  }
  function show(index: number) {
    folds()[index]?.toggleAttribute("open", true);
    folds()[index]?.scrollIntoView();
  }
  return (
    <div ref={root} class="reviewed">
      <p class="row">
        <b>{plural(files.length, "file")}</b>
        <DiffStat file={{ added: sum("added"), removed: sum("removed") }} />
        <span class="muted grow">Pick a line to comment on it.</span>
        {files.length > 1 && <LinkButton onClick={foldAll}>Fold or unfold all</LinkButton>}
      </p>
      {files.length > 1 && (
        <nav aria-label="Changed files">
          {files.map((file, index) => (
            <button key={index} type="button" title={file.path} onClick={() => show(index)}>
              <code class="clip grow">{file.path.split("/").at(-1)}</code> <DiffStat file={file} />
            </button>
          ))}
        </nav>
      )}
      <PatchFiles
        files={files}
        drawLine={(line, path) =>
          line.kind === "note" ? undefined : <CommentedLine sessionId={sessionId} path={path} line={line} />
        }
      />
    </div>
  );
}
