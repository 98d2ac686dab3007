import * as Plot from "@observablehq/plot";
import { type ReactElement, useMemo } from "react";
import { NUMBER_AXIS, TIME_AXIS } from "../../charts/axes";
import { Chart, seriesColour } from "../../charts/Chart";
import { countOf, formatCount, formatShare } from "../../data/format";
import { textOf } from "../../data/Value";
import { EmptyState } from "../../design";
import { type CutProfile, type ProfileKind, positionOf } from "./profile";

function histogramOptions(
  { edges, counts }: NonNullable<CutProfile["histogram"]>,
  kind: ProfileKind,
): Plot.PlotOptions {
  const bins = counts.map((count, index) => ({
    start: positionOf(edges[index], kind),
    end: positionOf(edges[index + 1], kind),
    count,
    title: `${String(edges[index])} to under ${String(edges[index + 1])}\n${countOf(count, "row")}`,
  }));
  const channels = { x1: "start", x2: "end", y: "count", title: "title" };
  return {
    x: kind === "time" ? TIME_AXIS : { ...NUMBER_AXIS, grid: false, nice: false, ticks: 6 },
    y: NUMBER_AXIS,
    marks: [Plot.rectY(bins, { ...channels, fill: seriesColour(0), insetLeft: 1, insetRight: 1, ry2: 2, tip: "x" })],
  };
}

function CommonestValues({ profile }: { profile: CutProfile }): ReactElement {
  const bars = (profile.commonest ?? []).map(({ value, count }) => ({
    text: textOf(value),
    count,
    isOwn: value !== "",
  }));
  if (profile.others) bars.push({ text: "all others", count: profile.others, isOwn: false });
  const most = Math.max(...bars.map(({ count }) => count));
  return (
    <ul className="commonest" aria-label="Commonest values">
      {bars.map(({ text, count, isOwn }, index) => (
        <li key={index}>
          <span className={isOwn ? "truncate" : "null"} title={text}>
            {text || "empty"}
          </span>
          <span className="commonest-bar" style={{ width: `${(100 * count) / most}%` }} />
          <span>{formatCount(count)}</span>
          <span className="muted">{formatShare(count / profile.sampled_rows)}</span>
        </li>
      ))}
    </ul>
  );
}

/** The values at one cut: a histogram, or the commonest ones. */
export function Distribution({ profile, kind }: { profile: CutProfile; kind: ProfileKind }): ReactElement {
  const { histogram, commonest, rows } = profile;
  const options = useMemo(() => histogram && histogramOptions(histogram, kind), [histogram, kind]);
  if (!profile.final)
    return (
      <EmptyState title="Not known yet">
        This label's period has not ended at this cut. Choose an earlier one.
      </EmptyState>
    );
  if (commonest?.length) return <CommonestValues profile={profile} />;
  if (!histogram || !options)
    return (
      <EmptyState title={rows === 0 ? "There are no rows at this cut" : "There are no values to draw at this cut"} />
    );
  const outside = [
    histogram.below > 0 && `${countOf(histogram.below, "row")} below`,
    histogram.above > 0 && `${countOf(histogram.above, "row")} above`,
  ].filter(Boolean);
  return (
    <>
      <Chart label="Histogram" height={210} options={options} />
      <p className="muted small">
        Rows by {kind === "length" ? "length" : "value"}
        {outside.length > 0 && `, with ${outside.join(" and ")} what is drawn`}.
      </p>
    </>
  );
}
