import { useRef } from "preact/hooks";

/**
 * Gives Shift+Tab in a text box another meaning, without trapping anyone. It stays the browser's key for whoever came
 * with Tab or pressed Escape, until they type.
 */
export function useShiftTab(act?: () => void) {
  const isPassing = useRef(false);
  const wasTaken = useRef(false);
  return {
    /** Returns whether it took the key. */
    takesKey(event: KeyboardEvent): boolean {
      if (event.key === "Escape") isPassing.current = true;
      const isPlain = !(event.ctrlKey || event.altKey || event.metaKey || event.repeat);
      if (!act || event.key !== "Tab" || !event.shiftKey || !isPlain || isPassing.current) return false;
      event.preventDefault();
      wasTaken.current = true;
      act();
      return true;
    },
    /** A Tab that goes up here and was not taken has brought the focus. */
    onKeyUp(event: KeyboardEvent) {
      if (event.key !== "Tab") return;
      isPassing.current ||= !wasTaken.current;
      wasTaken.current = false;
    },
    /** For when the user types or clicks in the box. */
    settle() {
      isPassing.current = false;
    },
  };
}
