// The server writes a date in the student's zone, which need not be the browser's. So it is shown as written.

/** In these fields, the server takes a date without a time for its day's end. In others it is the day's start. */
const ENDS = ["due_date", "end_date"];

export const dayOf = (date: string) => date.slice(0, 10);

/** Empty for a whole day. */
export function timeOf(date: string, field: string): string {
  const wholeDay = ENDS.includes(field) ? "23:59:59" : "00:00:00";
  return date.slice(11, 19) === wholeDay ? "" : date.slice(11, 16);
}

export const isPast = (date: string) => new Date(date).getTime() < Date.now();

/** Such as `Fri, Mar 5, 5:00 PM`. */
export function spoken(date: string, field: string): string {
  const wall = new Date(`${date.slice(0, 19)}Z`);
  return wall.toLocaleString(undefined, {
    timeZone: "UTC",
    weekday: "short",
    day: "numeric",
    month: "short",
    year: wall.getUTCFullYear() === new Date().getFullYear() ? undefined : "numeric",
    ...(timeOf(date, field) && { hour: "numeric", minute: "2-digit" }),
  });
}
