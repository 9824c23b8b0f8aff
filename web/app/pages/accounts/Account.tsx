import { useLair } from "../../client/context";
import { useLoad } from "../../ui/hooks";
import { Badge, Loaded, PageFrame } from "../../ui/parts";
import { Link } from "../../ui/router";
import { day, handleOf, nameOf, type Report, tierName, UsageInFull, whole } from "./shared";

export function AccountPage() {
  const { client } = useLair();
  const account = useLoad(() => client.api.get("/account"));
  return (
    <PageFrame title="Account" intro="Who you are on this server, and how much you have used.">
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
                Deleting a chat makes room for another.
              </Allowance>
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

function Allowance(props: { title: string; used: number; limit?: number | null; children: string }) {
  const { title, used, limit } = props;
  const isLimited = typeof limit === "number";
  return (
    <section class="card" aria-label={title}>
      <h3>{title}</h3>
      <p class="muted">
        <strong class="figure">{whole(used)}</strong> {isLimited && `of ${whole(limit)}`}
      </p>
      {isLimited && (
        <progress class={used < limit ? "accent" : "bad"} aria-label={title} value={used} max={limit} />
      )}
      <footer class="muted">{isLimited ? props.children : "You have no limit."}</footer>
    </section>
  );
}
