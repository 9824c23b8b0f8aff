// The operator's view of every account.

import { Users } from "lucide";
import { useState } from "preact/hooks";
import { useLair } from "../../client/context";
import { LinkButton } from "../../ui/Button";
import { Dialog, FormDialog } from "../../ui/Dialog";
import { ago, count, dollars } from "../../ui/format";
import type { Fields } from "../../ui/forms";
import { useLoad } from "../../ui/hooks";
import { openDialog } from "../../ui/overlays";
import { Badge, Empty, Field, Loaded, matches, PageFrame, SearchBox } from "../../ui/parts";
import {
  day,
  Figures,
  handleOf,
  nameOf,
  type Report,
  Table,
  Transactions,
  tierName,
  UsageInFull,
  whole,
} from "./shared";

/** More users than this are found by searching. */
const MAX_LISTED = 200;
const HEADINGS = ["User", "Tier", "#Chats", "#Messages today", "#Tokens", "#Tool calls", "#Last seen"];

const tokensOf = ({ usage }: Report) => usage.input_tokens + usage.output_tokens;
const callsOf = ({ usage }: Report) => usage.tools.reduce((sum, { calls }) => sum + calls, 0);

export function UsersPage() {
  const { client } = useLair();
  const [query, setQuery] = useState("");
  const page = useLoad(() => client.api.get("/users"));
  const search = <SearchBox label="Find a user" value={query} onInput={setQuery} />;
  return (
    <PageFrame
      title="Users"
      intro="Everyone who has signed in, with the heaviest use first."
      actions={search}
    >
      <Loaded from={page}>
        {({ users, tiers }) => {
          if (users.length === 0) return <Empty icon={Users} title="Nobody has signed in yet" />;
          const found = users.filter((user) =>
            matches(query, nameOf(user), handleOf(user) ?? "", user.owner),
          );
          found.sort((a, b) => tokensOf(b) - tokensOf(a));
          return (
            <>
              <Totals users={users} />
              <Table label="Users" headings={HEADINGS}>
                {found.slice(0, MAX_LISTED).map((user) => (
                  <UserRow key={user.owner} user={user} tiers={tiers} onChange={page.reload} />
                ))}
              </Table>
              {found.length === 0 && <p class="muted">Nobody matches.</p>}
              {found.length > MAX_LISTED && (
                <p class="muted">Search to find {found.length - MAX_LISTED} more.</p>
              )}
              {client.me.has_billing && <AllTransactions users={users} />}
            </>
          );
        }}
      </Loaded>
    </PageFrame>
  );
}

function Totals({ users }: { users: Report[] }) {
  const sum = (of: (user: Report) => number) => users.reduce((sum, user) => sum + of(user), 0);
  const cost = sum(({ usage }) => usage.cost_usd);
  const figures: [string, string][] = [
    ["Users", whole(users.length)],
    ["Messages today", whole(sum(({ quota }) => quota.messages_today))],
    ["Tokens", count(sum(tokensOf))],
    ["Tool calls", whole(sum(callsOf))],
  ];
  if (cost > 0) figures.push(["Model cost", dollars(cost)]);
  return <Figures figures={figures} />;
}

interface RowProps {
  user: Report;
  tiers: string[];
  onChange(): void;
}

function UserRow(props: RowProps) {
  const { user } = props;
  const showUsage = () =>
    openDialog(
      <Dialog title={nameOf(user)}>
        <UsageInFull usage={user.usage} />
      </Dialog>,
    );
  return (
    <tr>
      <td class="who">
        <LinkButton class="clip" onClick={showUsage}>
          {nameOf(user)}
        </LinkButton>
        <small class="muted clip">{(user.name && handleOf(user)) || user.owner}</small>
      </td>
      <td>
        {user.is_operator ? (
          <Badge tone="accent">Operator</Badge>
        ) : (
          <LinkButton title="Change" onClick={() => openDialog(<TierDialog {...props} />)}>
            {tierName(user.tier)}
          </LinkButton>
        )}
        {user.tier_expires_at && <small class="muted">until {day(user.tier_expires_at)}</small>}
      </td>
      <td class="number">{whole(user.quota.active_chats)}</td>
      <td class="number">{whole(user.quota.messages_today)}</td>
      <td class="number">{whole(tokensOf(user))}</td>
      <td class="number">{whole(callsOf(user))}</td>
      <td class="number">{ago(user.last_seen_at)}</td>
    </tr>
  );
}

const daysUntil = (time: string) => Math.max(1, Math.ceil((Date.parse(time) - Date.now()) / 86_400_000));

function TierDialog({ user, tiers, onChange }: RowProps) {
  const { api } = useLair().client;
  const end = user.tier_expires_at;
  const save = async (field: Fields) => {
    const body = { tier: field("tier"), days: field("days") ? Number(field("days")) : undefined };
    await api.put("/users/{user}/tier", { user: user.owner, body });
    onChange();
  };
  return (
    <FormDialog title={`The tier of ${nameOf(user)}`} action="Set the tier" onSubmit={save}>
      <Field label="Tier" hint="It replaces what they have, paid time included.">
        <select name="tier">
          {tiers.map((tier) => (
            <option key={tier} value={tier} selected={tier === user.tier}>
              {tierName(tier)}
            </option>
          ))}
        </select>
      </Field>
      <Field
        label="Days"
        hint={`Counted from now. ${end ? `Theirs ends on ${day(end)}. ` : ""}Leave it empty for no end.`}
      >
        <input name="days" type="number" min={1} max={36_500} defaultValue={end ? daysUntil(end) : ""} />
      </Field>
    </FormDialog>
  );
}

function AllTransactions({ users }: { users: Report[] }) {
  const { api } = useLair().client;
  const transactions = useLoad(() => api.get("/billing/transactions"));
  const names = new Map(users.map((user) => [user.owner, nameOf(user)]));
  return (
    <>
      <h2>Transactions</h2>
      <Loaded from={transactions}>
        {(list) => <Transactions list={list} payer={(owner) => names.get(owner) ?? owner} />}
      </Loaded>
    </>
  );
}
