import * as Plot from "@observablehq/plot";
import { type ReactElement, memo, useMemo } from "react";
import { TIME_AXIS } from "../../charts/axes";
import { Chart, seriesColour } from "../../charts/Chart";
import { textOf } from "../../data/Value";
import { AXIS_HEIGHT, EVENTS_HEIGHT } from "./lanes";
import type { NodeEvents, StoredRow } from "./timeline";

const MOST_VALUES_IN_TOOLTIP = 12;
const MARGINS = { marginTop: AXIS_HEIGHT, marginRight: 0, marginBottom: 0, marginLeft: 0 };

function timeScale(start: number, end: number): Plot.ScaleOptions {
  return { ...TIME_AXIS, tickPadding: 4, tickSpacing: 110, domain: [start, end] };
}

/** It is apart from the events, so that it stays in view while they scroll. */
export function TimeAxis({ start, end }: { start: number; end: number }): ReactElement {
  const options = useMemo<Plot.PlotOptions>(
    () => ({ ...MARGINS, x: { ...timeScale(start, end), axis: "top" } }),
    [start, end],
  );
  return (
    <div className="timeline-axis" style={{ marginBottom: -AXIS_HEIGHT }}>
      <Chart label="Time axis" height={AXIS_HEIGHT} options={options} />
    </div>
  );
}

function describe({ place, time, values }: StoredRow): string {
  const lines = Object.entries(values).map(([name, value]) => `${name}: ${textOf(value).slice(0, 80)}`);
  return [time, place, ...lines.slice(0, MOST_VALUES_IN_TOOLTIP)].join("\n");
}

interface EventDotsProps {
  nodes: readonly NodeEvents[];
  /** The name and the top of each lane, as JSON. As text, it is the same from one cut to the next. */
  tops: string;
  height: number;
  start: number;
  end: number;
}

/** The events do not depend on the cut, so a drag does not draw them again. */
export const EventDots = memo(function EventDots({ nodes, tops, height, start, end }: EventDotsProps): ReactElement {
  const options = useMemo<Plot.PlotOptions>(() => {
    const marks = (JSON.parse(tops) as [string, number][]).map(([name, top], index) => {
      const events = nodes.find(({ node }) => node === name)?.events ?? [];
      return Plot.dot(
        events.filter(({ time }) => time !== null && Date.parse(time) >= start && Date.parse(time) <= end),
        {
          x: ({ time }: StoredRow) => new Date(time ?? NaN),
          y: top + EVENTS_HEIGHT / 2,
          r: 4.5,
          fill: seriesColour(index),
          fillOpacity: 0.85,
          stroke: "var(--surface)",
          strokeWidth: 1,
          title: describe,
        },
      );
    });
    return {
      ...MARGINS,
      x: { ...timeScale(start, end), axis: null, grid: true },
      y: { type: "identity", axis: null },
      marks,
    };
  }, [nodes, tops, start, end]);
  return <Chart label="Events over time" height={height} options={options} />;
});
