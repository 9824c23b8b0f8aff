import { Gauge } from "lucide";
import { Icon } from "../../ui/Icon";
import { Choice } from "../../ui/parts";
import "./mode.css";

export const PLANNING_PLACEHOLDER = "Ask for a plan. No file will change";

export function ModeSwitch({
  isPlanning,
  onChange,
}: {
  isPlanning: boolean;
  onChange(plans: boolean): void;
}) {
  return (
    <div
      class={isPlanning ? "mode-switch planning" : "mode-switch"}
      title="While it plans, the agent changes no file. Shift+Tab in the message box switches."
    >
      <Choice
        label="Plan or work"
        options={{ plan: "Plan", work: "Work" }}
        value={isPlanning ? "plan" : "work"}
        onChange={(value) => onChange(value === "plan")}
      />
    </div>
  );
}

export function Effort({ level }: { level: string }) {
  return (
    <span class="picker effort" title="How long the model thinks. /effort changes it.">
      <Icon of={Gauge} /> {level} effort
    </span>
  );
}
