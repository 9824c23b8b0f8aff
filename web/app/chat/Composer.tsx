import { ArrowUp, ImagePlus, Square, TextSelect, X } from "lucide";
import type { ComponentChildren } from "preact";
import { useEffect, useLayoutEffect, useRef } from "preact/hooks";
import { useLair } from "../client/context";
import type { Image, Message } from "../client/types";
import { useAction } from "../ui/hooks";
import { IconButton } from "../ui/Icon";
import { toastError } from "../ui/overlays";
import { recallJson, rememberJson, useDraft, useKept } from "../ui/storage";
import { type Command, useCommandMenu } from "./commands";
import { useOfferedDraft } from "./drafts";
import { useShiftTab } from "./mode/shiftTab";
import { PICTURE_TYPES, readPicture, sourceOf } from "./pictures";
import "./composer.css";

interface Props {
  /** Names the unsent message, which survives a reload. */
  draftKey: string;
  /** When this changes, the box takes the focus if nothing has it, as after a button has gone. */
  focusKey?: string;
  placeholder: string;
  /** If it fails, the message goes back into the box. */
  onSend(message: Message): Promise<unknown>;
  /** With this, a slash opens a menu of these commands. */
  listCommands?(): Promise<Command[]>;
  /** This is given only while there is something to stop. */
  onStop?(): void;
  /** What Shift+Tab does. */
  onSwitchMode?(): void;
  /** What goes with the message, shown above its text. With this, a message needs no text. */
  enclosed?: ComponentChildren;
  /** Pickers, below the text. */
  children?: ComponentChildren;
}

const isTouch = () => matchMedia("(pointer: coarse)").matches;

/** `crypto.randomUUID` is missing on a page that is served over plain HTTP. */
const randomId = () => crypto.getRandomValues(new Uint32Array(4)).join("-");

/** Enter acts, and Shift+Enter makes a new line. So does Enter on a phone, which has no Shift for it. */
export const onEnter = (act: () => unknown) => (event: KeyboardEvent) => {
  if (event.key !== "Enter" || event.shiftKey || event.isComposing || isTouch()) return;
  event.preventDefault();
  act();
};

export function Composer(props: Props) {
  const { draftKey, focusKey, placeholder, onSend, listCommands, onStop, enclosed, children } = props;
  const { host } = useLair();
  const [text, setText] = useDraft(draftKey);
  const [images, setImages] = useKept<Image[]>(`pictures.${draftKey}`, []);
  const { menu, takesKey } = useCommandMenu(text, setText, listCommands);
  const shiftTab = useShiftTab(props.onSwitchMode);
  const { run } = useAction();
  const box = useRef<HTMLTextAreaElement>(null);
  const chooser = useRef<HTMLInputElement>(null);
  useEffect(() => {
    const focus = () => {
      if (!isTouch() && !document.activeElement?.matches("[role=tab]")) box.current?.focus();
    };
    if (window === top || document.hasFocus()) return focus();
    // An editor's panel waits for the user to come, since it would take the focus from a file or a menu.
    addEventListener("focus", focus, { once: true });
    return () => removeEventListener("focus", focus);
  }, []);
  useEffect(() => {
    const isFree =
      document.hasFocus() && document.activeElement?.matches("body, main") && getSelection()?.isCollapsed;
    if (isFree && !isTouch()) box.current?.focus();
  }, [focusKey]);
  useLayoutEffect(() => {
    if (!box.current) return;
    box.current.style.height = "auto";
    box.current.style.height = `${box.current.scrollHeight}px`;
  }, [text]);

  /** Puts a message before whatever the user has written since. */
  function putBack(message: Pick<Message, "text" | "images">) {
    setText([message.text, box.current?.value].filter(Boolean).join("\n"));
    setImages((later) => [...message.images, ...later]);
  }
  useOfferedDraft(draftKey, (draft) => {
    putBack(draft);
    box.current?.focus();
  });

  const isEmpty = !text.trim() && images.length === 0 && !enclosed;

  async function send() {
    if (isEmpty) return;
    setText("");
    setImages(() => []);
    // The server may have taken a message whose answer was lost. Under the same id, it does not take it twice.
    const failed = recallJson<{ id: string; text: string; pictures: number }>(`failed.${draftKey}`);
    const id = failed?.text === text && failed.pictures === images.length ? failed.id : randomId();
    rememberJson(`failed.${draftKey}`, undefined);
    try {
      await onSend({ id, text, images });
    } catch (error) {
      rememberJson(`failed.${draftKey}`, { id, text, pictures: images.length });
      putBack({ text, images });
      toastError(error);
    }
  }

  function attach(event: Event, files?: FileList | null) {
    if (!files?.length) return;
    event.preventDefault();
    const reading = Promise.all([...files].map(readPicture));
    run(() => reading.then((added) => setImages((images) => [...images, ...added])));
  }

  async function addSelection() {
    const selection = await host.selection?.();
    if (!selection?.text) throw new Error("Select some text in the editor first.");
    const quoted = `${selection.path}:\n\`\`\`\`${selection.language ?? ""}\n${selection.text}\n\`\`\`\`\n`;
    setText(text ? `${text}\n\n${quoted}` : quoted);
    box.current?.focus();
  }

  return (
    <div class="composer">
      {menu}
      {enclosed}
      {images.length > 0 && (
        <div class="attachments">
          {images.map((image, index) => (
            <span key={index}>
              <img src={sourceOf(image)} alt={`Attachment ${index + 1}`} />
              <IconButton
                icon={X}
                label={`Remove attachment ${index + 1}`}
                onClick={() => setImages((all) => all.toSpliced(index, 1))}
              />
            </span>
          ))}
        </div>
      )}
      <textarea
        ref={box}
        aria-label="Message"
        placeholder={placeholder}
        rows={1}
        value={text}
        onInput={(event) => {
          shiftTab.settle();
          setText(event.currentTarget.value);
        }}
        onPointerDown={shiftTab.settle}
        onKeyUp={shiftTab.onKeyUp}
        onKeyDown={(event) =>
          takesKey(event) ||
          shiftTab.takesKey(event) ||
          (event.key === "Escape" && !event.isComposing ? onStop?.() : onEnter(send)(event))
        }
        // Office programs put a picture of copied text on the clipboard too.
        onPaste={(event) => event.clipboardData?.getData("text") || attach(event, event.clipboardData?.files)}
        onDrop={(event) => attach(event, event.dataTransfer?.files)}
      />
      <input
        ref={chooser}
        type="file"
        accept={PICTURE_TYPES.join()}
        multiple
        hidden
        onChange={(event) => {
          attach(event, event.currentTarget.files);
          event.currentTarget.value = "";
        }}
      />
      <footer>
        <div class="pickers">{children}</div>
        <div class="composer-buttons">
          {host.selection && (
            <IconButton icon={TextSelect} label="Add the selection" onClick={() => run(addSelection)} />
          )}
          <IconButton icon={ImagePlus} label="Attach a picture" onClick={() => chooser.current?.click()} />
          {onStop && <IconButton icon={Square} label="Stop" class="stop" onClick={onStop} />}
          <IconButton icon={ArrowUp} label="Send" class="send" disabled={isEmpty} onClick={send} />
        </div>
      </footer>
    </div>
  );
}
