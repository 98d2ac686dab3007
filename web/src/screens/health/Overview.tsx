import type { ReactElement } from "react";
import { formatBytes, formatCount, formatNumber, formatTime } from "../../data/format";
import { type Column, DataTable, type Figure, Figures, Notice, Panel } from "../../design";
import { ProgressCharts } from "./ProgressCharts";
import { type NodeStatus, type Status, sumOver, troublesOf } from "./status";

type PlacedNode = NodeStatus & { depth: number };

const DEEPEST_INDENT = 8;

/** The nodes come depth first, so each follows the one above it. */
function withDepths(nodes: readonly NodeStatus[]): PlacedNode[] {
  const depths = new Map<string | null, number>();
  return nodes.map((node) => {
    const depth = (depths.get(node.above) ?? -1) + 1;
    depths.set(node.name, depth);
    return { ...node, depth };
  });
}

function ofSource(header: string, width: number, text: (node: NodeStatus) => string): Column<PlacedNode> {
  return { header, width, align: "right", cell: (node) => (node.has_source ? text(node) : "") };
}

const NAME_COLUMNS: Column<PlacedNode>[] = [
  {
    header: "Node",
    width: 180,
    grow: true,
    cell: ({ name, depth, trouble }) => (
      <span
        title={name}
        className={trouble ? "stalled-node" : undefined}
        style={{ marginLeft: 14 * Math.min(Math.max(depth - 1, 0), DEEPEST_INDENT) }}
      >
        {depth > 0 && <span className="muted">└ </span>}
        {name}
      </span>
    ),
  },
  { header: "Role", width: 104, cell: ({ role }) => <span className="muted">{role}</span> },
];
const PROGRESS_COLUMNS = [
  ofSource("Records/s", 104, ({ rate }) => formatCount(rate)),
  ofSource("Lag", 104, ({ lag, partitions }) =>
    lag > 0 && partitions.length === 0 ? formatBytes(lag) : formatCount(lag),
  ),
];
const STORE_COLUMNS = [
  ofSource("Watermark", 184, ({ watermark }) => formatTime(watermark)),
  ofSource("Rows", 124, ({ rows }) => formatCount(rows)),
  ofSource("Late", 96, ({ late }) => formatCount(late)),
  ofSource("Rejected", 96, ({ rejects }) => formatCount(rejects)),
  ofSource("No key", 96, ({ keyless }) => formatCount(keyless)),
];

function outputFigures({ sink, snapshots, shards }: Status): Figure[] {
  const leftOut = (count: number): Partial<Figure> =>
    count > 0 ? { note: `${formatCount(count)} left out`, tone: "warning" } : {};
  const readyShards = shards?.filter(({ state }) => state === "ready").length;
  const figures: (Figure | null | undefined)[] = [
    sink && {
      label: "Sent to the sink",
      value: formatNumber(sink.messages),
      note: `to ${formatTime(sink.cut)}`,
      ...leftOut(sink.skipped),
    },
    snapshots && {
      label: "Snapshots",
      value: formatCount(snapshots.written),
      note: "written",
      ...leftOut(snapshots.skipped),
    },
    shards && {
      label: "Shards ready",
      value: `${readyShards ?? 0} of ${shards.length}`,
      tone: readyShards === shards.length ? "neutral" : "warning",
    },
  ];
  return figures.flatMap((figure) => figure ?? []);
}

function figuresOf(status: Status, isService: boolean): Figure[] {
  const [day = "", time = "00:00:00"] = formatTime(status.watermark).split(" ");
  const rejects = sumOver(status, (node) => node.rejects);
  const age: Figure =
    status.age === null
      ? { label: "Age", value: "–", note: "not caught up", tone: "warning" }
      : { label: "Age", value: `${status.age.toFixed(1)} s`, note: "behind the sources" };
  return [
    ...(isService ? [age] : []),
    { label: "Watermark", value: day, note: status.watermark ? `${time} UTC` : "none" },
    {
      label: "Rows",
      value: formatCount(sumOver(status, (node) => node.rows)),
      note: `${formatBytes(status.bytes)} on disk`,
    },
    {
      label: "Rejected",
      value: formatCount(rejects),
      note: "in quarantine",
      tone: rejects > 0 ? "warning" : "neutral",
    },
    ...(isService ? outputFigures(status) : []),
  ];
}

export function Overview({ status, isService }: { status: Status; isService: boolean }): ReactElement {
  const columns = [...NAME_COLUMNS, ...(isService ? PROGRESS_COLUMNS : []), ...STORE_COLUMNS];
  return (
    <>
      {troublesOf(status).map((trouble) => (
        <Notice key={trouble} tone="danger">
          {trouble}
        </Notice>
      ))}
      <Figures figures={figuresOf(status, isService)} />
      {isService ? (
        <ProgressCharts nodes={status.nodes} />
      ) : (
        <Notice>
          Nothing is following the sources. Rates, lag and drift are on this screen of a service, which{" "}
          <code>cutline run</code> starts.
        </Notice>
      )}
      <Panel title="Nodes" note={`${status.graph} holds ${status.slice}`} flush>
        <DataTable label="Counts of each node" columns={columns} rows={withDepths(status.nodes)} maxRows={14} />
      </Panel>
    </>
  );
}
