import type { ReactElement } from "react";
import { type Statistic, formatCount, formatShare } from "../../data/format";
import { type Column, DataTable, EmptyState, Panel } from "../../design";

export interface EdgeMatches {
  from: string;
  to: string;
  kind: string;
  rows: number;
  matched: number;
  match_rate: Statistic;
  baseline_match_rate?: Statistic;
}

export function ShareMeter({ share }: { share: Statistic }): ReactElement {
  if (share === null) return <>{formatShare(share)}</>;
  return (
    <>
      {formatShare(share)}
      <span className="meter">
        <span style={{ width: `${100 * Number(share)}%` }} />
      </span>
    </>
  );
}

const COLUMNS: Column<EdgeMatches>[] = [
  { header: "Edge", width: 220, grow: true, cell: ({ from, to }) => `${from} → ${to}` },
  { header: "Kind", width: 120, cell: ({ kind }) => <span className="muted">{kind}</span> },
  { header: "Rows with a key", width: 156, align: "right", cell: ({ rows }) => formatCount(rows) },
  { header: "Matched", width: 120, align: "right", cell: ({ matched }) => formatCount(matched) },
  { header: "Match rate", width: 170, align: "right", cell: ({ match_rate }) => <ShareMeter share={match_rate} /> },
];
const BASELINE: Column<EdgeMatches> = {
  header: "At the baseline",
  width: 140,
  align: "right",
  cell: (edge) => formatShare(edge.baseline_match_rate),
};

export function MatchRates({ edges }: { edges: readonly EdgeMatches[] }): ReactElement {
  const hasBaseline = edges.some((edge) => edge.baseline_match_rate !== undefined);
  return (
    <Panel title="Match rates" note="How many rows find a row across each edge" flush>
      {edges.length > 0 ? (
        <DataTable label="Edges" columns={hasBaseline ? [...COLUMNS, BASELINE] : COLUMNS} rows={edges} maxRows={8} />
      ) : (
        <EmptyState title="There are no edges to measure" />
      )}
    </Panel>
  );
}
