import type { ReactElement } from "react";
import { Answered, Warnings } from "../../data/Answered";
import { type Choices, ChoicesForm, readChoices, requestOf } from "../../data/ChoicesForm";
import { countOf, formatCount, formatTime } from "../../data/format";
import { readSkip } from "../../data/Pager";
import { useAnswer } from "../../data/useAnswer";
import { type Value, showValue, valueColumn } from "../../data/Value";
import type { GraphFacts } from "../../data/WithCatalog";
import { Badge, type Column, DataTable, EmptyState, type Figure, Figures, Notice, Panel } from "../../design";
import { linkTo, setParameters, useRoute } from "../../shell/route";

interface Difference {
  verdict: "equal" | "wrong" | "unknown";
  cause: string | null;
  key: string | null;
  cut: string;
  served_at: string;
  line: string;
  /** Why the row could not be computed again. */
  failure: string | null;
  columns: { column: string; served: Value; then?: Value; today: Value }[];
  late_records: { node: string; place: string }[];
  more_late_records: number;
}

interface ReplayReport extends Record<
  "rows" | "equal" | "wrong" | "unknown" | "changed" | "torn_lines" | "dropped",
  number
> {
  first_served: string | null;
  last_served: string | null;
  causes: { cause: string; rows: number; message: string }[];
  differences: Difference[];
  more_differences: number;
  /** Why the replay failed, if it did. */
  fault?: string | null;
  warnings?: string[];
}

const VERDICTS = {
  wrong: <Badge tone="danger">wrong</Badge>,
  unknown: <Badge tone="warning">unknown</Badge>,
  equal: <Badge tone="accent">changed since</Badge>,
};
const COLUMNS: Column<Difference>[] = [
  { header: "Verdict", width: 136, cell: ({ verdict }) => VERDICTS[verdict] },
  { header: "Key", width: 120, cell: ({ key }) => showValue(key) },
  { header: "Served at", width: 176, cell: ({ served_at }) => formatTime(served_at) },
  { header: "Columns", width: 140, grow: true, cell: ({ columns }) => columns.map(({ column }) => column).join(", ") },
];

function figuresOf({ rows, equal, wrong, unknown, changed, first_served }: ReplayReport): Figure[] {
  return [
    { label: "Replayed", value: formatCount(rows), note: `since ${formatTime(first_served)}` },
    {
      label: "Right",
      value: formatCount(equal),
      note: "as of their commits",
      tone: equal === rows ? "good" : "neutral",
    },
    {
      label: "Wrong",
      value: formatCount(wrong),
      note: "when they were served",
      tone: wrong > 0 ? "danger" : "neutral",
    },
    {
      label: "Unknown",
      value: formatCount(unknown),
      note: "cannot be replayed",
      tone: unknown > 0 ? "warning" : "neutral",
    },
    { label: "Changed since", value: formatCount(changed), note: "differ today" },
  ];
}

function DifferenceDetail({ difference, hasCuts }: { difference: Difference; hasCuts: boolean }): ReactElement {
  const { key, cut, line, failure, columns: rows, late_records, more_late_records } = difference;
  const columns = [
    valueColumn("Column", rows, ({ column }) => column),
    valueColumn("Served", rows, ({ served }) => served),
    valueColumn("At its commit", rows, ({ then }) => then),
    valueColumn("Today", rows, ({ today }) => today),
  ];
  const link = key !== null && (
    <a href={linkTo("entity", { key, cut: hasCuts ? cut : undefined, column: rows[0]?.column })}>See its timeline</a>
  );
  return (
    <Panel title="The row" note={line} actions={link} flush>
      <div className="inset">{failure && <Notice tone="danger">{failure}</Notice>}</div>
      <DataTable label="Values that differ" columns={columns} rows={rows} />
      {late_records.length > 0 && (
        <div className="inset late-records">
          <h3>Records that came later</h3>
          {late_records.map(({ node, place }, index) => (
            <div key={index} className="wrap">
              <code>{place}</code> <span className="muted">in {node}</span>
            </div>
          ))}
          {more_late_records > 0 && <div className="muted">and {formatCount(more_late_records)} more</div>}
        </div>
      )}
    </Panel>
  );
}

function Report({ report, hasCuts }: { report: ReplayReport; hasCuts: boolean }): ReactElement {
  const { differences, more_differences, causes, dropped, torn_lines } = report;
  const selected = readSkip(useRoute().parameters.get("row"), differences.length);
  const difference = differences[selected];
  const gaps = [
    ...causes.map(({ rows, message }) => `${countOf(rows, "row")} could not be replayed: ${message}`),
    ...(dropped > 0 ? [`The service could not log ${countOf(dropped, "row")}.`] : []),
    ...(torn_lines > 0 ? [`The log has ${countOf(torn_lines, "incomplete line")}.`] : []),
  ];
  return (
    <>
      {report.rows > 0 ? (
        <Figures figures={figuresOf(report)} />
      ) : (
        <EmptyState title="The log has no rows for this time" />
      )}
      {report.fault && <Notice tone="danger">{report.fault}</Notice>}
      <Warnings warnings={[...gaps, ...(report.warnings ?? [])]} />
      {report.rows > 0 && report.equal === report.rows && (
        <Notice tone="good">Every row that was replayed was right when it was served.</Notice>
      )}
      {difference && (
        <div className="list-and-detail">
          <Panel title="Differences" note={more_differences > 0 && `and ${formatCount(more_differences)} more`} flush>
            <DataTable
              label="Rows that differ"
              columns={COLUMNS}
              rows={differences}
              selected={selected}
              onSelect={(_, index) => setParameters({ row: String(index) })}
            />
          </Panel>
          <DifferenceDetail difference={difference} hasCuts={hasCuts} />
        </div>
      )}
    </>
  );
}

export function Replay({ facts: { catalog } }: { facts: GraphFacts }): ReactElement {
  const choices = readChoices(useRoute().parameters, ["from", "to", "percent"]);
  const asked = useAnswer<ReplayReport>(catalog.has_log ? { path: "/v1/replay", body: requestOf(choices) } : undefined);

  function replay(typed: Choices): void {
    setParameters({ ...typed, row: undefined });
    asked.askAgain();
  }

  if (!catalog.has_log)
    return (
      <EmptyState title="The graph keeps no log">
        Give it <code>{"log: {to: served}"}</code>, and a service records the rows that it serves. A replay then shows
        whether each was right.
      </EmptyState>
    );
  return (
    <>
      <ChoicesForm applied={choices} action="Replay again" busy={asked.isLoading} onApply={replay} />
      <Answered asked={asked} subject="the replay">
        {(report) => <Report report={report} hasCuts={catalog.grain === "entity"} />}
      </Answered>
    </>
  );
}
