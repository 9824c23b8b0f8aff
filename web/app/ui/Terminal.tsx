import { useMemo } from "preact/hooks";
import { useFollow } from "./hooks";

const ESCAPES =
  // biome-ignore lint/suspicious/noControlCharactersInRegex: these are what it removes
  /\x1b(\[[0-?]*[ -/]*[@-~]|\][^\x07\x1b]*(\x07|\x1b\\)?|[ -/]*[0-~])?|[\0-\x08\x0b\x0c\x0e-\x1f]/g;

/** A command's output, which follows its end while it grows. */
export function Terminal({ command, text, isLive }: { command?: string; text: string; isLive?: boolean }) {
  const { ref } = useFollow<HTMLElement>();
  const shown = useMemo(() => asShown(text), [text]);
  return (
    <section ref={ref} class="terminal" aria-label="Output">
      <pre>
        {command && <span class="command">{command}</span>}
        {shown}
        {isLive && <span class="cursor" />}
      </pre>
    </section>
  );
}

/** A progress bar redraws its line after a carriage return; its last state is the one to show. */
export function asShown(output: string): string {
  const lastState = (line: string) => line.split("\r").findLast(Boolean) ?? "";
  return output.replace(ESCAPES, "").split("\n").map(lastState).join("\n");
}
