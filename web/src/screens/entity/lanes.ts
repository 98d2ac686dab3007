/** Where each thing lies on an entity's timeline: a lane for each dated node, with its windows below its events. */
import { DAY_MS, HOUR_MS, MINUTE_MS, SECOND_MS } from "../../data/format";
import type { FeatureValue, NodeEvents, TimeWindow, Timeline } from "./timeline";

export const AXIS_HEIGHT = 56;
export const EVENTS_HEIGHT = 36;
export const WINDOW_HEIGHT = 22;
const LANE_GAP = 8;

export interface LaneWindow extends TimeWindow {
  isLabel: boolean;
  columns: string[];
}

export interface Lane {
  node: NodeEvents;
  top: number;
  height: number;
  windows: LaneWindow[];
}

export interface TimeSpan {
  start: number;
  end: number;
  /** What a dragged cut is rounded to, and how far an arrow key moves it. */
  step: number;
}

function windowsByNode(features: readonly FeatureValue[]): Map<string, Map<string, LaneWindow>> {
  const nodes = new Map<string, Map<string, LaneWindow>>();
  for (const { column, is_label, windows } of features) {
    for (const window of windows) {
      const distinct = nodes.get(window.node) ?? new Map<string, LaneWindow>();
      const identity = JSON.stringify(window);
      const shared = distinct.get(identity) ?? { ...window, isLabel: is_label, columns: [] };
      shared.columns.push(column);
      shared.isLabel &&= is_label;
      nodes.set(window.node, distinct.set(identity, shared));
    }
  }
  return nodes;
}

/** So the shortest window lies next to the events, and labels come last. */
function latestStartFirst(a: LaneWindow, b: LaneWindow): number {
  const startOf = ({ from }: LaneWindow): number => (from ? Date.parse(from) : Number.MIN_SAFE_INTEGER);
  return Number(a.isLabel) - Number(b.isLabel) || startOf(b) - startOf(a);
}

/** How far past the cut the labels look. */
export function labelReachMs({ cut, features }: Timeline): number {
  const ends = features.flatMap(({ windows }) =>
    windows.flatMap(({ to }) => (to && cut ? [Date.parse(to) - Date.parse(cut)] : [])),
  );
  return Math.max(0, ...ends);
}

export function layOutLanes(nodes: readonly NodeEvents[], features: readonly FeatureValue[]): Lane[] {
  const windowsOf = windowsByNode(features);
  let bottom = AXIS_HEIGHT;
  return nodes
    .filter((node) => node.first !== null || windowsOf.has(node.node))
    .map((node) => {
      const windows = [...(windowsOf.get(node.node)?.values() ?? [])].sort(latestStartFirst);
      const height = EVENTS_HEIGHT + (windows.length > 0 ? windows.length * WINDOW_HEIGHT + LANE_GAP : 0);
      bottom += height;
      return { node, top: bottom - height, height, windows };
    });
}

/** It holds all of the times, with a margin, and starts and ends on a step. */
export function spanAround(times: readonly number[]): TimeSpan {
  const [first, last] = [Math.min(...times), Math.max(...times)];
  const length = last - first || 30 * DAY_MS;
  const step = [DAY_MS, HOUR_MS, MINUTE_MS].find((unit) => length >= 20 * unit) ?? SECOND_MS;
  const margin = length / (last > first ? 16 : 2);
  return { start: Math.floor((first - margin) / step) * step, end: Math.ceil((last + margin) / step) * step, step };
}

/** How far along the span a time lies, from 0 to 100. */
export function percentAlong({ start, end }: TimeSpan, time: number): number {
  return Math.max(0, Math.min(100, (100 * (time - start)) / (end - start)));
}
