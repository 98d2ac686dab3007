import { type ReactElement, useMemo } from "react";
import { Canvas, type Card, type Connection } from "../../canvas/Canvas";
import { CardLine, CardTitle, cardHeight } from "../../canvas/CardParts";
import { countOf, formatCount } from "../../data/format";
import { Badge, type IconName, Panel } from "../../design";
import { setParameters } from "../../shell/route";
import { type KeyKind, type Schema, type Table, keyKindOf } from "./schema";

const MOST_LINES = 6;
const ICONS: Record<KeyKind, IconName> = { "primary key": "key", "foreign key": "link", "date key": "clock" };

export function describeRows({ source, rows, is_sampled }: Table): string {
  return source ? `${is_sampled ? "over " : ""}${countOf(rows, "row")}` : "keys alone";
}

interface TablesPanelProps {
  schema: Schema;
  /** Where the tables come from. */
  origin: string;
  selected: string | undefined;
  parent: string | null;
  /** The table that the label comes from. */
  labelled?: string;
}

function cardOf(schema: Schema, table: Table, isParent: boolean, isLabelled: boolean): Card {
  const columns = table.columns.map((column) => ({ ...column, kind: keyKindOf(schema, table, column.name) }));
  const shown = columns.toSorted((a, b) => Number(!a.kind) - Number(!b.kind)).slice(0, MOST_LINES);
  const more = columns.length > shown.length ? `${formatCount(columns.length - shown.length)} more` : "";
  const content = (
    <>
      <CardTitle name={table.name}>
        {isParent && <Badge tone="accent">parent</Badge>}
        {isLabelled && <Badge tone="warning">label</Badge>}
      </CardTitle>
      {shown.map(({ name, type, kind }) => (
        <CardLine key={name} icon={kind && ICONS[kind]} text={name} note={type} />
      ))}
      <span className="row card-line card-footer">
        <span className="grow">{describeRows(table)}</span>
        {more}
      </span>
    </>
  );
  return { name: table.name, width: 232, height: cardHeight(shown.length + 1) + 4, content };
}

/** Foreign keys between the same two tables share a line, and its label names them all. */
function connectionsOf({ links }: Schema): Connection[] {
  const byTables = new Map<string, Connection>();
  for (const { from, to, columns } of links) {
    const tables = JSON.stringify([from, to]);
    const label = [byTables.get(tables)?.label, columns.join(", ")].filter(Boolean).join("; ");
    byTables.set(tables, { from: to, to: from, label });
  }
  return [...byTables.values()];
}

export function TablesPanel({ schema, origin, selected, parent, labelled }: TablesPanelProps): ReactElement {
  const cards = useMemo(
    () => schema.tables.map((table) => cardOf(schema, table, table.name === parent, table.name === labelled)),
    [schema, parent, labelled],
  );
  const connections = useMemo(() => connectionsOf(schema), [schema]);
  const note = `${countOf(cards.length, "table")} and ${countOf(schema.links.length, "foreign key")}, ${origin}`;
  return (
    <Panel title="Tables" note={note} flush>
      <Canvas {...{ cards, connections, selected }} onSelect={(table) => setParameters({ table })} />
    </Panel>
  );
}
