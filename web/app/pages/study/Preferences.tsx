import { useLair } from "../../client/context";
import type { Schemas } from "../../client/types";
import { FormDialog } from "../../ui/Dialog";
import { type Fields, Suggestions } from "../../ui/forms";
import { Field } from "../../ui/parts";
import { changing, deviceZone } from "./records";
import { useOtherZone } from "./zone";

/** Suggestions: any language can be typed. */
const LANGUAGES = "Arabic Chinese English French German Hindi Japanese Portuguese Spanish Swahili".split(" ");

export function PreferencesDialog({ language, time_zone }: Schemas["StudyPreferences"]) {
  const { api } = useLair().client;
  const inForce = useOtherZone() ?? deviceZone();
  const save = (field: Fields) =>
    changing(
      api.put("/study/preferences", { body: { language: field("language"), time_zone: field("zone") } }),
    );
  return (
    <FormDialog title="Study preferences" action="Save" onSubmit={save}>
      <Field label="Reply language" hint="Leave it empty for replies in the language that you write in.">
        <input name="language" list="study-languages" defaultValue={language ?? ""} autocomplete="off" />
      </Field>
      <Field
        label="Time zone"
        hint="Your dates are in it on every device. If it is empty, your first device decides."
      >
        <input
          name="zone"
          list="study-zones"
          defaultValue={time_zone ?? ""}
          placeholder={time_zone ? undefined : inForce}
          autocomplete="off"
        />
      </Field>
      <Suggestions id="study-languages" values={LANGUAGES} />
      <Suggestions id="study-zones" values={Intl.supportedValuesOf("timeZone")} />
    </FormDialog>
  );
}
