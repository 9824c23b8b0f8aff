import { Download, ShieldCheck } from "lucide";
import { useLair } from "../../client/context";
import type { Schemas, Session } from "../../client/types";
import { Button } from "../../ui/Button";
import { download } from "../../ui/download";
import { titleOf } from "../../ui/format";
import { useAction } from "../../ui/hooks";
import { Badge, Empty } from "../../ui/parts";
import { Terminal } from "../../ui/Terminal";

const SEVERITIES = {
  critical: ["Critical", "bad"],
  high: ["High", "bad"],
  medium: ["Medium", "warn"],
  low: ["Low", "accent"],
  info: ["Info", undefined],
} as const;

export function Findings({ session, assessment }: { session: Session; assessment: Schemas["Assessment"] }) {
  const { summary, findings, runs } = assessment;
  const { api } = useLair().client;
  const { isBusy, run } = useAction();
  const save = async (format: "markdown" | "html") =>
    download(
      `Report ${titleOf(session)}`,
      format,
      await api.get("/sessions/{id}/report", { id: session.id, format }),
    );
  const offer = (format: "markdown" | "html", name: string) => (
    <Button
      icon={Download}
      aria-label={`Download ${name}`}
      disabled={isBusy || runs.length === 0}
      onClick={() => run(() => save(format))}
    >
      {name}
    </Button>
  );
  return (
    <section class="stack findings" aria-label="Report">
      <header class="row">
        <h2 class="grow">Report</h2>
        {offer("markdown", "Markdown")}
        {offer("html", "HTML")}
      </header>
      {summary && <p class="plain">{summary}</p>}
      {findings.map((finding) => (
        <Finding
          key={`${finding.title} ${finding.target}`}
          finding={finding}
          command={runs.find(({ number }) => number === finding.run)?.command}
        />
      ))}
      {findings.length === 0 && (
        <Empty icon={ShieldCheck} title="No findings are recorded">
          <p>The agent records each with the lines of output that show it.</p>
        </Empty>
      )}
    </section>
  );
}

function Finding({ finding, command }: { finding: Schemas["Finding"]; command?: string | null }) {
  const { title, severity, target, evidence, remedy } = finding;
  const [name, tone] = SEVERITIES[severity];
  return (
    <article class="card" aria-label={title}>
      <header>
        <Badge tone={tone}>{name}</Badge>
        <h3 class="grow">{title}</h3>
      </header>
      <code class="muted plain">{target}</code>
      <Terminal command={command ?? undefined} text={evidence} />
      <p class="plain">{remedy}</p>
    </article>
  );
}
