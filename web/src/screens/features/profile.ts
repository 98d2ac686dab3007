/** What /v1/profile says of one column, with each cut's figures in one object. */
import type { Statistic } from "../../data/format";
import type { Value } from "../../data/Value";

interface ProfiledCut {
  cut: string | null;
  /** In an event graph, the end of the period that starts at the cut. */
  until: string | null;
  rows: number;
  sampled_rows: number;
  exact: boolean;
}

interface Statistics {
  null_share: Statistic;
  min: Statistic;
  max: Statistic;
  mean: Statistic;
  quantiles: Record<"p5" | "p25" | "p50" | "p75" | "p95", Statistic> | null;
  histogram: { edges: Statistic[]; counts: number[]; below: number; above: number } | null;
  commonest: { value: Value; count: number }[] | null;
  others: number | null;
  psi: Statistic;
  final: boolean;
}

export type ProfileKind = "number" | "time" | "category" | "length";
export type CutProfile = ProfiledCut & Statistics;

export interface Profile {
  cuts: ProfiledCut[];
  columns: { name: string; kind: ProfileKind; cuts: Statistics[] }[];
  warnings: string[];
}

export function profileOfColumn(profile: Profile, name: string): { kind: ProfileKind; cuts: CutProfile[] } | undefined {
  const column = profile.columns.find((each) => each.name === name);
  if (!column) return undefined;
  const cuts = profile.cuts.flatMap((cut, index) => {
    const statistics = column.cuts[index];
    return statistics ? [{ ...cut, ...statistics }] : [];
  });
  return { kind: column.kind, cuts };
}

/** The cut that the link names, or else the last whose values are final. */
export function chooseCut(cuts: readonly CutProfile[], linked: string | null): CutProfile | undefined {
  return cuts.find(({ cut }) => cut === linked) ?? cuts.findLast((cut) => cut.final && cut.rows > 0) ?? cuts.at(-1);
}

/** Where a statistic lies on an axis. NaN leaves a gap. */
export function positionOf(statistic: Statistic | undefined, kind: ProfileKind): number {
  if (statistic === null || statistic === undefined) return NaN;
  return kind === "time" ? Date.parse(String(statistic)) : Number(statistic);
}
