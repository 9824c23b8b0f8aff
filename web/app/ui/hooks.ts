import { useCallback, useEffect, useRef, useState } from "preact/hooks";
import { messageOf } from "./format";
import { toast } from "./overlays";

export interface Loading<T> {
  data?: T;
  error?: string;
  /** Loads again, and keeps the old data on view meanwhile. */
  reload(): void;
}

/** Runs `load` now, and again whenever one of `inputs` changes. */
export function useLoad<T>(load: () => Promise<T>, inputs: unknown[] = []): Loading<T> {
  const key = JSON.stringify(inputs);
  const [round, setRound] = useState(0);
  const [state, setState] = useState<{ key?: string; data?: T; error?: string }>({});
  useEffect(() => {
    let isCurrent = true;
    load().then(
      (data) => isCurrent && setState({ key, data }),
      (error) => isCurrent && setState({ key, error: messageOf(error) }),
    );
    return () => {
      isCurrent = false;
    };
  }, [key, round]);
  const reload = useCallback(() => setRound((round) => round + 1), []);
  return state.key === key ? { data: state.data, error: state.error, reload } : { reload };
}

/** Loads again whenever `stamp` changes. Unlike a change of `useLoad`'s inputs, this keeps the old data on view. */
export function useReloadOn(stamp: string, reload: () => void): void {
  const seen = useRef(stamp);
  useEffect(() => {
    if (seen.current !== stamp) reload();
    seen.current = stamp;
  }, [stamp]);
}

/** Loads again at intervals, as long as `isWanted` holds and the page is on view. */
export function usePolling(isWanted: boolean, intervalMs: number, reload: () => void): void {
  useEffect(() => {
    if (!isWanted) return;
    const timer = setInterval(() => document.hidden || reload(), intervalMs);
    return () => clearInterval(timer);
  }, [isWanted]);
}

/** Runs one action at a time, and shows a failure: as a toast, unless `onError` takes it. */
export function useAction(onError = (message: string) => toast(message, "error")) {
  const [isBusy, setBusy] = useState(false);
  const isRunning = useRef(false);
  async function run(action: () => unknown): Promise<void> {
    if (isRunning.current) return;
    isRunning.current = true;
    setBusy(true);
    try {
      await action();
    } catch (error) {
      onError(messageOf(error));
    } finally {
      isRunning.current = false;
      setBusy(false);
    }
  }
  return { isBusy, run };
}

/** Keeps a scrolling element at its end while its one child grows, unless the user has scrolled up. */
export function useFollow<Element extends HTMLElement>() {
  const ref = useRef<Element>(null);
  const [isAtEnd, setAtEnd] = useState(true);
  const follows = useRef(true);
  const toEnd = useCallback(() => {
    follows.current = true;
    ref.current?.scrollTo({ top: ref.current.scrollHeight });
  }, []);
  useEffect(() => {
    const element = ref.current;
    if (!element?.firstElementChild) return;
    let lastTop = 0;
    const onScroll = () => {
      const { scrollTop, scrollHeight, clientHeight } = element;
      // Only scrolling up stops the following, because the content may have grown since the last scroll down.
      if (scrollHeight - scrollTop - clientHeight < 24) follows.current = true;
      else if (scrollTop < lastTop) follows.current = false;
      lastTop = scrollTop;
      setAtEnd(follows.current);
    };
    const observer = new ResizeObserver(() => follows.current && toEnd());
    observer.observe(element);
    observer.observe(element.firstElementChild);
    element.addEventListener("scroll", onScroll);
    return () => {
      observer.disconnect();
      element.removeEventListener("scroll", onScroll);
    };
  }, [toEnd]);
  return { ref, isAtEnd, toEnd };
}
