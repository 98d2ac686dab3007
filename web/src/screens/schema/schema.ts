/** Tables and their keys: those that were found in some sources, or those that a graph declares. */
import { type Outline, type OutlineNode, ownName } from "../../editing/outline";

export interface TableColumn {
  name: string;
  type: string;
  /** Only a column that was sampled has these. */
  null_share?: number | null;
  distinct?: number;
  declaration?: string;
}

export interface Table {
  name: string;
  source: string | null;
  rows: number;
  /** Whether it has more rows than were read. */
  is_sampled: boolean;
  primary_key: string[];
  date_key: string | null;
  columns: TableColumn[];
}

/** A foreign key. */
export interface Link {
  from: string;
  columns: string[];
  to: string;
  key: string[];
  match_share: number | null;
}

export interface Schema {
  tables: Table[];
  links: Link[];
  /** A table, or a column of keys that no table lists. */
  parent: string | null;
  doubts: string[];
}

function linkAbove(node: OutlineNode, above: OutlineNode): Link {
  const [upper, lower] = [node.from.map((name) => ownName(above, name)), node.to.map((name) => ownName(node, name))];
  return node.role === "looked up"
    ? { from: above.name, columns: upper, to: node.name, key: lower, match_share: null }
    : { from: node.name, columns: lower, to: above.name, key: upper, match_share: null };
}

export function schemaOfGraph({ nodes }: Outline, rows: readonly number[]): Schema {
  const tables = nodes.map((node, index) => ({
    name: node.name,
    source: node.source,
    rows: rows[index] ?? 0,
    is_sampled: false,
    primary_key: node.primary_key.map((name) => ownName(node, name)),
    date_key: node.date_key && ownName(node, node.date_key),
    columns: node.columns.flatMap(({ name, type, kind }) =>
      kind === "field" ? [{ name: ownName(node, name), type }] : [],
    ),
  }));
  const links = nodes.flatMap((node) =>
    nodes.filter(({ name }) => name === node.above).map((above) => linkAbove(node, above)),
  );
  return { tables, links, parent: nodes.find(({ above }) => !above)?.name ?? null, doubts: [] };
}

export type KeyKind = "primary key" | "foreign key" | "date key";

export function keyKindOf({ links }: Schema, table: Table, column: string): KeyKind | undefined {
  if (table.primary_key.includes(column)) return "primary key";
  if (links.some(({ from, columns }) => from === table.name && columns.includes(column))) return "foreign key";
  return table.date_key === column ? "date key" : undefined;
}
