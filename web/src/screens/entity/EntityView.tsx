import { type ReactElement, useMemo, useState } from "react";
import { Answered, Warnings } from "../../data/Answered";
import { searchFeatures, typedTime } from "../../data/catalog";
import { type Choices, requestOf } from "../../data/ChoicesForm";
import { instantOf } from "../../data/format";
import { Pager, readSkip } from "../../data/Pager";
import { SearchField, useSearch } from "../../data/SearchField";
import { useAnswer } from "../../data/useAnswer";
import { showValue } from "../../data/Value";
import type { GraphFacts } from "../../data/WithCatalog";
import { Badge, type Column, DataTable, EmptyState, Panel } from "../../design";
import { setParameters, useRoute } from "../../shell/route";
import { ExplanationPanel } from "./ExplanationPanel";
import { type TimeSpan, layOutLanes, spanAround } from "./lanes";
import { StoredRows } from "./StoredRows";
import type { Explanation, FeatureValue, NodeEvents, Timeline } from "./timeline";
import { TimelineView } from "./TimelineView";

/** Each step of a drag computes one page of features, so a graph's width does not slow it. */
const FEATURES_ON_A_PAGE = 200;
const EVENTS_OF_ALL_NODES = 5000;
const MOST_EXPLAINED_ROWS = 500;

const VALUE_COLUMNS: Column<FeatureValue>[] = [
  { header: "Feature", width: 170, grow: true, cell: ({ column }) => column },
  {
    header: "Value",
    width: 200,
    align: "right",
    cell: ({ value, final }) => (final ? showValue(value) : <span className="null">not known yet</span>),
  },
  { header: "", width: 76, cell: ({ is_label }) => is_label && <Badge tone="warning">label</Badge> },
];

/** A time that is typed with no offset is in the graph's zone, and then only the server can say when it is. */
function knownInstant(text: string | undefined, { catalog }: GraphFacts): number | undefined {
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

/** One entity's timeline, values and rows. Mount it anew for another key. */
export function EntityView({ facts, choices }: { facts: GraphFacts; choices: Choices }): ReactElement {
  const { catalog, freshness } = facts;
  const { key, from, to } = choices;
  const { parameters } = useRoute();
  const [search, setSearch] = useSearch();
  const found = useMemo(() => searchFeatures(catalog.features, search), [catalog, search]);
  const skip = readSkip(parameters.get("skip"), found.length);
  const column = parameters.get("column") ?? undefined;
  // While the cut moves, the link and the axis stay as they were.
  const [move, setMove] = useState<{ cut: number; span: TimeSpan }>();

  const keyColumns = catalog.key.map(({ name }) => name);
  const columns = [...keyColumns, ...found.slice(skip, skip + FEATURES_ON_A_PAGE).map(({ name }) => name)];
  const atCut = { ...requestOf({ key, cut: move ? instantOf(move.cut) : choices.cut }), ...freshness };
  const nodeCount = useMemo(() => new Set(catalog.features.map(({ node }) => node)).size, [catalog]);
  const limit = Math.min(1000, Math.ceil(EVENTS_OF_ALL_NODES / Math.max(1, nodeCount)));
  const events = useAnswer<Timeline>({
    path: "/v1/timeline",
    body: { ...requestOf({ key, from, to }), columns: keyColumns, limit, ...freshness },
  });
  const values = useAnswer<Timeline>({ path: "/v1/timeline", body: { ...atCut, columns, limit: 0 } });
  const explained = useAnswer<Explanation>(
    column ? { path: "/v1/explain", body: { ...atCut, column, limit: MOST_EXPLAINED_ROWS } } : undefined,
  );

  function endMove(): void {
    if (move) setParameters({ cut: typedTime(catalog, move.cut) });
    setMove(undefined);
  }

  function draw({ nodes }: Timeline, { cut: answeredCut, known, features: all, warnings }: Timeline): ReactElement {
    const features = all.filter((feature) => !keyColumns.includes(feature.column));
    const cut = move?.cut ?? knownInstant(choices.cut, facts) ?? Date.parse(answeredCut ?? "");
    const hasRange = Boolean(from) || Boolean(to);
    // The usual cut stays on the axis, which would otherwise shrink when a drag ends.
    const usualCut = hasRange ? undefined : knownInstant(facts.usual.cut, facts);
    const span = move?.span ?? spanOf(nodes, [cut, usualCut ?? cut], hasRange);
    const lanes = layOutLanes(nodes, features);
    const isOfEvents = catalog.grain === "event";
    const hint = isOfEvents ? "An event is cut at its own date." : "Drag the cut, or move it with the arrow keys.";
    const absent = (
      <Badge tone="warning">
        {isOfEvents ? "An export would not hold this event" : "An export at this cut would not hold this entity"}
      </Badge>
    );
    return (
      <>
        <Warnings warnings={warnings} />
        <Panel
          title="Timeline"
          note={`${hint} Times are in UTC.`}
          actions={!known && absent}
          className="entity-timeline"
          flush
        >
          {lanes.length > 0 && !Number.isNaN(cut) ? (
            <TimelineView
              {...{ nodes, lanes, span, cut }}
              explanation={explained.answer}
              onMove={isOfEvents ? undefined : (time) => setMove({ cut: time, span })}
              onMoveEnd={endMove}
            />
          ) : (
            <EmptyState title="This key has no dated rows" />
          )}
        </Panel>
        <div className="entity-details">
          <Panel
            title="Values"
            actions={
              <Pager
                skip={skip}
                size={FEATURES_ON_A_PAGE}
                total={found.length}
                onSkip={(next) => setParameters({ skip: String(next) })}
              />
            }
            flush
          >
            <div className="inset ruled">
              <SearchField value={search} onChange={setSearch} />
            </div>
            {features.length > 0 ? (
              <DataTable
                label="Values at the cut"
                columns={VALUE_COLUMNS}
                rows={features}
                selected={features.findIndex((feature) => feature.column === column)}
                onSelect={(feature) => setParameters({ column: feature.column })}
              />
            ) : (
              <EmptyState icon="search" title="No feature matches" />
            )}
          </Panel>
          {column ? (
            <ExplanationPanel asked={explained} />
          ) : (
            <Panel title="Events" note="Click a value to see only the rows that made it." flush>
              <StoredRows
                nodes={nodes.map(({ node, rows: total, events: rows, note }) => ({ node, total, rows, note }))}
              />
            </Panel>
          )}
        </div>
      </>
    );
  }

  return (
    <Answered asked={events} subject="the timeline">
      {(ofEvents) => (
        <Answered asked={values} subject="the values">
          {(ofValues) => draw(ofEvents, ofValues)}
        </Answered>
      )}
    </Answered>
  );
}
