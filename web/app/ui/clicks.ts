// One gesture does one thing. What lies under the pointer may have changed before its second half arrives.

import { useEffect, useState } from "preact/hooks";

/** A person cannot have seen what appeared less than this long ago. */
const REACTION_MS = 500;
/** How far apart the halves of a double tap may land. */
const FINGER_PX = 24;

/** Drops the second click of a double click, and the clicks of a key that is held. It returns the way to stop that. */
export function ignoreRepeatedClicks(): () => void {
  let last: PointerEvent | undefined;
  // Safari counts no taps.
  let isSecondTap = false;
  function onPointerDown(event: PointerEvent) {
    const { pointerType, timeStamp, x, y } = event;
    const isNear =
      last !== undefined &&
      timeStamp - last.timeStamp < REACTION_MS &&
      Math.hypot(x - last.x, y - last.y) < FINGER_PX;
    isSecondTap = pointerType === "touch" && isNear;
    last = event;
  }
  function onClick(event: MouseEvent) {
    // A key's click has the count 0.
    if (event.detail > (isSecondTap ? 0 : 1)) drop(event);
  }
  function onKeyDown(event: KeyboardEvent) {
    if (event.repeat && event.key === "Enter" && event.target instanceof HTMLButtonElement) drop(event);
  }
  const stop = new AbortController();
  const first = { capture: true, signal: stop.signal };
  addEventListener("click", onClick, first);
  addEventListener("pointerdown", onPointerDown, first);
  addEventListener("keydown", onKeyDown, first);
  return () => stop.abort();
}

function drop(event: Event): void {
  event.preventDefault();
  event.stopPropagation();
}

/** True until the user can have seen the component, so that a click which was meant for another does nothing. */
export function useIsNew(): boolean {
  const [isNew, setNew] = useState(true);
  useEffect(() => {
    const timer = setTimeout(() => setNew(false), REACTION_MS);
    return () => clearTimeout(timer);
  }, []);
  return isNew;
}
