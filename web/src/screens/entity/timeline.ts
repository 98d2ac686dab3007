/** What /v1/timeline and /v1/explain say of one entity. */
import type { Value } from "../../data/Value";

export interface TimeWindow {
  node: string;
  /** Null if it has no start. */
  from: string | null;
  to: string | null;
  includes_from: boolean;
  includes_to: boolean;
  text: string;
}

export interface StoredRow {
  place: string;
  time: string | null;
  values: Record<string, Value>;
  /** It is a deletion, or a version that fails a filter. */
  gone?: boolean;
}

export interface FeatureValue {
  column: string;
  type: string;
  is_label: boolean;
  final: boolean;
  value: Value;
  /** Only if the graph expands the entity into several rows, each with a value of its own. */
  value_count?: number;
  windows: TimeWindow[];
}

export interface NodeEvents {
  node: string;
  rows: number;
  listed: number;
  first: string | null;
  last: string | null;
  events: StoredRow[];
  /** Why it has no events. */
  note?: string;
}

/** Undefined if the key that leads to the node is worked out at each cut, so that it has no one set of rows. */
export function countRows({ rows, note }: NodeEvents): number | undefined {
  return note && rows === 0 ? undefined : rows;
}

export interface Timeline {
  key: string;
  cut: string | null;
  known: boolean;
  features: FeatureValue[];
  nodes: NodeEvents[];
  warnings: string[];
}

export interface Explanation {
  column: string;
  node: string | null;
  value: Value;
  /** Only if the graph expands the entity into several rows. */
  values?: Value[];
  value_count?: number;
  final: boolean;
  sql: string | null;
  window: TimeWindow | null;
  inputs: { column: string; sql: string | null; window: TimeWindow | null }[];
  nodes: { node: string; rows: number; skipped?: number }[];
  rows: (StoredRow & { node: string })[];
  warnings: string[];
}
