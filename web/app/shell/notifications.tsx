// The browser's notifications. Only a click on the bell asks for them.

import { Bell, BellOff } from "lucide";
import type { Session } from "../client/types";
import { titleOf } from "../ui/format";
import { useAction } from "../ui/hooks";
import { IconButton } from "../ui/Icon";
import { toast } from "../ui/overlays";
import { navigate } from "../ui/router";
import { storedSignal } from "../ui/storage";

const wish = storedSignal("notifications");
const isOn = () => wish.value === "on" && Notification.permission === "granted";

export function NotificationsButton() {
  const { run } = useAction();
  async function toggle() {
    const wasOn = isOn();
    wish.value = "";
    if (wasOn) return;
    if ((await Notification.requestPermission()) !== "granted")
      throw new Error("The browser allows this site no notifications. Its settings can change that.");
    wish.value = "on";
    toast("While you look elsewhere, you will hear when an agent waits or finishes.");
  }
  const [icon, state] = isOn() ? [Bell, "on"] : [BellOff, "off"];
  return <IconButton icon={icon} label={`Notifications: ${state}`} onClick={() => run(toggle)} />;
}

/** Says that a session waits or has finished. A click opens it. */
export function notify(session: Session): Notification | undefined {
  if (!isOn()) return;
  const body = session.state === "waiting" ? "The agent waits for you." : "The agent has finished.";
  try {
    // With a tag, two windows make one notification.
    const notification = new Notification(titleOf(session), { body, tag: `${session.id} ${session.state}` });
    notification.onclick = () => {
      window.focus();
      navigate("session", session.id);
      notification.close();
    };
    return notification;
  } catch {
    // A phone's browser takes them only from a service worker. The title still gets its mark.
    return undefined;
  }
}
