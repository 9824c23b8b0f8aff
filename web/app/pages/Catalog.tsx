// The page that lists agents or skills. Those that people wrote themselves come first, and stand out.

import type { ComponentChildren } from "preact";
import { useState } from "preact/hooks";
import type { Loading } from "../ui/hooks";
import { Badge, Loaded, matches, PageFrame, SearchBox } from "../ui/parts";
import { WorkspacePicker } from "./workspace";

type Entry = { name: string; description: string; source: string };

interface Props<T> {
  title: string;
  intro: string;
  searchLabel: string;
  from: Loading<T[]>;
  empty: ComponentChildren;
  /** Draws the footer of an entry's card. */
  children(entry: T): ComponentChildren;
}

const isBuiltIn = ({ source }: Entry) => source === "built-in";

export function Catalog<T extends Entry>({ title, intro, searchLabel, from, empty, children }: Props<T>) {
  const [query, setQuery] = useState("");
  const found = from.data
    ?.filter(({ name, description }) => matches(query, name, description))
    .sort((a, b) => Number(isBuiltIn(a)) - Number(isBuiltIn(b)));
  const actions = (
    <>
      <WorkspacePicker />
      <SearchBox label={searchLabel} value={query} onInput={setQuery} />
    </>
  );
  return (
    <PageFrame title={title} intro={intro} actions={actions}>
      <Loaded from={{ ...from, data: found }} empty={empty}>
        {(entries) => (
          <div class="cards">
            {entries.map((entry) => (
              <article key={entry.name} class="card" aria-label={entry.name}>
                <header>
                  <h2 class="clip grow">{entry.name}</h2>
                  {!isBuiltIn(entry) && (
                    <Badge tone="accent">{entry.source === "user" ? "Yours" : "Project"}</Badge>
                  )}
                </header>
                <p class="muted">{entry.description}</p>
                <footer>{children(entry)}</footer>
              </article>
            ))}
          </div>
        )}
      </Loaded>
    </PageFrame>
  );
}
