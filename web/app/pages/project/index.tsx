import { FolderSearch } from "lucide";
import { useLair } from "../../client/context";
import { isProject } from "../../ui/format";
import { useLoad } from "../../ui/hooks";
import { Badge, Callout, Loaded, PageFrame } from "../../ui/parts";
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
  const found = (text?: string | null) =>
    text ? <code>{text}</code> : <span class="muted">None found</span>;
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
              <dl class="facts">
                <dt>Status</dt>
                <dd>
                  {isProject(project) ? (
                    <Badge tone="good">Project detected</Badge>
                  ) : (
                    <Badge>No project detected</Badge>
                  )}
                </dd>
                <dt>Languages</dt>
                <dd>{found(project.languages.join(", "))}</dd>
                <dt>Test command</dt>
                <dd>{found(project.test_command)}</dd>
                <dt>Verify command</dt>
                <dd>{found(project.verify)}</dd>
                <dt>Instructions</dt>
                <dd>{found(project.instructions.join(", "))}</dd>
                <dt>Specification</dt>
                <dd>{found(project.product_spec)}</dd>
              </dl>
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
