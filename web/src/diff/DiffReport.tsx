import { type ReactElement, useState } from "react";
import { Warnings } from "../data/Answered";
import { countOf, formatCount, formatShare, formatTime } from "../data/format";
import { type Value, textOf, valueColumn } from "../data/Value";
import { Badge, type Column, DataTable, EmptyState, type Figure, Figures, Notice } from "../design";
import "./diff.css";

interface Example {
  key: Value;
  cut: string;
}

interface ChangedColumn extends Record<"column" | "old_type" | "new_type", string> {
  old_sql: string | null;
  new_sql: string | null;
  rows: number;
  examples: (Example & { old: Value; new: Value })[];
}

/** What /v1/diff answers. */
export interface Diff extends Record<"added" | "removed", { column: string; type: string }[]> {
  rows: number;
  changed_rows: number;
  changed: ChangedColumn[];
  unchanged: number;
  entered: { rows: number; examples: Example[] };
  left: { rows: number; examples: Example[] };
  warnings: string[];
}

interface Listed {
  column: string;
  verdict: ReactElement;
  change?: ChangedColumn;
}

const COLUMNS: Column<Listed>[] = [
  { header: "Column", width: 160, grow: true, cell: ({ column }) => column },
  { header: "Change", width: 110, cell: ({ verdict }) => verdict },
  { header: "Rows changed", width: 150, align: "right", cell: ({ change }) => change && formatCount(change.rows) },
];

function listColumns({ changed, added, removed }: Diff): Listed[] {
  return [
    ...changed.map((change) => ({ column: change.column, verdict: <Badge tone="warning">changed</Badge>, change })),
    ...added.map(({ column }) => ({ column, verdict: <Badge tone="good">added</Badge> })),
    ...removed.map(({ column }) => ({ column, verdict: <Badge tone="danger">removed</Badge> })),
  ];
}

function figuresOf({ rows, changed_rows, changed, unchanged, added, removed }: Diff): Figure[] {
  const share = rows > 0 ? `${formatShare(changed_rows / rows)} of ${formatCount(rows)}` : "none compared";
  return [
    {
      label: "Rows that change",
      value: formatCount(changed_rows),
      note: share,
      tone: changed_rows > 0 ? "warning" : "neutral",
    },
    { label: "Columns that change", value: formatCount(changed.length), note: `${formatCount(unchanged)} do not` },
    { label: "Columns added", value: formatCount(added.length) },
    { label: "Columns removed", value: formatCount(removed.length) },
  ];
}

function Change({ change }: { change: ChangedColumn }): ReactElement {
  const { examples, old_type, new_type, old_sql, new_sql } = change;
  const columns = [
    valueColumn("Key", examples, ({ key }) => key),
    valueColumn("Cut", examples, ({ cut }) => formatTime(cut)),
    valueColumn("Before", examples, (example) => example.old, old_type),
    valueColumn("After", examples, (example) => example.new, new_type),
  ];
  const define = (sql: string | null, type: string): string =>
    old_type === new_type ? (sql ?? "") : `${sql ?? change.column}: ${type}`;
  return (
    <section className="stack" aria-label="The change">
      <h3 className="wrap">{change.column}</h3>
      {(old_sql !== new_sql || old_type !== new_type) && (
        <div className="diff-definitions code wrap">
          <del>{define(old_sql, old_type)}</del>
          <ins>{define(new_sql, new_type)}</ins>
        </div>
      )}
      {examples.length > 0 && (
        <div className="panel">
          <DataTable label="Examples" columns={columns} rows={examples} maxRows={6} />
        </div>
      )}
    </section>
  );
}

/** Which values a change to the graph would alter, and for whom. */
export function DiffReport({ diff }: { diff: Diff }): ReactElement {
  const [chosen, setChosen] = useState<string>();
  const listed = listColumns(diff);
  const selected = Math.max(
    0,
    listed.findIndex(({ column }) => column === chosen),
  );
  const change = listed[selected]?.change;
  const moves = Object.entries({ gain: diff.entered, lose: diff.left }).filter(([, { rows }]) => rows > 0);
  if (listed.length === 0 && moves.length === 0)
    return (
      <EmptyState icon="check" title="No value would change">
        It compared {countOf(diff.rows, "row")}.
      </EmptyState>
    );
  return (
    <>
      <Figures figures={figuresOf(diff)} />
      {moves.map(([verb, { rows, examples }]) => (
        <Notice key={verb} tone="warning">
          An export would {verb} {countOf(rows, "row")}, such as those of{" "}
          {[...new Set(examples.map(({ key }) => textOf(key)))].join(", ")}.
        </Notice>
      ))}
      {listed.length > 0 && (
        <div className="panel">
          <DataTable
            label="Columns that differ"
            columns={COLUMNS}
            rows={listed}
            maxRows={6}
            selected={selected}
            onSelect={({ column }) => setChosen(column)}
          />
        </div>
      )}
      {change && <Change change={change} />}
      <Warnings warnings={diff.warnings} />
    </>
  );
}
