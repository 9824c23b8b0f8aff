// What a file was before a patch.

import type { FilePatch, Line } from "../../../web/app/ui/patch";

const GAP = "⋯";

/** `undefined` if `text` no longer holds what the patch put there, or the patch was cut short. */
export function before(text: string, file: FilePatch): string | undefined {
  if (file.lines.some((line) => line.kind === "note" && line.text.endsWith("not shown"))) return undefined;
  const lines = text.split(/\r?\n/);
  for (const hunk of hunks(file).reverse()) {
    const now = side(hunk, "added");
    const start = find(lines, now, (hunk.find((line) => line.kind !== "removed")?.number ?? 1) - 1);
    if (start === undefined) return undefined;
    lines.splice(start, now.length, ...side(hunk, "removed"));
  }
  return lines.join("\n");
}

/** The changed parts alone, as they were or as they became. */
export function excerpt(file: FilePatch, kind: "removed" | "added"): string {
  return hunks(file)
    .map((hunk) =>
      side(hunk, kind)
        .map((line) => `${line}\n`)
        .join(""),
    )
    .join(`${GAP}\n`);
}

function hunks(file: FilePatch): Line[][] {
  const hunks: Line[][] = [[]];
  for (const line of file.lines) {
    if (line.kind !== "note") hunks.at(-1)?.push(line);
    else if (line.text === GAP) hunks.push([]);
  }
  return hunks;
}

function side(hunk: Line[], kind: "removed" | "added"): string[] {
  return hunk.filter((line) => line.kind === kind || line.kind === "same").map((line) => line.text);
}

/** Later edits may have moved the lines, so the nearest place that has them counts. */
function find(lines: string[], wanted: string[], expected: number): number | undefined {
  const fits = (start: number) => start >= 0 && wanted.every((line, index) => lines[start + index] === line);
  for (let distance = 0; distance <= Math.max(lines.length, expected); distance++) {
    const start = [expected + distance, expected - distance].find(fits);
    if (start !== undefined) return start;
  }
  return undefined;
}
