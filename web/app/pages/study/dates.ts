// The server writes a date in the student's zone, which need not be the browser's. So it is shown as written.

/** The times that the server gives to a date which has none. */
const WHOLE_DAY = ["00:00:00", "23:59:59"];

export const dayOf = (date: string) => date.slice(0, 10);

export const timeOf = (date: string) => (WHOLE_DAY.includes(date.slice(11, 19)) ? "" : date.slice(11, 16));

export const isPast = (date: string) => new Date(date).getTime() < Date.now();

/** Such as `Fri, Mar 5, 5:00 PM`. */
export function spoken(date: string): string {
  const wall = new Date(`${date.slice(0, 19)}Z`);
  return wall.toLocaleString(undefined, {
    timeZone: "UTC",
    weekday: "short",
    day: "numeric",
    month: "short",
    year: wall.getUTCFullYear() === new Date().getFullYear() ? undefined : "numeric",
    ...(timeOf(date) && { hour: "numeric", minute: "2-digit" }),
  });
}
