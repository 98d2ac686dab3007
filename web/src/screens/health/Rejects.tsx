import type { ReactElement } from "react";
import { Answered } from "../../data/Answered";
import { formatBytes, formatCount } from "../../data/format";
import { Pager, readSkip } from "../../data/Pager";
import { pathWith, useAnswer } from "../../data/useAnswer";
import { CodeBlock, type Column, DataTable, EmptyState, Panel, SelectField } from "../../design";
import { setParameters, useRoute } from "../../shell/route";
import type { NodeStatus } from "./status";

interface Reject {
  where: string;
  reason: string;
  encoding: "text" | "hex";
  record: string | null;
  bytes: number;
  key: string | null;
}

const PAGE_SIZE = 100;
const SHOWN_BYTES = 2048;
const POLL_MS = 10_000;
const COLUMNS: Column<Reject>[] = [
  { header: "Where", width: 220, cell: ({ where }) => where },
  { header: "Reason", width: 300, grow: true, cell: ({ reason }) => reason },
];

function RejectDetail({ reject }: { reject: Reject }): ReactElement {
  const notes = [
    formatBytes(reject.bytes),
    reject.encoding === "hex" && "in hexadecimal",
    reject.bytes > SHOWN_BYTES && `of which these are the first ${formatBytes(SHOWN_BYTES)}`,
  ];
  return (
    <Panel title="The record" note={reject.where}>
      <p className="wrap">{reject.reason}</p>
      <h3>As it arrived: {notes.filter(Boolean).join(", ")}</h3>
      <CodeBlock label="record" text={reject.record ?? ""} />
      {reject.key !== null && (
        <>
          <h3>Its message's key</h3>
          <CodeBlock label="key" text={reject.key} />
        </>
      )}
    </Panel>
  );
}

function RejectsOfNode({ node, nodes }: { node: NodeStatus; nodes: readonly NodeStatus[] }): ReactElement {
  const { parameters } = useRoute();
  const skip = readSkip(parameters.get("skip"), node.rejects);
  const asked = useAnswer<{ total: number; rejects: Reject[] }>(
    { path: pathWith("/v1/rejects", { node: node.name, skip: String(skip) }) },
    POLL_MS,
  );
  const rejects = asked.answer?.rejects ?? [];
  const selected = readSkip(parameters.get("record"), rejects.length);
  const options = nodes.map(({ name, rejects: count }) => ({ value: name, label: `${name} (${formatCount(count)})` }));
  const actions = (
    <>
      <Pager
        skip={skip}
        size={PAGE_SIZE}
        total={node.rejects}
        onSkip={(next) => setParameters({ skip: String(next), record: undefined })}
      />
      <SelectField
        label="Node"
        hideLabel
        width={180}
        value={node.name}
        options={options}
        onChange={(name) => setParameters({ node: name, skip: undefined, record: undefined })}
      />
    </>
  );
  const reject = rejects[selected];
  return (
    <div className="list-and-detail">
      <Panel title="In quarantine" actions={actions} flush>
        <Answered asked={asked} subject="the rejected records">
          {() => (
            <DataTable
              key={rejects[0]?.where}
              label="Rejected records"
              columns={COLUMNS}
              rows={rejects}
              selected={selected}
              onSelect={(_, index) => setParameters({ record: String(index) })}
            />
          )}
        </Answered>
      </Panel>
      {reject && <RejectDetail reject={reject} />}
    </div>
  );
}

export function Rejects({ nodes }: { nodes: readonly NodeStatus[] }): ReactElement {
  const linked = useRoute().parameters.get("node");
  const rejecting = nodes.filter(({ rejects }) => rejects > 0);
  const node = rejecting.find(({ name }) => name === linked) ?? rejecting[0];
  if (node) return <RejectsOfNode node={node} nodes={rejecting} />;
  return (
    <EmptyState icon="check" title="No record is in quarantine">
      A node with <code>on_error: quarantine</code> keeps its bad records here, each with its reason.
    </EmptyState>
  );
}
