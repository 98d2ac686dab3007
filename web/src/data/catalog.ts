/** What /v1/catalog says of the graph, and the cuts and the slice that suit its data. */
import { DAY_MS, HOUR_MS, MINUTE_MS, SECOND_MS, instantOf } from "./format";

export interface TypedColumn {
  name: string;
  type: string;
}

export interface Feature extends TypedColumn {
  is_label: boolean;
  node: string | null;
  kind: string;
  sql: string | null;
  tags: string[] | null;
  /** In words, such as "30d" and "the next 14d". */
  windows: string[];
}

export interface Catalog {
  parent: string;
  grain: "entity" | "event";
  key: TypedColumn[];
  cut_date: string | null;
  timezone: string | null;
  oldest: string | null;
  newest: string | null;
  /** An earlier cut needs rows that retention has dropped. */
  earliest_cut: string | null;
  rows: number;
  is_sliced: boolean;
  ready: boolean;
  has_log: boolean;
  features: Feature[];
  tables: { name: string; key: TypedColumn[]; columns: TypedColumn[] }[];
}

const MOST_STEPS = 13;
const STEPS: [string, number][] = [
  ["1s", SECOND_MS],
  ["10s", 10 * SECOND_MS],
  ["1m", MINUTE_MS],
  ["10m", 10 * MINUTE_MS],
  ["1h", HOUR_MS],
  ["6h", 6 * HOUR_MS],
  ["1d", DAY_MS],
  ["3d", 3 * DAY_MS],
  ["7d", 7 * DAY_MS],
  ["14d", 14 * DAY_MS],
  ["30d", 30 * DAY_MS],
  ["90d", 90 * DAY_MS],
];
const LONGEST_STEP: [string, number] = ["365d", 365 * DAY_MS];

/** A time to put in a field. A date alone would be read in the graph's zone, so only a graph in UTC gets one. */
export function typedTime(catalog: Catalog, milliseconds: number): string {
  const instant = instantOf(milliseconds);
  return catalog.timezone ? instant : instant.replace("T00:00:00Z", "");
}

/** The graph's own cut. Else the midnight after its newest event, since at a later one the windows would be empty. */
function usualCutMs({ grain, cut_date, newest }: Catalog, now: number): number {
  if (cut_date && grain === "entity") return Date.parse(cut_date);
  return newest ? Math.min(now, (Math.floor(Date.parse(newest) / DAY_MS) + 1) * DAY_MS) : now;
}

/** What a screen asks for until the user chooses. Keep it, since it may depend on the time of day. */
export interface UsualChoices extends Record<"from" | "to" | "every", string> {
  /** Empty for an event graph, whose events are cut at their own dates. */
  cut: string;
  /** Whether that is the present, because events are still coming. */
  isCutNow: boolean;
  percent: string;
  /** In an event graph, the date of the first event that retention has left whole. Empty if all are. */
  firstEvent: string;
}

export function usualChoices(catalog: Catalog): UsualChoices {
  const now = Math.ceil(Date.now() / SECOND_MS) * SECOND_MS;
  const to = usualCutMs(catalog, now);
  const earliest = catalog.earliest_cut ? Date.parse(catalog.earliest_cut) + 1 : -Infinity;
  const oldest = catalog.oldest ?? catalog.newest;
  const span = oldest ? Math.max(0, to - Math.max(Date.parse(oldest), earliest)) : 0;
  const [every, step] = STEPS.find(([, length]) => span <= MOST_STEPS * length) ?? LONGEST_STEP;
  // Periods of events must reach back past the first event, while a cut soon after it would have few rows.
  const steps = catalog.grain === "event" ? Math.floor(span / step) + 1 : Math.max(0, Math.floor(span / step) - 1);
  const answerableSteps = Math.max(0, Math.floor((to - earliest) / step));
  return {
    cut: catalog.grain === "event" ? "" : typedTime(catalog, to),
    isCutNow: to === now,
    from: typedTime(catalog, to - Math.min(steps, answerableSteps, MOST_STEPS + 1) * step),
    to: typedTime(catalog, to),
    every,
    percent: catalog.is_sliced || catalog.rows < 2e6 ? "" : catalog.rows < 2e7 ? "10" : "1",
    firstEvent: catalog.earliest_cut ?? "",
  };
}

/** Those whose name, node, SQL or tags hold every word. */
export function searchFeatures(features: readonly Feature[], search: string): Feature[] {
  const words = search.toLowerCase().split(/\s+/);
  return features.filter(({ name, node, sql, tags, is_label }) => {
    const text = [name, node, sql, ...(tags ?? []), is_label ? "label" : ""].join(" ").toLowerCase();
    return words.every((word) => text.includes(word));
  });
}

export function quoteName(name: string): string {
  return `"${name.replaceAll('"', '""')}"`;
}
