import { Check } from "lucide";
import { useEffect } from "preact/hooks";
import { useLair } from "../../client/context";
import type { Schemas } from "../../client/types";
import { ActionButton, Button, LinkButton } from "../../ui/Button";
import { FormDialog } from "../../ui/Dialog";
import { AS_TYPED, type Fields } from "../../ui/forms";
import { useAction, useLoad, usePolling } from "../../ui/hooks";
import { Icon } from "../../ui/Icon";
import { openDialog, toast } from "../../ui/overlays";
import { Badge, Callout, Field, Loaded, PageFrame } from "../../ui/parts";
import {
  day,
  megabytes,
  money,
  type Report,
  type Transaction,
  Transactions,
  tierName,
  whole,
} from "./shared";

const POLL_MS = 3_000;

export function BillingPage() {
  const { api } = useLair().client;
  // The payments are loaded before the account, so that a payment which shows as paid also shows in the tier.
  const page = useLoad(async () => ({ ...(await api.get("/billing")), user: await api.get("/account") }));
  const open = page.data?.transactions.filter(({ state }) => state === "pending") ?? [];
  const hasUnpaid = page.data?.transactions.some(({ state }) => state !== "paid" && state !== "mismatched");
  useEffect(() => {
    // IntaSend's own call may have been lost. If it does not answer now, "Check again" will say so.
    if (hasUnpaid) api.post("/billing/check", { body: {} }).then(page.reload, () => {});
  }, [hasUnpaid]);
  usePolling(open.length > 0, POLL_MS, page.reload);
  return (
    <PageFrame
      title="Billing"
      intro="You pay on IntaSend’s page, once for each period. Nothing renews by itself."
    >
      <Loaded from={page}>
        {({ plans, transactions, user }) => (
          <>
            {open.map((order) => (
              <OpenOrder key={order.invoice_id ?? order.order_id} order={order} onChange={page.reload} />
            ))}
            <div class="cards even">
              {plans.map((plan) => (
                <PlanCard key={plan.tier} plan={plan} user={user} />
              ))}
            </div>
            <h2>Transactions</h2>
            <Transactions list={transactions} />
            {hasUnpaid && (
              <p class="muted">
                Have you paid, and it does not show?{" "}
                <LinkButton onClick={() => openDialog(<FindPayment onChange={page.reload} />)}>
                  Look it up by its receipt
                </LinkButton>
              </p>
            )}
          </>
        )}
      </Loaded>
    </PageFrame>
  );
}

function OpenOrder({ order, onChange }: { order: Transaction; onChange(): void }) {
  const { api } = useLair().client;
  const { isBusy, run } = useAction();
  const { order_id: id, tier, amount, currency } = order;
  async function check() {
    const { transactions } = await api.post("/billing/check", { body: {} });
    if (transactions.some(({ order_id, state }) => order_id === id && state === "pending"))
      toast("IntaSend has no payment for this order yet.");
  }
  const act = (label: string, action: () => Promise<unknown>) => (
    <Button disabled={isBusy} onClick={() => run(() => action().finally(onChange))}>
      {label}
    </Button>
  );
  return (
    <Callout tone="info">
      <div class="row">
        <p class="order">
          IntaSend has not confirmed your order of {tierName(tier)} for {money(amount, currency)}. A payment
          counts even after you cancel.
        </p>
        {act("Check again", check)}
        {act("Cancel the order", () => api.delete("/billing/orders/{id}", { id }))}
      </div>
    </Callout>
  );
}

function FindPayment({ onChange }: { onChange(): void }) {
  const { api } = useLair().client;
  async function find(field: Fields) {
    const invoice_id = field("invoice").trim();
    const { transactions } = await api.post("/billing/check", { body: { invoice_id } });
    if (!transactions.some((known) => known.invoice_id === invoice_id))
      throw new Error("That invoice is for none of your orders.");
    onChange();
  }
  return (
    <FormDialog title="Look up a payment" action="Look it up" onSubmit={find}>
      <Field label="Invoice" hint="Its id is on IntaSend’s receipt.">
        <input name="invoice" {...AS_TYPED} required />
      </Field>
    </FormDialog>
  );
}

function PlanCard({ plan, user }: { plan: Schemas["BillingPlan"]; user: Report }) {
  const { api } = useLair().client;
  const { tier, price, days } = plan;
  const isCurrent = tier === user.tier;
  const end = isCurrent && user.tier_expires_at;
  const pay = async () => location.assign((await api.post("/billing/checkout", { body: { tier } })).url);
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
        {typeof plan.disk_mb === "number" && (
          <li class="row">
            <Icon of={Check} class="good" /> {megabytes(plan.disk_mb)} of disk
          </li>
        )}
      </ul>
      {plan.is_offered && (
        <footer>
          <ActionButton class="primary grow" action={pay}>
            {isCurrent ? `Add ${days} days` : `Get ${tierName(tier)}`}
          </ActionButton>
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
