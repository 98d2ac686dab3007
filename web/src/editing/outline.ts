/** What the server says of a graph that plans, and of the rows that it has for it. */

export interface OutlineColumn {
  name: string;
  type: string;
  kind: "field" | "annotation" | "post-join annotation" | "feature" | "label";
  is_label: boolean;
  is_output: boolean;
}

export interface OutlineNode {
  name: string;
  prefix: string;
  role: "parent" | "reduced" | "looked up" | "expanded";
  above: string | null;
  source: string | null;
  primary_key: string[];
  /** The ends of the edge from the node above. */
  from: string[];
  to: string[];
  date_key: string | null;
  columns: OutlineColumn[];
}

export interface Outline {
  has_events: boolean;
  nodes: OutlineNode[];
  aggregates: string[];
  functions: string[];
}

export interface StoredData {
  /** By node. */
  rows: number[];
  slice: string;
  quick_cut: string | null;
  quick_percent: number | null;
  /** Only a preview has these two. */
  serial?: number;
  warnings?: string[];
}

export interface Problem {
  line: number | null;
  message: string;
}

/** What /v1/graph answers. A service withholds a text that has a password in it. */
export interface RunningGraph {
  text: string | null;
  plan: Outline;
  data: StoredData;
}

/** A column's name as its own node's text writes it. */
export function ownName({ prefix }: OutlineNode, name: string): string {
  return name.startsWith(`${prefix}_`) ? name.slice(prefix.length + 1) : name;
}
