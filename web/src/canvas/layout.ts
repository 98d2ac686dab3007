/** Places boxes in layers, so that arrows run one way and seldom cross. */
import dagre, { type GraphLabel, type NodeLabel } from "@dagrejs/dagre";
import type { Size } from "../design/useSize";

export interface Shape {
  boxes: Size[];
  /** The indexes of each arrow's two boxes. */
  arrows: [number, number][];
  /** The room between layers. */
  gap: number;
}

export interface Layout extends Size {
  isDownward: boolean;
  /** Of each box's top left corner. */
  positions: { x: number; y: number }[];
}

function layOutOneWay({ boxes, arrows, gap }: Shape, isDownward: boolean): Layout {
  const graph = new dagre.graphlib.Graph<GraphLabel, NodeLabel>();
  graph.setGraph({ rankdir: isDownward ? "TB" : "LR", nodesep: 20, ranksep: gap });
  boxes.forEach((size, index) => graph.setNode(String(index), { ...size }));
  // Siblings then keep the order in which they were given.
  for (const [from, to] of arrows.toReversed()) if (from !== to) graph.setEdge(String(from), String(to), {});
  dagre.layout(graph);
  const positions = boxes.map(({ width, height }, index) => {
    const { x = 0, y = 0 } = graph.node(String(index));
    return { x: x - width / 2, y: y - height / 2 };
  });
  const { width = 0, height = 0 } = graph.graph();
  return { isDownward, positions, width, height };
}

/** Downward or to the right, whichever fits a landscape view at the larger size. */
export function layOut(shape: Shape): Layout {
  const [down, right] = [layOutOneWay(shape, true), layOutOneWay(shape, false)];
  const extent = ({ width, height }: Size): number => Math.max(width / 1.2, height);
  return extent(down) <= extent(right) ? down : right;
}
