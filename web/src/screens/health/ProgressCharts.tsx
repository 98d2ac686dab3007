import * as Plot from "@observablehq/plot";
import { type ReactElement, useMemo } from "react";
import { NUMBER_AXIS, TIME_AXIS } from "../../charts/axes";
import { Chart, seriesColour } from "../../charts/Chart";
import { Answered } from "../../data/Answered";
import { DAY_MS, MINUTE_MS, formatBytes, formatNumber, formatTime, instantOf } from "../../data/format";
import { pathWith, useAnswer } from "../../data/useAnswer";
import { EmptyState, Panel, SelectField } from "../../design";
import { setParameters, useRoute } from "../../shell/route";
import type { NodeStatus } from "./status";

interface Point {
  time: string;
  rate: number;
  lag_offsets: number;
  lag_bytes: number;
  watermark: string | null;
}

interface Measure {
  title: string;
  of: (point: Point) => number;
  format: (value: number) => string;
  isTime?: boolean;
}

const POLL_MS = 2000;
const SPANS = [
  { value: "10m", label: "Last 10 minutes" },
  { value: "2h", label: "Last 2 hours" },
  { value: "24h", label: "Last 24 hours" },
];
const RATE: Measure = {
  title: "Records a second",
  of: ({ rate }) => rate,
  format: (rate) => formatNumber(Number(rate.toFixed(1))),
};
const OFFSETS: Measure = { title: "Lag, in offsets", of: ({ lag_offsets }) => lag_offsets, format: formatNumber };
const BYTES: Measure = { title: "Lag, in bytes of files", of: ({ lag_bytes }) => lag_bytes, format: formatBytes };
const WATERMARK: Measure = {
  title: "Watermark",
  of: ({ watermark }) => Date.parse(watermark ?? ""),
  format: (time) => formatTime(instantOf(time)),
  isTime: true,
};

/** A measure that has not moved still gets an axis of some length. */
function axisOf({ isTime }: Measure, values: number[]): Plot.ScaleOptions {
  const [least, most] = [Math.min(...values), Math.max(...values)];
  if (!isTime) return { ...NUMBER_AXIS, domain: [0, Math.max(most, 4)] };
  const margin = Math.max((most - least) / 10, MINUTE_MS);
  const isLong = most - least > 4 * DAY_MS;
  const tickFormat = (time: Date): string => time.toISOString().slice(...(isLong ? [0, 10] : [11, 19]));
  return { ...NUMBER_AXIS, type: "utc", nice: false, ticks: 3, domain: [least - margin, most + margin], tickFormat };
}

/** The same for each chart, so that they can be read side by side. */
function clockAxis(points: readonly Point[]): Plot.ScaleOptions {
  const [start, end] = [Date.parse(points[0]?.time ?? ""), Date.parse(points.at(-1)?.time ?? "")];
  const ticks = [start, (start + end) / 2, end].map((time) => new Date(time));
  return { ...TIME_AXIS, domain: [start, end], ticks, tickFormat: "%H:%M:%S" };
}

function ProgressChart({
  points,
  measure,
  colour,
}: {
  points: Point[];
  measure: Measure;
  colour: string;
}): ReactElement {
  const known = useMemo(() => points.filter((point) => !Number.isNaN(measure.of(point))), [points, measure]);
  const options = useMemo<Plot.PlotOptions>(() => {
    const at = { x: ({ time }: Point) => new Date(time), y: measure.of };
    const title = (point: Point): string => `${formatTime(point.time)}\n${measure.format(measure.of(point))}`;
    return {
      marginLeft: measure.isTime ? 72 : 52,
      marginRight: 28,
      x: clockAxis(points),
      y: axisOf(measure, known.map(measure.of)),
      marks: [
        measure.isTime ? null : Plot.areaY(known, { ...at, fill: colour, fillOpacity: 0.14 }),
        Plot.lineY(known, { ...at, stroke: colour, strokeWidth: 1.75 }),
        Plot.tip(known, Plot.pointerX({ ...at, title })),
      ],
    };
  }, [points, known, measure, colour]);
  const last = known.at(-1);
  return (
    <figure className="progress-chart">
      <figcaption className="row">
        <h3 className="grow">{measure.title}</h3>
        {last && <strong>{measure.format(measure.of(last))}</strong>}
      </figcaption>
      {last ? (
        <Chart label={`${measure.title} over time`} height={170} options={options} />
      ) : (
        <EmptyState title="There is none" />
      )}
    </figure>
  );
}

/** The rate, the lag and the watermark over time, of the node in the link or else of the whole graph. */
export function ProgressCharts({ nodes }: { nodes: readonly NodeStatus[] }): ReactElement {
  const { parameters } = useRoute();
  const sources = nodes.filter(({ has_source }) => has_source);
  const chosen = sources.find(({ name }) => name === parameters.get("node"));
  const span = parameters.get("span") ?? "10m";
  const asked = useAnswer<{ points: Point[] }>(
    { path: pathWith("/v1/history", { node: chosen?.name, span }) },
    POLL_MS,
  );
  const shown = chosen ? [chosen] : sources;
  const lags = [
    ...(shown.some(({ partitions }) => partitions.length > 0) ? [OFFSETS] : []),
    ...(shown.some(({ partitions }) => partitions.length === 0) ? [BYTES] : []),
  ];
  const options = [{ value: "", label: "All nodes" }, ...sources.map(({ name }) => ({ value: name, label: name }))];
  const actions = (
    <>
      <SelectField
        label="Node"
        hideLabel
        width={180}
        value={chosen?.name ?? ""}
        options={options}
        onChange={(node) => setParameters({ node })}
      />
      <SelectField
        label="Span"
        hideLabel
        value={span}
        options={SPANS}
        onChange={(value) => setParameters({ span: value })}
      />
    </>
  );
  return (
    <Panel title="Over time" note="Since the service started, in UTC" actions={actions}>
      <Answered asked={asked} subject="the history">
        {({ points }) =>
          points.length < 2 ? (
            <EmptyState icon="health" title="There is no history yet">
              The service has not run long enough to draw this span.
            </EmptyState>
          ) : (
            <div className="progress-charts">
              {[RATE, ...lags, WATERMARK].map((measure, index) => (
                <ProgressChart key={measure.title} points={points} measure={measure} colour={seriesColour(index)} />
              ))}
            </div>
          )
        }
      </Answered>
    </Panel>
  );
}
