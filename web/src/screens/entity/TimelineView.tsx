import { type KeyboardEvent, type PointerEvent, type ReactElement, useEffect, useRef } from "react";
import { seriesColour } from "../../charts/Chart";
import { countOf, formatCount, formatTime, instantOf } from "../../data/format";
import { EventDots, TimeAxis } from "./EventDots";
import {
  AXIS_HEIGHT,
  EVENTS_HEIGHT,
  type Lane,
  type LaneWindow,
  type TimeSpan,
  WINDOW_HEIGHT,
  percentAlong,
} from "./lanes";
import { type Explanation, type NodeEvents, countRows } from "./timeline";

interface TimelineViewProps {
  nodes: readonly NodeEvents[];
  lanes: readonly Lane[];
  span: TimeSpan;
  cut: number;
  /** The chosen value, whose windows and rows stand out. */
  explanation: Explanation | undefined;
  /** Called at each step of a move. Without it, the cut is fixed. */
  onMove?: (cut: number) => void;
  onMoveEnd: () => void;
}

/** The rows decide where such a window starts, so its bar is short, and fades out with no start. */
const FRAMED_BY_ROWS = /, (over the newest|since the last gap)/;
const FADING_PERCENT = 8;

function WindowBar({
  window,
  span,
  top,
  isChosen,
}: {
  window: LaneWindow;
  span: TimeSpan;
  top: number;
  isChosen: boolean;
}): ReactElement {
  const fades = FRAMED_BY_ROWS.test(window.text);
  const earliest = window.from ? percentAlong(span, Date.parse(window.from)) : 0;
  const right = window.to ? percentAlong(span, Date.parse(window.to)) : 100;
  const left = fades ? Math.max(earliest, right - FADING_PERCENT) : earliest;
  return (
    <div
      className={`timeline-window${window.isLabel ? " label" : ""}${isChosen ? " chosen" : ""}${fades ? " fading" : ""}`}
      style={{ top, left: `${left}%`, width: `${right - left}%` }}
      title={`${window.text}: ${fades ? "up" : (window.from ?? "the start")} to ${window.to ?? "the end"}`}
    />
  );
}

function LaneMarks({
  lane,
  index,
  span,
  explanation,
}: { lane: Lane; index: number } & Pick<TimelineViewProps, "span" | "explanation">): ReactElement {
  const counted = (explanation?.rows ?? []).flatMap(({ node, time }) =>
    node === lane.node.node && time ? [Date.parse(time)] : [],
  );
  const element = useRef<HTMLDivElement>(null);
  const isChosen = explanation?.node === lane.node.node;
  useEffect(() => {
    if (isChosen) element.current?.scrollIntoView({ block: "nearest" });
  }, [isChosen, lane.top]);
  return (
    <div
      ref={element}
      className="timeline-lane"
      style={{ top: lane.top, height: lane.height, scrollMarginTop: AXIS_HEIGHT, color: seriesColour(index) }}
    >
      {lane.windows.map((window, row) => (
        <WindowBar
          key={row}
          window={window}
          span={span}
          top={EVENTS_HEIGHT + row * WINDOW_HEIGHT}
          isChosen={explanation !== undefined && window.columns.includes(explanation.column)}
        />
      ))}
      {counted
        .filter((time) => time >= span.start && time <= span.end)
        .map((time, row) => (
          <span key={row} className="timeline-counted" style={{ left: `${percentAlong(span, time)}%` }} />
        ))}
    </div>
  );
}

function describeRows(node: NodeEvents): string {
  const rows = countRows(node);
  if (rows === undefined) return "by cut";
  return node.listed < rows ? `${formatCount(node.listed)} of ${formatCount(rows)}` : countOf(rows, "row");
}

function LaneNames({ lane }: { lane: Lane }): ReactElement {
  const { node, note } = lane.node;
  return (
    <div className="timeline-names" style={{ height: lane.height }}>
      <div className="row" style={{ height: EVENTS_HEIGHT }}>
        <strong className="truncate grow" title={node}>
          {node}
        </strong>
        <span className="muted small" title={note}>
          {describeRows(lane.node)}
        </span>
      </div>
      {lane.windows.map(({ text, isLabel }, row) => (
        <div key={row} className="muted small truncate" style={{ height: WINDOW_HEIGHT }} title={text}>
          {isLabel ? `label: ${text}` : text.replace(/^all rows, (over )?/, "")}
        </div>
      ))}
    </div>
  );
}

/** An entity's events, with the windows of its features. The cut is dragged, or moved with the arrow keys. */
export function TimelineView({
  nodes,
  lanes,
  span,
  cut,
  explanation,
  onMove,
  onMoveEnd,
}: TimelineViewProps): ReactElement {
  const height = lanes.reduce((sum, lane) => sum + lane.height, AXIS_HEIGHT);
  const cutPercent = percentAlong(span, cut);

  function moveTo(time: number): void {
    onMove?.(Math.max(span.start, Math.min(span.end, Math.round(time / span.step) * span.step)));
  }

  function followPointer({ currentTarget, clientX, pointerId }: PointerEvent<HTMLElement>): void {
    if (!currentTarget.hasPointerCapture(pointerId)) return;
    const { left, width } = currentTarget.getBoundingClientRect();
    moveTo(span.start + ((clientX - left) / width) * (span.end - span.start));
  }

  function startDrag(event: PointerEvent<HTMLElement>): void {
    if (!onMove || event.button !== 0) return;
    event.preventDefault();
    event.currentTarget.setPointerCapture(event.pointerId);
    event.currentTarget.querySelector<HTMLElement>("[role=slider]")?.focus({ preventScroll: true });
    followPointer(event);
  }

  function followKey(event: KeyboardEvent): void {
    const steps: Partial<Record<string, number>> = {
      ArrowLeft: -1,
      ArrowDown: -1,
      ArrowRight: 1,
      ArrowUp: 1,
      PageDown: -10,
      PageUp: 10,
      Home: -Infinity,
      End: Infinity,
    };
    const count = steps[event.key];
    if (count === undefined || event.altKey) return;
    event.preventDefault();
    moveTo(cut + count * span.step);
  }

  return (
    <div className="timeline">
      <div>
        <div className="timeline-axis" style={{ height: AXIS_HEIGHT }} />
        {lanes.map((lane) => (
          <LaneNames key={lane.node.node} lane={lane} />
        ))}
      </div>
      <div
        className={onMove ? "timeline-plot movable" : "timeline-plot"}
        onPointerDown={startDrag}
        onPointerMove={followPointer}
        onLostPointerCapture={onMoveEnd}
      >
        <TimeAxis start={span.start} end={span.end} />
        <EventDots
          nodes={nodes}
          tops={JSON.stringify(lanes.map(({ node, top }) => [node.node, top]))}
          height={height}
          start={span.start}
          end={span.end}
        />
        <div className="timeline-future" style={{ top: AXIS_HEIGHT, left: `${cutPercent}%` }} />
        {lanes.map((lane, index) => (
          <LaneMarks key={lane.node.node} lane={lane} index={index} span={span} explanation={explanation} />
        ))}
        <div className="timeline-cut" style={{ left: `${cutPercent}%` }}>
          <div
            className="timeline-handle"
            style={{ translate: `-${cutPercent < 6 ? 0 : cutPercent > 94 ? 100 : 50}%` }}
            role="slider"
            tabIndex={0}
            aria-label="The cut"
            aria-readonly={!onMove}
            aria-valuemin={span.start}
            aria-valuemax={span.end}
            aria-valuenow={cut}
            aria-valuetext={instantOf(cut)}
            onKeyDown={followKey}
            onKeyUp={onMoveEnd}
            onBlur={onMoveEnd}
          >
            {formatTime(instantOf(cut))}
          </div>
        </div>
      </div>
    </div>
  );
}
