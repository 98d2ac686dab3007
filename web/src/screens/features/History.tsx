import * as Plot from "@observablehq/plot";
import { type ReactElement, useMemo } from "react";
import { NUMBER_AXIS, TIME_AXIS } from "../../charts/axes";
import { Chart, Legend, seriesColour } from "../../charts/Chart";
import { type Statistic, formatNumber, formatShare, formatTime } from "../../data/format";
import { formatIndex } from "../../data/Stability";
import { textOf } from "../../data/Value";
import { EmptyState } from "../../design";
import { type CutProfile, type ProfileKind, positionOf } from "./profile";

export const MEASURES = [
  { value: "values", label: "Values" },
  { value: "nulls", label: "Share of NULLs" },
  { value: "stability", label: "Stability index" },
];

interface Drawing {
  options: Plot.PlotOptions;
  legend: { label: string; colour: string; opacity?: number }[];
}

const MOST_CATEGORIES = 6;
const MAIN = seriesColour(0);
const SHARE_AXIS = { ...NUMBER_AXIS, zero: true, tickFormat: formatShare };

function timeOf({ cut }: CutProfile): Date {
  return new Date(cut ?? NaN);
}

function lineOf(cuts: CutProfile[], y: (cut: CutProfile) => number, colour: string): Plot.Markish {
  return [
    Plot.lineY(cuts, { x: timeOf, y, stroke: colour, strokeWidth: 2 }),
    Plot.dot(cuts, { x: timeOf, y, fill: colour, r: 2.5 }),
  ];
}

function tipOf(cuts: CutProfile[], describe: (cut: CutProfile) => string[]): Plot.Markish {
  const title = (cut: CutProfile): string => [formatTime(cut.cut), ...describe(cut)].join("\n");
  return Plot.tip(cuts, Plot.pointerX({ x: timeOf, frameAnchor: "middle", title }));
}

function drawQuantiles(cuts: CutProfile[], kind: ProfileKind): Drawing {
  const at = (name: keyof NonNullable<CutProfile["quantiles"]>) => (cut: CutProfile) =>
    positionOf(cut.quantiles?.[name], kind);
  const show = (value?: Statistic): string => (kind === "time" ? formatTime(value?.toString()) : formatNumber(value));
  const marks = [
    Plot.areaY(cuts, { x: timeOf, y1: at("p5"), y2: at("p95"), fill: MAIN, fillOpacity: 0.12 }),
    Plot.areaY(cuts, { x: timeOf, y1: at("p25"), y2: at("p75"), fill: MAIN, fillOpacity: 0.22 }),
    lineOf(cuts, (cut) => positionOf(cut.mean, kind), seriesColour(2)),
    lineOf(cuts, at("p50"), MAIN),
    tipOf(cuts, ({ quantiles, mean }) => [`median ${show(quantiles?.p50)}`, `mean ${show(mean)}`]),
  ];
  return {
    options: { y: kind === "time" ? { ...TIME_AXIS, grid: true, ticks: 4 } : NUMBER_AXIS, marks },
    legend: [
      { label: "Median", colour: MAIN },
      { label: "Mean", colour: seriesColour(2) },
      { label: "Middle 50%", colour: MAIN, opacity: 0.34 },
      { label: "Middle 90%", colour: MAIN, opacity: 0.14 },
    ],
  };
}

/** A value that is not among a cut's commonest has a share that is not known, unless those are all its values. */
function shareOf(cut: CutProfile, text: string): number {
  const count = cut.commonest?.find(({ value }) => textOf(value) === text)?.count;
  return (count ?? (cut.others || !cut.final ? NaN : 0)) / cut.sampled_rows;
}

function drawCategories(cuts: CutProfile[]): Drawing {
  const latest = cuts.findLast(({ commonest }) => commonest?.length)?.commonest ?? [];
  const texts = latest.slice(0, MOST_CATEGORIES).map(({ value }) => textOf(value));
  const known = (cut: CutProfile): string[] => texts.filter((text) => !Number.isNaN(shareOf(cut, text)));
  const marks = [
    texts.map((text, index) => lineOf(cuts, (cut) => shareOf(cut, text), seriesColour(index))),
    tipOf(cuts, (cut) => known(cut).map((text) => `${text.slice(0, 40)} ${formatShare(shareOf(cut, text))}`)),
  ];
  return {
    options: { y: SHARE_AXIS, marks },
    legend: texts.map((label, index) => ({ label, colour: seriesColour(index) })),
  };
}

function drawNulls(cuts: CutProfile[]): Drawing {
  const line = lineOf(cuts, (cut) => positionOf(cut.null_share, "number"), MAIN);
  return {
    options: {
      y: { ...SHARE_AXIS, domain: [0, 1] },
      marks: [line, tipOf(cuts, (cut) => [formatShare(cut.null_share)])],
    },
    legend: [{ label: "Rows that are NULL", colour: MAIN }],
  };
}

function drawStability(cuts: CutProfile[]): Drawing {
  const marks = [
    Plot.ruleY([0.25], { stroke: "var(--danger)", strokeDasharray: "4 4" }),
    lineOf(cuts, (cut) => positionOf(cut.psi, "number"), MAIN),
    tipOf(cuts, (cut) => [formatIndex(cut.psi)]),
  ];
  return {
    options: { y: { ...NUMBER_AXIS, zero: true }, marks },
    legend: [
      { label: "Against the first cut", colour: MAIN },
      { label: "Shifted, above 0.25", colour: "var(--danger)" },
    ],
  };
}

function draw(cuts: CutProfile[], kind: ProfileKind, measure: string): Drawing {
  if (measure === "nulls") return drawNulls(cuts);
  if (measure === "stability") return drawStability(cuts);
  return kind === "category" ? drawCategories(cuts) : drawQuantiles(cuts, kind);
}

interface HistoryProps {
  cuts: CutProfile[];
  kind: ProfileKind;
  measure: string;
}

/** One measure of a feature, from cut to cut. */
export function History({ cuts, kind, measure }: HistoryProps): ReactElement {
  const { options, legend } = useMemo(() => {
    const drawing = draw(cuts, kind, measure);
    return { ...drawing, options: { x: TIME_AXIS, ...drawing.options } };
  }, [cuts, kind, measure]);
  if (cuts.length < 2)
    return (
      <EmptyState title="There is only one cut">Choose a longer range, or cuts that are closer together.</EmptyState>
    );
  return (
    <>
      <Chart label="History over cuts" height={210} options={options} />
      <Legend items={legend} />
    </>
  );
}
