/** What /v1/status says of a store, and of the service that runs it. */
import type { Tone } from "../../design";

interface MayStall {
  trouble: string | null;
}

export interface NodeStatus extends MayStall {
  name: string;
  above: string | null;
  role: string;
  has_source: boolean;
  rows: number;
  late: number;
  rejects: number;
  keyless: number;
  watermark: string | null;
  rate: number;
  /** Offsets if it has partitions, and else bytes. */
  lag: number;
  partitions: unknown[];
}

export interface Status {
  ready: boolean;
  graph: string;
  slice: string;
  bytes: number;
  watermark: string | null;
  age: number | null;
  nodes: NodeStatus[];
  sink: (MayStall & { messages: number; skipped: number; cut: string | null }) | null;
  snapshots: (MayStall & { written: number; skipped: number }) | null;
  checkpoints?: MayStall;
  shards?: { state: string }[];
}

export function troublesOf({ nodes, sink, snapshots, checkpoints }: Status): string[] {
  const outputs = Object.entries({ sink, snapshots, checkpoints }).map(([name, part]) => ({
    name,
    trouble: part?.trouble,
  }));
  return [...nodes, ...outputs].flatMap(({ name, trouble }) => (trouble ? [`${name}: ${trouble}`] : []));
}

export function stateOf(status: Status): { word: string; tone: Tone } {
  if (troublesOf(status).length > 0) return { word: "stalled", tone: "danger" };
  return status.ready ? { word: "ready", tone: "good" } : { word: "catching up", tone: "warning" };
}

export function sumOver(status: Status, count: (node: NodeStatus) => number): number {
  return status.nodes.reduce((sum, node) => sum + (node.has_source ? count(node) : 0), 0);
}
