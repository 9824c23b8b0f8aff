// What a slash command has to show.

import { Fragment } from "preact";
import { Dialog } from "../ui/Dialog";
import { openDialog, toast } from "../ui/overlays";
import { Callout } from "../ui/parts";
import { ReviewedPatch } from "./review/ReviewedPatch";

interface Props {
  sessionId: string;
  title: string;
  text: string;
  patch: string;
  warnings: string[];
}

/** A short sentence needs no dialog to dismiss. */
export function showReport(report: Props): void {
  const { text, patch, warnings } = report;
  if (/^.{1,120}$/.test(text) && !patch && warnings.length === 0) toast(text);
  else openDialog(<Report {...report} />);
}

function Report({ sessionId, title, text, patch, warnings }: Props) {
  return (
    <Dialog title={title} isWide={patch !== ""}>
      <div class="stack">
        {warnings.length > 0 && <Callout tone="warn">{warnings.join("\n")}</Callout>}
        {text && <Text text={text} />}
        {patch && <ReviewedPatch sessionId={sessionId} patch={patch} />}
      </div>
    </Dialog>
  );
}

/** Lines that all read `name: value` make a table. */
function Text({ text }: { text: string }) {
  const rows = text.split("\n").map((line) => /^([\w -]{1,24}): (.+)$/.exec(line));
  if (!rows.every((row) => row !== null)) return <p class="plain">{text}</p>;
  return (
    <dl class="facts">
      {rows.map(([, name, value], index) => (
        <Fragment key={index}>
          <dt>{name}</dt>
          <dd class="plain">{value}</dd>
        </Fragment>
      ))}
    </dl>
  );
}
