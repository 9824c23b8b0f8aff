// What the user's pages and the operator's have in common.

import type { ComponentChildren } from "preact";
import type { Schemas } from "../../client/types";
import { capitalised, dollars } from "../../ui/format";
import { Badge } from "../../ui/parts";

export type Report = Schemas["AccountReport"];
export type Transaction = Schemas["Transaction"];

export const whole = (number: number) => number.toLocaleString();

export const day = (time: string) => new Date(time).toLocaleDateString(undefined, { dateStyle: "medium" });

export const money = (amount: string, currency: string) =>
  Number(amount).toLocaleString(undefined, {
    style: "currency",
    currency,
    trailingZeroDisplay: "stripIfInteger",
  });

export const megabytes = (amount: number) =>
  amount < 1_000 ? `${amount} MB` : `${whole(Math.round(amount / 100) / 10)} GB`;

export const tierName = capitalised;

export const handleOf = (user: Report) => (user.github_login ? `@${user.github_login}` : user.email);

export const nameOf = (user: Report) => user.name || handleOf(user) || user.owner;

/** A table that scrolls by itself on a narrow screen. A heading that starts with `#` is over numbers. */
export function Table(props: { label: string; headings: string[]; children: ComponentChildren }) {
  return (
    <div class="ledger">
      <table aria-label={props.label}>
        <thead>
          <tr>
            {props.headings.map((heading) => (
              <th key={heading} scope="col" class={heading.startsWith("#") ? "number" : undefined}>
                {heading.replace("#", "")}
              </th>
            ))}
          </tr>
        </thead>
        <tbody>{props.children}</tbody>
      </table>
    </div>
  );
}

export function Figures({ figures }: { figures: [string, string][] }) {
  return (
    <dl class="figures">
      {figures.map(([name, value]) => (
        <div key={name}>
          <dt>{name}</dt>
          <dd>{value}</dd>
        </div>
      ))}
    </dl>
  );
}

export function UsageInFull({ usage }: { usage: Report["usage"] }) {
  const figures: [string, string][] = [
    ["Model requests", whole(usage.requests)],
    ["Tokens in", whole(usage.input_tokens)],
    ["Tokens out", whole(usage.output_tokens)],
  ];
  if (usage.cost_usd > 0) figures.push(["Model cost", dollars(usage.cost_usd)]);
  return (
    <div class="stack">
      <Figures figures={figures} />
      {usage.tools.length > 0 && (
        <Table label="Tool use" headings={["Tool", "#Calls", "#Failed or denied"]}>
          {usage.tools.map(({ name, calls, errors }) => (
            <tr key={name}>
              <td>
                <code>{name}</code>
              </td>
              <td class="number">{whole(calls)}</td>
              <td class="number">{whole(errors)}</td>
            </tr>
          ))}
        </Table>
      )}
    </div>
  );
}

const STATES = {
  paid: ["Paid", "good"],
  pending: ["Waiting", "warn"],
  failed: ["Failed", "bad"],
  mismatched: ["Wrong amount", "bad"],
  abandoned: ["Not paid", undefined],
  cancelled: ["Cancelled", undefined],
} as const;

/** With `payer`, a column says whose each one is. */
export function Transactions({ list, payer }: { list: Transaction[]; payer?(owner: string): string }) {
  if (list.length === 0) return <p class="muted">There are no payments yet.</p>;
  return (
    <Table
      label="Transactions"
      headings={["Date", ...(payer ? ["User"] : []), "Tier", "#Amount", "State", "Invoice"]}
    >
      {list.map(({ order_id, invoice_id, owner, tier, amount, currency, state, reason, updated_at }) => (
        <tr key={invoice_id ?? order_id}>
          <td>{day(updated_at)}</td>
          {payer && <td class="who clip">{payer(owner)}</td>}
          <td>{tierName(tier)}</td>
          <td class="number">{money(amount, currency)}</td>
          <td>
            <Badge tone={STATES[state][1]}>{STATES[state][0]}</Badge> <span class="muted">{reason}</span>
          </td>
          <td>
            <code>{invoice_id}</code>
          </td>
        </tr>
      ))}
    </Table>
  );
}
