/** Statistics and times as people read them. For values themselves, see Value.tsx. */

const ABSENT = "–";
const WHOLE = new Intl.NumberFormat("en", { maximumFractionDigits: 0 });
/** A number of four digits may be a year, so it gets no comma. */
const ROUNDED = new Intl.NumberFormat("en", { maximumSignificantDigits: 4, useGrouping: "min2" });
const COMPACT = new Intl.NumberFormat("en", { notation: "compact", maximumSignificantDigits: 4 });
const TICK = new Intl.NumberFormat("en", { maximumSignificantDigits: 12, useGrouping: "min2" });
const COMPACT_TICK = new Intl.NumberFormat("en", { notation: "compact", maximumSignificantDigits: 12 });

export const SECOND_MS = 1000;
export const MINUTE_MS = 60 * SECOND_MS;
export const HOUR_MS = 60 * MINUTE_MS;
export const DAY_MS = 24 * HOUR_MS;

/** A number that has too many digits for JavaScript comes as text. */
export type Statistic = number | string | null;

export function formatCount(count: number): string {
  return WHOLE.format(count);
}

/** As in "1 row" and "2,000 rows". */
export function countOf(count: number, noun: string): string {
  return `${formatCount(count)} ${noun}${count === 1 ? "" : "s"}`;
}

export function formatNumber(statistic: Statistic | undefined): string {
  if (statistic === null || statistic === undefined) return ABSENT;
  const number = Number(statistic);
  if (Number.isNaN(number)) return String(statistic);
  const size = Math.abs(number);
  if (size >= 1e15 || (size > 0 && size < 1e-4)) return number.toExponential(2);
  return (size >= 1e4 ? COMPACT : ROUNDED).format(number);
}

/** Short, but with enough digits to tell it from the ticks beside it. */
export function formatTick(number: number): string {
  const size = Math.abs(number);
  if (size >= 1e15 || (size > 0 && size < 1e-4)) return number.toExponential();
  return (size >= 1e4 && number % 100 === 0 ? COMPACT_TICK : TICK).format(number);
}

/** It says 0% and 100% only if that is exact. */
export function formatShare(statistic: Statistic | undefined): string {
  if (statistic === null || statistic === undefined) return ABSENT;
  const share = Number(statistic);
  if (share > 0 && share < 0.001) return "<0.1%";
  if (share < 1 && share > 0.999) return ">99.9%";
  return `${Number((100 * share).toFixed(1))}%`;
}

export function formatBytes(bytes: number): string {
  const units = ["B", "KiB", "MiB", "GiB", "TiB"];
  const power = Math.min(units.length - 1, Math.floor(Math.log2(Math.max(bytes, 1)) / 10));
  return `${Number((bytes / 1024 ** power).toFixed(1))} ${units[power] ?? ""}`;
}

/** In UTC, to the second, and with no time of day at midnight. */
export function formatTime(time: string | null | undefined): string {
  return time
    ? time
        .replace(/(\.\d+)?Z$/, "")
        .replace("T00:00:00", "")
        .replace("T", " ")
    : ABSENT;
}

/** A time as the server takes it, whatever the graph's zone. */
export function instantOf(milliseconds: number): string {
  return new Date(milliseconds).toISOString().replace(".000Z", "Z");
}
