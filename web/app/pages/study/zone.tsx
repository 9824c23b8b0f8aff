// The zone that a student's dates are in. It is their first device's, until they choose another.

import { useLair } from "../../client/context";
import { LinkButton } from "../../ui/Button";
import { useAction } from "../../ui/hooks";
import { Callout } from "../../ui/parts";
import { changing, deviceZone, useRecords } from "./records";

/** The zone in force, if it is not this device's. */
export function useOtherZone(): string | undefined {
  const zone = useRecords((api) => api.get("/study/device")).data?.time_zone;
  return zone && browsersName(zone) !== deviceZone() ? zone : undefined;
}

/** A browser may know a zone by an older name, such as Asia/Calcutta, or not at all. */
function browsersName(timeZone: string): string {
  try {
    return Intl.DateTimeFormat(undefined, { timeZone }).resolvedOptions().timeZone;
  } catch {
    return timeZone;
  }
}

export function ZoneNotice() {
  const { api } = useLair().client;
  const { isBusy, run } = useAction();
  const zone = useOtherZone();
  if (!zone) return null;
  async function adopt() {
    const body = { ...(await api.get("/study/preferences")), time_zone: deviceZone() };
    await changing(api.put("/study/preferences", { body }));
  }
  return (
    <Callout tone="info">
      Times are in {zone}, and this device is in {deviceZone()}.{" "}
      <LinkButton disabled={isBusy} onClick={() => run(adopt)}>
        Use {deviceZone()}
      </LinkButton>
    </Callout>
  );
}
