import type * as Plot from "@observablehq/plot";
import { formatTick } from "../data/format";

export const TIME_AXIS: Plot.ScaleOptions = { type: "utc", label: null, tickSize: 0, tickPadding: 8, tickSpacing: 60 };
export const NUMBER_AXIS: Plot.ScaleOptions = {
  type: "linear",
  label: null,
  grid: true,
  nice: true,
  ticks: 4,
  tickSize: 0,
  tickPadding: 8,
  tickFormat: formatTick,
};
