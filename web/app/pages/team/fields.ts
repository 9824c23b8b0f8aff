// Between values and the text of a form's fields.

import type { Fields } from "../../ui/forms";

export const split = (text: string, separator = /\n/) =>
  text
    .split(separator)
    .map((part) => part.trim())
    .filter(Boolean);

/** For a field of one line, which would drop the line breaks and join the words around them. */
export const oneLine = (text: string) => text.replace(/\s*[\r\n]\s*/g, " ");

/** The names of the fields that the user has changed. A browser changes the ends of lines by itself. */
export function touched<Name extends string>(shown: Record<Name, string>, field: Fields): Name[] {
  const plain = (text: string) => text.replace(/\r\n?/g, "\n");
  return (Object.keys(shown) as Name[]).filter((name) => plain(field(name)) !== plain(shown[name]));
}
