import {
  Background,
  type Edge,
  Handle,
  MiniMap,
  type Node,
  type NodeProps,
  Position,
  ReactFlow,
  ReactFlowProvider,
  useReactFlow,
} from "@xyflow/react";
import { type ReactElement, type ReactNode, useEffect, useMemo, useRef } from "react";
import { Button, useSize } from "../design";
import type { Size } from "../design/useSize";
import { type Layout, type Shape, layOut } from "./layout";
import "@xyflow/react/dist/base.css";
import "./canvas.css";

export interface Card extends Size {
  name: string;
  content: ReactNode;
  hasProblem?: boolean;
}

export interface Connection {
  from: string;
  to: string;
  label?: string;
  isDashed?: boolean;
}

interface CanvasProps {
  /** Keep these two the same objects for as long as they are the same. */
  cards: readonly Card[];
  connections: readonly Connection[];
  selected: string | undefined;
  onSelect: (name: string) => void;
}

type CardNode = Node<{ card: Card; isDownward: boolean; isChosen: boolean }>;

const MARGIN = 12;
/** The strip that canvas.css keeps for the buttons, so that they cover no card. */
const CONTROLS_HEIGHT = 36;
/** A picture that would fit only if it were smaller than this could not be read, so a part of it is shown. */
const [SMALLEST_FIT, PARTIAL_ZOOM] = [0.45, 0.75];

function CardView({ data: { card, isDownward, isChosen } }: NodeProps<CardNode>): ReactElement {
  return (
    <>
      <Handle type="target" position={isDownward ? Position.Top : Position.Left} isConnectable={false} />
      <button
        type="button"
        className={card.hasProblem ? "card faulty" : "card"}
        aria-label={card.name}
        aria-pressed={isChosen}
      >
        {card.content}
      </button>
      <Handle type="source" position={isDownward ? Position.Bottom : Position.Right} isConnectable={false} />
    </>
  );
}

const NODE_TYPES = { card: CardView };

function fittingZoom(layout: Layout, view: Size): number {
  return Math.min(
    1,
    (view.width - 2 * MARGIN) / layout.width,
    (view.height - CONTROLS_HEIGHT - 2 * MARGIN) / layout.height,
  );
}

/** Boxes are known by their indexes, so that no name of the user's gets into a selector. */
function useDrawing({ cards, connections, selected }: CanvasProps): {
  layout: Layout;
  nodes: CardNode[];
  edges: Edge[];
} {
  const indexes = useMemo(() => new Map(cards.map(({ name }, index) => [name, index])), [cards]);
  const shape = JSON.stringify({
    boxes: cards.map(({ width, height }) => ({ width, height })),
    arrows: connections.map(({ from, to }) => [indexes.get(from) ?? 0, indexes.get(to) ?? 0]),
    gap: connections.some(({ label }) => label) ? 110 : 48,
  } satisfies Shape);
  const layout = useMemo(() => layOut(JSON.parse(shape) as Shape), [shape]);
  const nodes = useMemo(
    () =>
      cards.map((card, index) => ({
        id: String(index),
        type: "card",
        position: layout.positions[index] ?? { x: 0, y: 0 },
        width: card.width,
        height: card.height,
        measured: { width: card.width, height: card.height },
        data: { card, isDownward: layout.isDownward, isChosen: card.name === selected },
      })),
    [cards, layout, selected],
  );
  const edges = useMemo(
    () =>
      connections.map(({ from, to, label, isDashed }, index) => ({
        id: String(index),
        source: String(indexes.get(from)),
        target: String(indexes.get(to)),
        label,
        ariaLabel: `${from} to ${to}`,
        className: `${isDashed ? "dashed" : ""} ${from === selected || to === selected ? "near" : ""}`,
      })),
    [connections, indexes, selected],
  );
  return { layout, nodes, edges };
}

function Drawing(props: CanvasProps): ReactElement {
  const { layout, nodes, edges } = useDrawing(props);
  const frame = useRef<HTMLDivElement>(null);
  const view = useSize(frame);
  const flow = useReactFlow<CardNode>();
  const zoom = fittingZoom(layout, view);
  const chosen = nodes.find(({ data }) => data.isChosen)?.position;

  useEffect(() => {
    if (zoom <= 0 || !flow.viewportInitialized) return;
    void flow.setCenter(layout.width / 2, layout.height / 2, { zoom: zoom < SMALLEST_FIT ? PARTIAL_ZOOM : zoom });
  }, [flow, layout, zoom, view]);

  useEffect(() => {
    if (!chosen || zoom <= 0 || !flow.viewportInitialized) return;
    const now = flow.getViewport();
    const [x, y] = [chosen.x * now.zoom + now.x, chosen.y * now.zoom + now.y];
    const isInView = x >= 0 && y >= 0 && x < view.width - 100 * now.zoom && y < view.height - 50 * now.zoom;
    if (!isInView) void flow.setCenter(chosen.x + 100, chosen.y + 40, { zoom: now.zoom });
  }, [flow, chosen, zoom, view]);

  /** The Tab key may reach a card that is out of view. */
  function revealFocused(target: HTMLElement): void {
    const id = target.matches(".card:focus-visible") && target.parentElement?.dataset.id;
    if (id && zoom < flow.getZoom()) void flow.fitView({ nodes: [{ id }], maxZoom: flow.getZoom() });
  }

  return (
    <div ref={frame} className="canvas" onFocus={({ target }) => revealFocused(target)}>
      <ReactFlow
        nodes={nodes}
        edges={edges}
        nodeTypes={NODE_TYPES}
        minZoom={0.03}
        maxZoom={1.5}
        nodesDraggable={false}
        nodesFocusable={false}
        edgesFocusable={false}
        elementsSelectable={false}
        panActivationKeyCode={null}
        deleteKeyCode={null}
        proOptions={{ hideAttribution: true }}
        onNodeClick={(_, node) => props.onSelect(node.data.card.name)}
      >
        <Background gap={18} />
        {zoom > 0 && zoom < SMALLEST_FIT && (
          <MiniMap pannable style={{ width: 110, height: 110 }} ariaLabel="Overview" />
        )}
      </ReactFlow>
      <div className="canvas-controls">
        <Button kind="quiet" compact icon="plus" aria-label="Zoom in" onClick={() => void flow.zoomIn()} />
        <Button kind="quiet" compact icon="minus" aria-label="Zoom out" onClick={() => void flow.zoomOut()} />
        <Button
          kind="quiet"
          compact
          icon="fit"
          aria-label="Show all"
          onClick={() => void flow.fitView({ maxZoom: 1 })}
        />
      </div>
    </div>
  );
}

/** Cards that are joined by lines, which the user can pan, zoom and choose among. It fills a flex column. */
export function Canvas(props: CanvasProps): ReactElement {
  return (
    <ReactFlowProvider>
      <Drawing {...props} />
    </ReactFlowProvider>
  );
}
