// Reads a unified diff.

export interface Line {
  kind: "added" | "removed" | "same" | "note";
  text: string;
  /** In the new file, or for a removed line in the old one. */
  number?: number;
}

export interface FilePatch {
  path: string;
  lines: Line[];
  added: number;
  removed: number;
  isNew?: boolean;
}

const QUOTED = /"(?:[^"\\]|\\.)*"/g;
const ESCAPED: Record<string, string> = { a: "\x07", b: "\b", f: "\f", n: "\n", r: "\r", t: "\t", v: "\v" };

/** Git writes an unusual name as a string of C, with the bytes of an accent in octal. */
function unquoted(name: string): string {
  const bytes = (octal: string) =>
    Uint8Array.from(octal.slice(1).split("\\"), (byte) => Number.parseInt(byte, 8));
  return name
    .slice(1, -1)
    .replace(/((?:\\[0-7]{3})+)|\\(.)/g, (_, octal: string | undefined, letter: string) =>
      octal ? new TextDecoder().decode(bytes(octal)) : (ESCAPED[letter] ?? letter),
    );
}

/** A tab follows a name that has a space. */
const pathOf = (name: string) =>
  name
    .replace(/\t$/, "")
    .replace(QUOTED, unquoted)
    .replace(/^[ab]\//, "");

export function parsePatch(patch: string): FilePatch[] {
  const files: FilePatch[] = [];
  const begin = (path: string) => {
    const file: FilePatch = { path, lines: [], added: 0, removed: 0 };
    files.push(file);
    return file;
  };
  // A hunk's counts say where it ends. Its lines may look like headers: `--- x` removes the comment `-- x`.
  let [oldLine, oldEnd, newLine, newEnd] = [0, 0, 0, 0];
  let isInGitHeader = false;
  for (const line of patch.split("\n")) {
    const file = files.at(-1);
    const hunk = /^@@ -(\d+)(?:,(\d+))? \+(\d+)(?:,(\d+))? @@/.exec(line);
    const text = line.slice(1).replace(/\r$/, "");
    if (hunk) {
      [oldLine, newLine] = [Number(hunk[1]), Number(hunk[3])];
      [oldEnd, newEnd] = [oldLine + Number(hunk[2] ?? 1), newLine + Number(hunk[4] ?? 1)];
      const { lines } = file ?? begin("");
      if (lines.some(({ number }) => number)) lines.push({ kind: "note", text: "⋯" });
      isInGitHeader = false;
    } else if (file && line[0] === "+" && newLine < newEnd) {
      file.added++;
      file.lines.push({ kind: "added", text, number: newLine++ });
    } else if (file && line[0] === "-" && oldLine < oldEnd) {
      file.removed++;
      file.lines.push({ kind: "removed", text, number: oldLine++ });
    } else if (file && line[0] === " " && newLine < newEnd) {
      oldLine++;
      file.lines.push({ kind: "same", text, number: newLine++ });
    } else if (line.startsWith("diff --git ")) {
      begin(pathOf(/ ("?b\/.*)$/.exec(line)?.[1] ?? ""));
      isInGitHeader = true;
      // The hunk before may have been cut short.
      [oldEnd, newEnd] = [0, 0];
    } else if (/^(---|\+\+\+) /.test(line)) {
      const named = line[0] === "-" && !isInGitHeader ? begin("") : (file ?? begin(""));
      if (line.slice(4) !== "/dev/null") named.path = pathOf(line.slice(4));
    } else if (file && line.startsWith("new file mode")) {
      file.isNew = true;
    } else if (line && !line.startsWith("index ")) {
      (file ?? begin("")).lines.push({
        kind: "note",
        text: line.replace(/^\\ /, "").replace(QUOTED, unquoted),
      });
    }
  }
  return files;
}
