import type { ReactElement } from "react";
import { Answered } from "../../data/Answered";
import { type Statistic, countOf, formatCount, formatShare, formatTime } from "../../data/format";
import { StabilityBadge, formatIndex, stabilityOf } from "../../data/Stability";
import { useAnswer } from "../../data/useAnswer";
import { type Column, DataTable, type Figure, Figures, LoadingState, Notice, Panel } from "../../design";
import { linkTo } from "../../shell/route";
import { type EdgeMatches, MatchRates, ShareMeter } from "./MatchRates";

interface FeatureDrift {
  name: string;
  null_share: Statistic;
  baseline_null_share: Statistic;
  psi: Statistic;
}

interface DriftReport {
  /** Null until the service has taken its first sample. */
  cut: string | null;
  baseline: string | null;
  rows: number;
  baseline_rows: number;
  trouble: string | null;
  features: FeatureDrift[];
  edges: EdgeMatches[];
}

const POLL_MS = 2000;
const COLUMNS: Column<FeatureDrift>[] = [
  {
    header: "Feature",
    width: 220,
    grow: true,
    cell: ({ name }) => <a href={linkTo("features", { column: name })}>{name}</a>,
  },
  { header: "Drift", width: 120, cell: ({ psi }) => <StabilityBadge psi={psi} /> },
  { header: "Stability index", width: 140, align: "right", cell: ({ psi }) => formatIndex(psi) },
  { header: "NULL", width: 170, align: "right", cell: ({ null_share }) => <ShareMeter share={null_share} /> },
  {
    header: "At the baseline",
    width: 140,
    align: "right",
    cell: (feature) => formatShare(feature.baseline_null_share),
  },
];

function figuresOf({ features, rows, baseline_rows, cut, baseline }: DriftReport): Figure[] {
  const measured = features.filter(({ psi }) => psi !== null);
  function countFrom(label: string, psi: number, note: string): Figure {
    const { word, tone } = stabilityOf(psi);
    const count = measured.filter((feature) => stabilityOf(feature.psi).word === word).length;
    if (measured.length === 0) return { label, value: "–", note: "too few rows to tell" };
    return { label, value: formatCount(count), note, tone: count > 0 ? tone : "neutral" };
  }
  return [
    countFrom("Shifted", Infinity, "index over 0.25"),
    countFrom("Moving", 0.1, "index from 0.1"),
    { label: "Sample", value: countOf(rows, "row"), note: `at ${formatTime(cut)}` },
    { label: "Baseline", value: countOf(baseline_rows, "row"), note: baseline ? `at ${formatTime(baseline)}` : "none" },
  ];
}

function Report({ report }: { report: DriftReport }): ReactElement {
  const worstFirst = report.features.toSorted((a, b) => Number(b.psi ?? -1) - Number(a.psi ?? -1));
  return (
    <>
      <Figures figures={figuresOf(report)} />
      <Panel title="Features" note="Most changed first" flush>
        <DataTable label="Drift of each feature" columns={COLUMNS} rows={worstFirst} maxRows={12} />
      </Panel>
      <MatchRates edges={report.edges} />
    </>
  );
}

export function Drift(): ReactElement {
  const asked = useAnswer<DriftReport>({ path: "/v1/drift" }, POLL_MS);
  return (
    <Answered asked={asked} subject="the drift">
      {(report) => (
        <>
          {report.trouble && <Notice tone="danger">The last sample failed: {report.trouble}</Notice>}
          {report.cut ? (
            <Report report={report} />
          ) : (
            !report.trouble && <LoadingState label="The service samples once it has caught up…" />
          )}
        </>
      )}
    </Answered>
  );
}
