import { type ComponentChildren, Fragment } from "preact";
import { useMemo, useState } from "preact/hooks";
import { LinkButton } from "./Button";
import { Code } from "./Code";
import { plural } from "./format";
import { Badge } from "./parts";
import { type FilePatch, type Line, parsePatch } from "./patch";

const SIGNS = { added: "+", removed: "−", same: "", note: "" };
/** Lines that are drawn at first, and for each click on "more". */
const PAGE = 300;

interface FileProps {
  file: FilePatch;
  /** Draws a line in place of `DiffLine`. */
  drawLine?(line: Line, path: string): ComponentChildren;
}

/** A patch of any number of files, each under its name. */
export function Patch({ patch }: { patch: string }) {
  return <PatchFiles files={useMemo(() => parsePatch(patch), [patch])} />;
}

export function PatchFiles({ files, drawLine }: { files: FilePatch[] } & Pick<FileProps, "drawLine">) {
  return (
    <div class="stack">
      {files.map((file, index) => (
        <PatchFile key={`${index} ${file.path}`} file={file} drawLine={drawLine} startsOpen={index < 20} />
      ))}
    </div>
  );
}

function PatchFile({ file, drawLine, startsOpen }: FileProps & { startsOpen: boolean }) {
  const [isOpen, setOpen] = useState(startsOpen);
  return (
    <details class="patch-file" open={isOpen} onToggle={(event) => setOpen(event.currentTarget.open)}>
      <summary>
        <code>{file.path}</code> <DiffStat file={file} /> {file.isNew && <Badge>new</Badge>}
      </summary>
      {isOpen && <Diff file={file} drawLine={drawLine} />}
    </details>
  );
}

export function DiffStat({ file }: { file: Pick<FilePatch, "added" | "removed"> }) {
  return (
    <span class="diff-stat">
      {file.added > 0 && <span class="added">+{file.added}</span>}
      {file.removed > 0 && <span class="removed">−{file.removed}</span>}
    </span>
  );
}

export function Diff({ file, drawLine }: FileProps) {
  const [shown, setShown] = useState(PAGE);
  return (
    <div class="diff">
      {file.lines.slice(0, shown).map((line, index) => (
        <Fragment key={index}>
          {drawLine?.(line, file.path) ?? <DiffLine line={line} path={file.path} />}
        </Fragment>
      ))}
      {file.lines.length > shown && (
        <LinkButton onClick={() => setShown(shown + PAGE)}>
          Show more ({plural(file.lines.length - shown, "line")} left)
        </LinkButton>
      )}
    </div>
  );
}

/** `children` stand in place of the line's number. */
export function DiffLine({
  line,
  path,
  children,
}: {
  line: Line;
  path: string;
  children?: ComponentChildren;
}) {
  const { kind, text, number } = line;
  return (
    <div class={`diff-line ${kind}`}>
      {children ?? <span class="number">{number}</span>}
      <span class="sign">{SIGNS[kind]}</span>
      <Code text={text} language={kind === "note" ? "" : path.split(".").at(-1)} />
    </div>
  );
}
