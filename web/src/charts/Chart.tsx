import * as Plot from "@observablehq/plot";
import { type ReactElement, useLayoutEffect, useRef } from "react";
import { useSize } from "../design";
import "./charts.css";

interface ChartProps {
  /** Says what it shows, for those who cannot see it. */
  label: string;
  height: number;
  /** The chart is drawn again whenever this is another object. */
  options: Plot.PlotOptions;
}

/** A chart as wide as its parent, in the design system's colours. */
export function Chart({ label, height, options }: ChartProps): ReactElement {
  const frame = useRef<HTMLDivElement>(null);
  const { width } = useSize(frame);
  useLayoutEffect(() => {
    if (width === 0) return;
    const drawn = Plot.plot({ width, height, marginTop: 12, marginRight: 16, marginLeft: 52, ...options });
    frame.current?.append(drawn);
    return () => drawn.remove();
  }, [width, height, options]);
  return <div ref={frame} className="chart" role="img" aria-label={label} style={{ height }} />;
}

export function seriesColour(index: number): string {
  return `var(--series-${(index % 6) + 1})`;
}

export function Legend({
  items,
}: {
  items: readonly { label: string; colour: string; opacity?: number }[];
}): ReactElement {
  return (
    <ul className="legend">
      {items.map(({ label, colour, opacity }) => (
        <li key={label}>
          <span style={{ background: colour, opacity }} />
          <span className="truncate">{label}</span>
        </li>
      ))}
    </ul>
  );
}
