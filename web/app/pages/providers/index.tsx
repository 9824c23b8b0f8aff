import { Cpu, KeyRound, Pencil, Plus, ScrollText } from "lucide";
import { useState } from "preact/hooks";
import { openNewAgent } from "../../chat/NewAgent";
import { useLair } from "../../client/context";
import type { Schemas } from "../../client/types";
import { openSessions } from "../../shell/tabs";
import { Button } from "../../ui/Button";
import { providerOf } from "../../ui/format";
import { useLoad } from "../../ui/hooks";
import { IconButton } from "../../ui/Icon";
import { openDialog } from "../../ui/overlays";
import { Badge, Choice, Empty, Loaded, PageFrame } from "../../ui/parts";
import type { Page } from "../page";
import { DefaultModel } from "./DefaultModel";
import { KeyLog, RemoveKey, SetKey } from "./keys";
import "./providers.css";

export const providers: Page = { path: "providers", title: "Providers", icon: Cpu, View: Providers };

type Provider = Schemas["Provider"];

const FILTERS = { configured: "Configured", all: "All", unconfigured: "Not configured" };

const NONE = (
  <Empty icon={Cpu} title="No provider here">
    <p>Choose “All” to see the others.</p>
  </Empty>
);

function Providers({ route }: { route: string[] }) {
  const { client } = useLair();
  const loading = useLoad(() => client.api.get("/providers"));
  const [filter, setFilter] = useState<keyof typeof FILTERS>(route[0] === "all" ? "all" : "configured");
  const passes = ({ is_configured }: Provider) =>
    filter === "all" || is_configured === (filter === "configured");
  const isDefault = ({ name }: Provider) => Number(name === providerOf(client.me.default_model));
  const found = loading.data?.filter(passes).sort((a, b) => isDefault(b) - isDefault(a));
  async function changed() {
    loading.reload();
    await client.refresh();
  }
  const actions = (
    <>
      {client.isOperator && (
        <Button icon={ScrollText} class="quiet" onClick={() => openDialog(<KeyLog />)}>
          Key log
        </Button>
      )}
      <Choice label="Show" options={FILTERS} value={filter} onChange={setFilter} />
    </>
  );
  return (
    <PageFrame title="Providers" intro="Where models come from. Keys stay on the server." actions={actions}>
      <Loaded from={{ ...loading, data: found }} empty={NONE}>
        {(providers) => (
          <div class="cards">
            {providers.map((provider) => (
              <ProviderCard key={provider.name} provider={provider} onChange={changed} />
            ))}
          </div>
        )}
      </Loaded>
    </PageFrame>
  );
}

const lacksKey = ({ needs_key, is_configured, key_source }: Provider) =>
  needs_key && !is_configured && !key_source;

function describeKey(provider: Provider): string {
  const [variable] = provider.key_variables;
  if (lacksKey(provider)) return variable ? `None stored, nor in ${variable}` : "None stored";
  // Only the operator is told where a key comes from.
  return provider.key_source ?? (provider.needs_key ? "Set" : "None needed");
}

function ProviderCard({ provider, onChange }: { provider: Provider; onChange(): Promise<void> }) {
  const { client } = useLair();
  const { name, is_configured, default_model } = provider;
  const usual = client.me.default_model;
  const isDefault = name === providerOf(usual);
  const connected = openSessions(client).filter(({ model }) => providerOf(model ?? usual) === name).length;
  const model = isDefault ? usual : default_model;
  const chooseModel = () =>
    openDialog(<DefaultModel name={name} current={model} isDefault={isDefault} onChange={onChange} />);
  const preset = {
    name: connected ? `${name} ${connected + 1}` : name,
    model: isDefault && usual ? usual : name,
  };
  return (
    <article class="card provider" aria-label={name}>
      <header>
        <span class={is_configured ? "monogram lit" : "monogram"} aria-hidden="true">
          {name[0]}
        </span>
        <div class="grow">
          <h2 class="clip">{name}</h2>
          <small class="muted">
            {isDefault && "Default · "}
            <span class={connected ? "connected" : ""}>{connected} connected</span>
          </small>
        </div>
        {is_configured ? <Badge tone="good">Configured</Badge> : <Badge>Not configured</Badge>}
      </header>
      {name === "relay" ? (
        <p class="muted">Any web chat is the model, with no key: you carry the messages there and back.</p>
      ) : (
        <dl class="facts">
          <dt>Default model</dt>
          <dd class="default-model">
            {model?.replace(`${name}/`, "") ?? "Yours to name"}
            {client.isOperator && is_configured && (
              <IconButton icon={Pencil} label="Change the default model" onClick={chooseModel} />
            )}
          </dd>
          <dt>Key</dt>
          <dd>{describeKey(provider)}</dd>
        </dl>
      )}
      {provider.problem && !lacksKey(provider) && <p class="muted problem">{provider.problem}</p>}
      <footer>
        {is_configured && (
          <Button icon={Plus} onClick={() => openNewAgent(preset)}>
            New agent
          </Button>
        )}
        {client.isOperator && name !== "relay" && (
          <Button
            icon={KeyRound}
            class={is_configured ? "quiet" : ""}
            onClick={() => openDialog(<SetKey name={name} onChange={onChange} />)}
          >
            Set key
          </Button>
        )}
        {client.isOperator && provider.has_stored_key && (
          <Button class="quiet" onClick={() => openDialog(<RemoveKey name={name} onChange={onChange} />)}>
            Remove key
          </Button>
        )}
      </footer>
    </article>
  );
}
