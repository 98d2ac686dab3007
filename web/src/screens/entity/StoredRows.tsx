import { type ReactElement, useMemo } from "react";
import { formatCount } from "../../data/format";
import { valueColumn } from "../../data/Value";
import { Badge, DataTable, EmptyState, Tabs } from "../../design";
import { setParameters, useRoute } from "../../shell/route";
import type { StoredRow } from "./timeline";

export interface RowsOfNode {
  node: string;
  /** How many there are. Only the newest may be listed. Undefined if that depends on the cut. */
  total: number | undefined;
  rows: StoredRow[];
  note?: string;
}

function RowsTable({ node, total, rows, note }: RowsOfNode): ReactElement {
  const { columns, newestFirst } = useMemo(() => {
    const names = [...new Set(rows.flatMap(({ values }) => Object.keys(values)))];
    const isTimeAmongValues = names.some((name) => rows.every(({ time, values }) => values[name] === time));
    const hasOwnTime = !isTimeAmongValues && rows.some(({ time }) => time !== null);
    return {
      newestFirst: rows.toReversed(),
      columns: [
        valueColumn("Place", rows, ({ place }) => place),
        ...(hasOwnTime ? [valueColumn("Time", rows, ({ time }) => time)] : []),
        ...(rows.some(({ gone }) => gone)
          ? [valueColumn("State", rows, ({ gone }) => (gone ? "gone" : "present"))]
          : []),
        ...names.map((name) => valueColumn(name, rows, ({ values }) => values[name])),
      ],
    };
  }, [rows]);
  if (total === undefined) return <EmptyState title={`The rows of ${node} depend on the cut`}>{note}</EmptyState>;
  if (rows.length === 0) return <EmptyState title={`No rows of ${node}`}>{note}</EmptyState>;
  const notes = [
    rows.length < total && `These are the newest ${formatCount(rows.length)} of ${formatCount(total)}.`,
    note,
  ];
  return (
    <>
      <DataTable label="Rows" columns={columns} rows={newestFirst} />
      <p className="inset muted small">{notes.filter(Boolean).join(" ")}</p>
    </>
  );
}

/** Rows with their places in the sources, under a tab for each node. */
export function StoredRows({ nodes }: { nodes: readonly RowsOfNode[] }): ReactElement {
  const linked = useRoute().parameters.get("node");
  const shown =
    nodes.find(({ node }) => node === linked) ?? nodes.toSorted((a, b) => (b.total ?? 0) - (a.total ?? 0))[0];
  if (!shown) return <EmptyState title="No stored row bears on this" />;
  const tabs = nodes.map(({ node, total }) => ({
    id: node,
    label: node,
    badge: total !== undefined && <Badge>{formatCount(total)}</Badge>,
  }));
  return (
    <>
      <div className="entity-tabs">
        <Tabs label="Nodes" tabs={tabs} selected={shown.node} onSelect={(node) => setParameters({ node })} />
      </div>
      <RowsTable {...shown} />
    </>
  );
}
