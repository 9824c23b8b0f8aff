import { Pencil, Plus, SlidersHorizontal, Trash2 } from "lucide";
import { useState } from "preact/hooks";
import { useLair } from "../../client/context";
import { Button } from "../../ui/Button";
import { asText } from "../../ui/format";
import { useLoad } from "../../ui/hooks";
import { IconButton } from "../../ui/Icon";
import { openDialog } from "../../ui/overlays";
import { Badge, Empty, Loaded, matches, PageFrame, SearchBox } from "../../ui/parts";
import type { Page } from "../page";
import { useWorkspace, WorkspacePicker } from "../workspace";
import { EditSetting, RemoveSetting, type Setting } from "./dialogs";
import "./settings.css";

export const settings: Page = {
  path: "settings",
  title: "Settings",
  icon: SlidersHorizontal,
  View: Settings,
  isShown: (client) => client.isOperator,
};

const isBuiltIn = ({ origin }: Setting) => origin === "built in";
const isInFile = ({ origin }: Setting) => /:\d+$/.test(origin);

function Settings() {
  const { client } = useLair();
  const workspace = useWorkspace();
  const loading = useLoad(() => client.api.get("/settings", { workspace }), [workspace]);
  const [query, setQuery] = useState("");
  const found = loading.data
    ?.filter(({ key, value }) => matches(query, key, asText(value)))
    .sort((one, other) => Number(isBuiltIn(one)) - Number(isBuiltIn(other)));
  // The default model is a setting too.
  const onChange = () => client.refresh().finally(loading.reload);
  const actions = (
    <>
      <WorkspacePicker />
      <SearchBox label="Find a setting" value={query} onInput={setQuery} />
      <Button icon={Plus} class="primary" onClick={() => openDialog(<EditSetting onChange={onChange} />)}>
        Add a setting
      </Button>
    </>
  );
  return (
    <PageFrame title="Settings" intro="What is in force, and where each value comes from." actions={actions}>
      <Loaded
        from={{ ...loading, data: found }}
        empty={<Empty icon={SlidersHorizontal} title="No setting matches" />}
      >
        {(settings) => (
          <div class="card">
            <table class="settings">
              <thead>
                <tr>
                  <th>Setting</th>
                  <th>Value</th>
                  <th colSpan={2}>From</th>
                </tr>
              </thead>
              <tbody>
                {settings.map((setting) => (
                  <Row key={`${setting.key} ${setting.origin}`} setting={setting} onChange={onChange} />
                ))}
              </tbody>
            </table>
          </div>
        )}
      </Loaded>
    </PageFrame>
  );
}

function Row(props: { setting: Setting; onChange(): Promise<void> }) {
  const { setting } = props;
  const { key, value, origin, is_projects } = setting;
  const isOwn = isInFile(setting) && !is_projects;
  return (
    <tr>
      <th scope="row">{key}</th>
      <td>
        <code>{asText(value)}</code>
      </td>
      <td class="muted" title={origin}>
        {isInFile(setting) ? origin.split("/").at(-1) : origin} {is_projects && <Badge>project</Badge>}
      </td>
      <td>
        {/* A project's file, a variable or a flag would win over a change made here. */}
        {(isOwn || isBuiltIn(setting)) && (
          <IconButton
            icon={Pencil}
            label={`Change ${key}`}
            onClick={() => openDialog(<EditSetting {...props} />)}
          />
        )}
        {isOwn && (
          <IconButton
            icon={Trash2}
            label={`Remove ${key}`}
            onClick={() => openDialog(<RemoveSetting {...props} />)}
          />
        )}
      </td>
    </tr>
  );
}
