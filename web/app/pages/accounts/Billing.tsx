import { Check } from "lucide";
import { useEffect } from "preact/hooks";
import { useLair } from "../../client/context";
import type { Schemas } from "../../client/types";
import { useAction, useLoad } from "../../ui/hooks";
import { Icon } from "../../ui/Icon";
import { Badge, Callout, Loaded, PageFrame } from "../../ui/parts";
import { day, money, type Report, Transactions, tierName, whole } from "./shared";

const POLL_MS = 3_000;

export function BillingPage() {
  const { api } = useLair().client;
  // The payments are loaded before the account, so that a payment which shows as paid also shows in the tier.
  const page = useLoad(async () => ({ ...(await api.get("/billing")), user: await api.get("/account") }));
  const isWaiting = page.data?.transactions[0]?.state === "pending";
  useEffect(() => {
    if (!isWaiting) return;
    const timer = setInterval(() => document.hidden || page.reload(), POLL_MS);
    return () => clearInterval(timer);
  }, [isWaiting, page.reload]);
  return (
    <PageFrame
      title="Billing"
      intro="You pay on IntaSend’s page, once for each period. Nothing renews by itself."
    >
      <Loaded from={page}>
        {({ plans, transactions, user }) => (
          <>
            {isWaiting && (
              <Callout tone="info">
                IntaSend has not confirmed your last order. If you have paid, this page will show it in a
                moment.
              </Callout>
            )}
            <div class="cards even">
              {plans.map((plan) => (
                <PlanCard key={plan.tier} plan={plan} user={user} />
              ))}
            </div>
            <h2>Transactions</h2>
            <Transactions list={transactions} />
          </>
        )}
      </Loaded>
    </PageFrame>
  );
}

function PlanCard({ plan, user }: { plan: Schemas["BillingPlan"]; user: Report }) {
  const { api } = useLair().client;
  const { isBusy, run } = useAction();
  const { tier, price, days } = plan;
  const isCurrent = tier === user.tier;
  const end = isCurrent && user.tier_expires_at;
  const pay = () =>
    run(async () => location.assign((await api.post("/billing/checkout", { body: { tier } })).url));
  return (
    <section class={isCurrent ? "card plan current" : "card plan"} aria-label={tierName(tier)}>
      <header>
        <h2 class="clip grow">{tierName(tier)}</h2>
        {isCurrent && <Badge tone="accent">{end ? `Yours until ${day(end)}` : "Yours"}</Badge>}
      </header>
      <p class="muted">
        <strong class="figure">{money(price ?? "0", plan.currency)}</strong> {price && `for ${days} days`}
      </p>
      <ul>
        <Feature limit={plan.messages_per_day} noun="message" period=" a day" />
        <Feature limit={plan.active_chats} noun="active chat" />
      </ul>
      {plan.is_offered && (
        <footer>
          <button type="button" class="button primary grow" disabled={isBusy} onClick={pay}>
            {isCurrent ? `Add ${days} days` : `Get ${tierName(tier)}`}
          </button>
        </footer>
      )}
    </section>
  );
}

function Feature({ limit, noun, period = "" }: { limit?: number | null; noun: string; period?: string }) {
  const things = limit === 1 ? noun : `${noun}s`;
  return (
    <li class="row">
      <Icon of={Check} class="good" />{" "}
      {typeof limit === "number" ? `${whole(limit)} ${things}${period}` : `Unlimited ${things}`}
    </li>
  );
}
