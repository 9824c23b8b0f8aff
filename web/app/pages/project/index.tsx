import { FolderSearch } from "lucide";
import { useLair } from "../../client/context";
import type { Schemas } from "../../client/types";
import { isProject } from "../../ui/format";
import { useLoad } from "../../ui/hooks";
import { Badge, Callout, Facts, Loaded, PageFrame } from "../../ui/parts";
import type { Page } from "../page";
import { useWorkspace, WorkspacePicker } from "../workspace";

export const project: Page = {
  path: "project",
  title: "Project",
  icon: FolderSearch,
  View: Project,
  isShown: (client) => !client.me.is_confined,
};

function Project() {
  const { api } = useLair().client;
  const workspace = useWorkspace();
  const loading = useLoad(() => api.get("/project", { workspace }), [workspace]);
  return (
    <PageFrame
      title="Project"
      intro="What lair finds in the folder, without running any of it."
      actions={<WorkspacePicker />}
    >
      <Loaded from={loading}>
        {(project) => (
          <>
            <div class="card">
              <Facts of={Object.entries(facts(project))} />
            </div>
            {project.warnings.map((warning) => (
              <Callout key={warning} tone="warn">
                {warning}
              </Callout>
            ))}
          </>
        )}
      </Loaded>
    </PageFrame>
  );
}

const found = (text?: string | null) => (text ? <code>{text}</code> : <span class="muted">None found</span>);

const facts = (project: Schemas["Project"]) => ({
  Status: isProject(project) ? (
    <Badge tone="good">Project detected</Badge>
  ) : (
    <Badge>No project detected</Badge>
  ),
  Languages: found(project.languages.join(", ")),
  "Test command": found(project.test_command),
  "Verify command": found(project.verify),
  Instructions: found(project.instructions.join(", ")),
  Specification: found(project.product_spec),
});
