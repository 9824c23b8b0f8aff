import { useLayoutEffect, useRef, useState } from "preact/hooks";
import { Button } from "../../ui/Button";
import { DiffLine } from "../../ui/Diff";
import { onEnter } from "../Composer";
import { commentsOf, isAt, type Place, placeName, setComment } from "./comments";

type Props = Place & { sessionId: string };

/** A line of a diff, which a click opens for a comment. */
export function CommentedLine({ sessionId, ...place }: Props) {
  const [isEditing, setEditing] = useState(false);
  const number = useRef<HTMLButtonElement>(null);
  const text = commentsOf(sessionId).value.find((comment) => isAt(comment, place))?.text;
  const close = () => {
    setEditing(false);
    number.current?.focus();
  };
  return (
    <>
      {/* biome-ignore lint/a11y: the number is the button for keys, and the rest of the line stays selectable */}
      <div class="commentable" onClick={() => getSelection()?.type !== "Range" && setEditing(true)}>
        <DiffLine {...place}>
          <button
            ref={number}
            type="button"
            class="number"
            aria-label={`Comment on ${placeName(place)}`}
            onClick={() => setEditing(true)}
          >
            {place.line.number}
          </button>
        </DiffLine>
      </div>
      {isEditing ? (
        <Editor initial={text} onChange={(text) => setComment(sessionId, place, text)} onClose={close} />
      ) : (
        text && (
          <button type="button" class="line-comment plain" title="Edit" onClick={() => setEditing(true)}>
            {text}
          </button>
        )
      )}
    </>
  );
}

/** Each key is kept at once, so that closing the review loses nothing. */
function Editor(props: { initial?: string; onChange(text: string): void; onClose(): void }) {
  const { onChange, onClose } = props;
  const [text, setText] = useState(props.initial ?? "");
  const box = useRef<HTMLTextAreaElement>(null);
  useLayoutEffect(() => box.current?.focus(), []);
  function onKeyDown(event: KeyboardEvent) {
    if (event.key !== "Escape" || event.isComposing) return onEnter(onClose)(event);
    // The review itself stays open.
    event.preventDefault();
    onClose();
  }
  function discard() {
    onChange("");
    onClose();
  }
  return (
    <div class="line-editor">
      <textarea
        ref={box}
        aria-label="Comment"
        placeholder="It goes with your next message"
        rows={2}
        value={text}
        onInput={({ currentTarget: { value } }) => {
          setText(value);
          onChange(value);
        }}
        onKeyDown={onKeyDown}
      />
      <div class="row">
        <Button class="primary" disabled={!text.trim()} onClick={onClose}>
          Keep
        </Button>
        <Button onClick={discard}>Discard</Button>
      </div>
    </div>
  );
}
