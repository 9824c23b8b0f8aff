import { useLair } from "../../client/context";
import { Button } from "../../ui/Button";
import { dollars } from "../../ui/format";
import { useLoad } from "../../ui/hooks";
import { Badge, Loaded, PageFrame } from "../../ui/parts";
import { Link } from "../../ui/router";
import { day, handleOf, megabytes, nameOf, type Report, tierName, UsageInFull, whole } from "./shared";

export function AccountPage() {
  const { client, host } = useLair();
  const account = useLoad(() => client.api.get("/account"));
  const actions = host.signOut && <Button onClick={host.signOut}>Switch account</Button>;
  return (
    <PageFrame
      title="Account"
      intro="Who you are on this server, and how much you have used."
      actions={actions}
    >
      <Loaded from={account}>
        {(user) => (
          <>
            <div class="cards even">
              <Profile user={user} />
              <Allowance
                title="Messages today"
                used={user.quota.messages_today}
                limit={user.quota.max_messages_per_day}
              >
                {`The count starts again at ${clock(user.quota.messages_reset_at)}.`}
              </Allowance>
              <Allowance
                title="Active chats"
                used={user.quota.active_chats}
                limit={user.quota.max_active_chats}
              >
                Archiving or deleting a chat makes room for another.
              </Allowance>
              <Allowance
                title="Model cost today"
                used={user.quota.dollars_today}
                limit={user.quota.max_dollars_per_day}
                format={dollars}
              >
                {`It starts again at ${clock(user.quota.messages_reset_at)}.`}
              </Allowance>
              <OtherLimits {...user.quota} />
            </div>
            <h2>All your usage</h2>
            <UsageInFull usage={user.usage} />
          </>
        )}
      </Loaded>
    </PageFrame>
  );
}

const clock = (time: string) => new Date(time).toLocaleTimeString(undefined, { timeStyle: "short" });

function Profile({ user }: { user: Report }) {
  const canPay = useLair().client.me.has_billing && !user.is_operator;
  return (
    <section class="card" aria-label="Profile">
      <header>
        <h2 class="clip grow">{nameOf(user)}</h2>
        <Badge tone="accent">{user.is_operator ? "Operator" : tierName(user.tier)}</Badge>
      </header>
      <div>
        {user.name && <p class="clip">{handleOf(user)}</p>}
        <code class="plain muted">{user.owner}</code>
      </div>
      <footer class="muted">
        {user.tier_expires_at
          ? `${tierName(user.tier)} until ${day(user.tier_expires_at)}.`
          : `Here since ${day(user.created_at)}.`}
        {canPay && <Link to={["billing"]}>See the plans</Link>}
      </footer>
    </section>
  );
}

function OtherLimits({ max_disk_mb, models }: Report["quota"]) {
  return (
    <section class="card" aria-label="Other limits">
      <h3>Other limits</h3>
      <dl class="facts">
        <dt>Disk</dt>
        <dd>{typeof max_disk_mb === "number" ? megabytes(max_disk_mb) : "No limit"}</dd>
        <dt>Models</dt>
        <dd>{models.join(", ") || "All"}</dd>
      </dl>
    </section>
  );
}

interface AllowanceProps {
  title: string;
  used: number;
  limit?: number | null;
  format?(amount: number): string;
  /** How to get more. */
  children: string;
}

function Allowance(props: AllowanceProps) {
  const { title, used, limit, format = whole } = props;
  const isLimited = typeof limit === "number";
  return (
    <section class="card" aria-label={title}>
      <h3>{title}</h3>
      <p class="muted">
        <strong class="figure">{format(used)}</strong> {isLimited && `of ${format(limit)}`}
      </p>
      {isLimited && (
        <progress class={used < limit ? "accent" : "bad"} aria-label={title} value={used} max={limit} />
      )}
      <footer class="muted">{isLimited ? props.children : "You have no limit."}</footer>
    </section>
  );
}
