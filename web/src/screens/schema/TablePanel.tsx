import type { ReactElement } from "react";
import { formatCount, formatShare } from "../../data/format";
import { type Column, DataTable, Panel } from "../../design";
import { type Link, type Schema, type Table, type TableColumn, keyKindOf } from "./schema";
import { describeRows } from "./TablesPanel";

const NAME_AND_TYPE: Column<TableColumn>[] = [
  { header: "Column", width: 130, grow: true, cell: ({ name }) => name },
  { header: "Type", width: 106, cell: ({ type }) => type },
];
const STATISTICS: Column<TableColumn>[] = [
  { header: "NULL", width: 80, align: "right", cell: ({ null_share }) => formatShare(null_share) },
  { header: "Distinct", width: 96, align: "right", cell: ({ distinct }) => formatCount(distinct ?? 0) },
];

function describeLink({ columns, to, key, match_share }: Link): string {
  const matches = match_share === null ? "" : `, where ${formatShare(match_share)} of its sampled values are found`;
  return `${columns.join(", ")} refers to ${to} (${key.join(", ")})${matches}`;
}

/** One table's keys and columns. */
export function TablePanel({ schema, table }: { schema: Schema; table: Table }): ReactElement {
  const kinds: Column<TableColumn> = { header: "Key", width: 116, cell: ({ name }) => keyKindOf(schema, table, name) };
  const isSampled = table.columns.some(({ distinct }) => distinct !== undefined);
  const facts = [
    ["Source", table.source ?? "none"],
    ["Primary key", table.primary_key.join(", ") || "none"],
    ["Date key", table.date_key ?? "none"],
    ...schema.links.filter(({ from }) => from === table.name).map((link) => ["Foreign key", describeLink(link)]),
  ];
  return (
    <Panel title={table.name} note={describeRows(table)} className="grow table-panel" flush>
      <dl className="inset ruled small table-facts">
        {facts.map(([term, text], index) => (
          <div key={index}>
            <dt className="muted">{term}</dt>
            <dd className="wrap">{text}</dd>
          </div>
        ))}
      </dl>
      <DataTable
        label="Columns of the table"
        columns={[...NAME_AND_TYPE, ...(isSampled ? STATISTICS : [kinds])]}
        rows={table.columns}
      />
    </Panel>
  );
}
