import { useState } from "preact/hooks";
import type { Image } from "../client/types";
import { Dialog } from "../ui/Dialog";
import { Choice } from "../ui/parts";

export const PICTURE_TYPES = ["image/png", "image/jpeg", "image/gif", "image/webp"];
/** The largest picture that every provider accepts. */
const MAX_BYTES = 3_750_000;

export const sourceOf = ({ media_type, data }: Image) => `data:${media_type};base64,${data}`;

export function Pictures({ images }: { images: Image[] }) {
  const [opened, setOpened] = useState<Image>();
  if (images.length === 0) return null;
  return (
    <div class="pictures">
      {images.map((image, index) => (
        <button key={index} type="button" title="Open the picture" onClick={() => setOpened(image)}>
          <img src={sourceOf(image)} alt={`Attachment ${index + 1}`} />
        </button>
      ))}
      {opened && <Viewer image={opened} onClose={() => setOpened(undefined)} />}
    </div>
  );
}

function Viewer({ image, onClose }: { image: Image; onClose(): void }) {
  const [size, setSize] = useState<"fit" | "full">("fit");
  return (
    <Dialog title="Picture" onClose={onClose}>
      <div class={`viewer ${size}`}>
        <Choice label="Size" options={{ fit: "Fit", full: "Full size" }} value={size} onChange={setSize} />
        <div>
          <img src={sourceOf(image)} alt="The attachment, enlarged" />
        </div>
      </div>
    </Dialog>
  );
}

export async function readPicture(file: File): Promise<Image> {
  if (!PICTURE_TYPES.includes(file.type)) {
    throw new Error(
      `“${file.name}” is not a PNG, JPEG, GIF or WebP picture. Paste its text, or name its path.`,
    );
  }
  if (file.size > MAX_BYTES) throw new Error(`“${file.name}” is over 3.75 MB. Attach a smaller picture.`);
  const bytes = new Uint8Array(await file.arrayBuffer());
  return {
    media_type: file.type,
    data: btoa(Array.from(bytes, (byte) => String.fromCharCode(byte)).join("")),
  };
}
