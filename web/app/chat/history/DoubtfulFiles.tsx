import { useState } from "preact/hooks";

/** A build can change thousands of files. The rest are found by name. */
const MAX_LISTED = 200;

/** The files that changed while a command ran, which may be the user's work. Those in `kept` are to stay. */
export function DoubtfulFiles(props: { files: string[]; kept: string[]; onChange(kept: string[]): void }) {
  const { files, kept, onChange } = props;
  const [filter, setFilter] = useState("");
  const found = files.filter((file) => file.includes(filter));
  const toggle = (file: string) =>
    onChange(kept.includes(file) ? kept.filter((other) => other !== file) : [...kept, file]);
  return (
    <>
      <p>
        These files changed while commands ran. Untick any that are your own work, and they stay as they are.
      </p>
      {files.length > MAX_LISTED && (
        <input
          type="search"
          aria-label="Find a file"
          placeholder="Find a file"
          onInput={(event) => setFilter(event.currentTarget.value)}
        />
      )}
      <div class="checklist">
        {found.slice(0, MAX_LISTED).map((file) => (
          <label key={file}>
            <input type="checkbox" checked={!kept.includes(file)} onChange={() => toggle(file)} />
            <span class="plain">{file}</span>
          </label>
        ))}
        {found.length > MAX_LISTED && <p class="muted">and {found.length - MAX_LISTED} more</p>}
      </div>
    </>
  );
}
