import { Hammer } from "lucide";
import { useLair } from "../../client/context";
import { ActionButton } from "../../ui/Button";

/** The offer that follows a plan. */
export function AcceptPlan({ id }: { id: string }) {
  const { api } = useLair().client;
  const accept = () => api.post("/sessions/{id}/commands", { id, body: { text: "/build" } });
  return (
    <div class="row">
      <ActionButton icon={Hammer} class="primary" action={accept}>
        Accept the plan and start
      </ActionButton>
      <span class="muted">Or say what should change.</span>
    </div>
  );
}
