// The pages of a server that has accounts.

import { CircleUser, CreditCard, Users } from "lucide";
import type { Client } from "../../client/client";
import type { Page } from "../page";
import { AccountPage } from "./Account";
import { BillingPage } from "./Billing";
import { UsersPage } from "./Users";
import "./accounts.css";

const hasAccount = ({ me }: Client) => me.owner.startsWith("user:");

export const account: Page = {
  path: "account",
  title: "Account",
  icon: CircleUser,
  View: AccountPage,
  isShown: hasAccount,
};

export const billing: Page = {
  path: "billing",
  title: "Billing",
  icon: CreditCard,
  View: BillingPage,
  isShown: (client) => client.me.has_billing && client.me.role === "account",
};

export const users: Page = {
  path: "users",
  title: "Users",
  icon: Users,
  View: UsersPage,
  isShown: (client) => client.me.has_accounts && client.isOperator,
};
