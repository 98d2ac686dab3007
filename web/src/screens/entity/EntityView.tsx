import { type ReactElement, useMemo, useState } from "react";
import { Answered, Warnings } from "../../data/Answered";
import { type Catalog, typedTime } from "../../data/catalog";
import { type Choices, requestOf } from "../../data/ChoicesForm";
import { instantOf } from "../../data/format";
import { type Asked, useAnswer } from "../../data/useAnswer";
import type { GraphFacts } from "../../data/WithCatalog";
import { Badge, EmptyState, LoadingState, Panel } from "../../design";
import { setParameters, useRoute } from "../../shell/route";
import { ExplanationPanel } from "./ExplanationPanel";
import { type TimeSpan, labelReachMs, layOutLanes, spanAround } from "./lanes";
import { StoredRows } from "./StoredRows";
import { type Explanation, type NodeEvents, type Timeline, countRows } from "./timeline";
import { TimelineView } from "./TimelineView";
import { ValuesPanel, useFeaturePage } from "./ValuesPanel";

const EVENTS_OF_ALL_NODES = 5000;
const MOST_EVENTS_OF_A_NODE = 1000;
const MOST_EXPLAINED_ROWS = 500;

/** A cut that is being moved. Meanwhile the link and the axis stay as they were. */
interface Move {
  cut: number;
  span: TimeSpan;
}

/** A time that is typed with no offset is in the graph's zone, and then only the server can say when it is. */
function knownInstant(text: string | undefined, catalog: Catalog): number | undefined {
  const isPlain =
    /^\d{4}-\d\d-\d\d(T[\d:.]+Z)?$/.test(text ?? "") && (text?.endsWith("Z") === true || !catalog.timezone);
  const time = isPlain ? Date.parse(text ?? "") : NaN;
  return Number.isNaN(time) ? undefined : time;
}

/** The axis has the cuts, and all of the events or those in the range that the user has chosen. */
function spanOf(nodes: readonly NodeEvents[], cuts: readonly number[], hasRange: boolean): TimeSpan {
  const times = nodes.flatMap(({ first, last, events }) =>
    hasRange ? [events[0]?.time, events.at(-1)?.time] : [first, last],
  );
  return spanAround([...cuts, ...times.flatMap((time) => (time ? [Date.parse(time)] : []))]);
}

interface TimelinePanelProps {
  facts: GraphFacts;
  choices: Choices;
  nodes: NodeEvents[];
  values: Asked<Timeline>;
  explanation: Explanation | undefined;
  move: Move | undefined;
  setMove: (move?: Move) => void;
}

/** It stays when the values fail at some cut, so that the cut can be moved back. */
function TimelinePanel(props: TimelinePanelProps): ReactElement {
  const { facts, choices, nodes, values, explanation, move, setMove } = props;
  const { catalog, usual } = facts;
  const isOfEvents = catalog.grain === "event";
  const cut = move?.cut ?? knownInstant(choices.cut, catalog) ?? Date.parse(values.answer?.cut ?? "");
  const lanes = layOutLanes(nodes, values.answer?.features ?? []);

  function endMove(): void {
    if (move) setParameters({ cut: typedTime(catalog, move.cut) });
    setMove(undefined);
  }

  function draw(): ReactElement {
    if (Number.isNaN(cut) && values.isLoading) return <LoadingState label="Loading the timeline…" />;
    if (lanes.length === 0) return <EmptyState title="This key has no dated rows" />;
    if (Number.isNaN(cut)) return <EmptyState title="There is no cut to draw" />;
    const hasRange = Boolean(choices.from) || Boolean(choices.to);
    // The usual cut and its labels stay on the axis, which would otherwise shrink when a drag ends.
    const usualCut = knownInstant(usual.cut, catalog) ?? cut;
    const labelsEnd = usualCut + (values.answer ? labelReachMs(values.answer) : 0);
    const span = move?.span ?? spanOf(nodes, hasRange ? [cut] : [cut, usualCut, labelsEnd], hasRange);
    const onMove = isOfEvents ? undefined : (time: number): void => setMove({ cut: time, span });
    return <TimelineView {...{ nodes, lanes, span, cut, explanation, onMove }} onMoveEnd={endMove} />;
  }

  const hint = isOfEvents ? "An event is cut at its own date." : "Drag the cut, or move it with the arrow keys.";
  const absent = values.answer?.known === false && (
    <Badge tone="warning">
      {isOfEvents ? "An export would not hold this event" : "An export at this cut would not hold this entity"}
    </Badge>
  );
  return (
    <Panel title="Timeline" note={`${hint} Times are in UTC.`} actions={absent} className="entity-timeline" flush>
      {draw()}
    </Panel>
  );
}

function EventsPanel({ nodes }: { nodes: readonly NodeEvents[] }): ReactElement {
  return (
    <Panel title="Events" note="Click a value to see only the rows that made it." flush>
      <StoredRows nodes={nodes.map((each) => ({ ...each, total: countRows(each), rows: each.events }))} />
    </Panel>
  );
}

/** One entity's timeline, values and rows. Mount it anew for another key. */
export function EntityView({ facts, choices }: { facts: GraphFacts; choices: Choices }): ReactElement {
  const { catalog, freshness } = facts;
  const { key, from, to } = choices;
  const column = useRoute().parameters.get("column");
  const page = useFeaturePage(catalog);
  const [move, setMove] = useState<Move>();

  // With no columns at all, the server would compute every one.
  const keyColumns = catalog.key.map(({ name }) => name);
  const atCut = { ...requestOf({ key, cut: move ? instantOf(move.cut) : choices.cut }), ...freshness };
  const nodeCount = useMemo(() => new Set(catalog.features.map(({ node }) => node)).size, [catalog]);
  const limit = Math.min(MOST_EVENTS_OF_A_NODE, Math.ceil(EVENTS_OF_ALL_NODES / nodeCount));
  const events = useAnswer<Timeline>({
    path: "/v1/timeline",
    body: { ...requestOf({ key, from, to }), columns: keyColumns, limit, ...freshness },
  });
  const values = useAnswer<Timeline>({
    path: "/v1/timeline",
    body: { ...atCut, columns: [...keyColumns, ...page.names, ...page.forWindows], limit: 0 },
  });
  const explained = useAnswer<Explanation>(
    column ? { path: "/v1/explain", body: { ...atCut, column, limit: MOST_EXPLAINED_ROWS } } : undefined,
  );

  return (
    <Answered asked={events} subject="the timeline">
      {({ nodes }) => (
        <>
          <TimelinePanel {...{ facts, choices, nodes, values, move, setMove }} explanation={explained.answer} />
          <div className="entity-details">
            <ValuesPanel asked={values} page={page} />
            {column ? <ExplanationPanel asked={explained} /> : <EventsPanel nodes={nodes} />}
          </div>
          <Warnings warnings={values.answer?.warnings} />
        </>
      )}
    </Answered>
  );
}
