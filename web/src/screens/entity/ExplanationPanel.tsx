import type { ReactElement } from "react";
import { Answered, Warnings } from "../../data/Answered";
import { countOf, formatTime } from "../../data/format";
import type { Asked } from "../../data/useAnswer";
import { showValue } from "../../data/Value";
import { Badge, Button, Panel } from "../../design";
import { linkTo, setParameters } from "../../shell/route";
import { StoredRows } from "./StoredRows";
import type { Explanation, TimeWindow } from "./timeline";

const MOST_INPUTS = 6;

function describeWindow({ from, to, includes_from, includes_to, text }: TimeWindow): string {
  const start = from && `${includes_from ? "from" : "after"} ${formatTime(from)}`;
  const end = to && `${includes_to ? "through" : "before"} ${formatTime(to)}`;
  return `${text}: ${[start, end].filter(Boolean).join(", and ")}`;
}

function Reasons({ explanation }: { explanation: Explanation }): ReactElement {
  const { column, value, values, sql, window, inputs, nodes, rows } = explanation;
  const computed = inputs.filter((input) => input.sql);
  const byNode = nodes.map(({ node, rows: total, skipped }) => ({
    node,
    total,
    rows: rows.filter((row) => row.node === node),
    note: skipped
      ? `It passed over ${countOf(skipped, "row")} in the window, for a NULL or for its filter.`
      : undefined,
  }));
  return (
    <>
      <div className="inset explanation">
        <div className="row">
          <a className="truncate" href={linkTo("features", { column })}>
            {column}
          </a>
          =<strong className="truncate">{showValue(values ?? value)}</strong>
          {values && <Badge>in {countOf(explanation.value_count ?? values.length, "row")}</Badge>}
          {!explanation.final && <Badge tone="warning">not known yet</Badge>}
        </div>
        {sql && <code className="wrap">{sql}</code>}
        {computed.slice(0, MOST_INPUTS).map((input) => (
          <code key={input.column} className="muted wrap">
            {input.column} = {input.sql}
            {input.window && `, over ${input.window.text}`}
          </code>
        ))}
        {computed.length > MOST_INPUTS && (
          <span className="muted small">and {countOf(computed.length - MOST_INPUTS, "more step")}</span>
        )}
        {window && <span className="muted small">Window of {describeWindow(window)}</span>}
        <Warnings warnings={explanation.warnings} />
      </div>
      <StoredRows nodes={byNode} />
    </>
  );
}

/** Why a value is what it is: its SQL, its window, and the rows that made it. */
export function ExplanationPanel({ asked }: { asked: Asked<Explanation> }): ReactElement {
  const back = (
    <Button kind="quiet" compact icon="close" onClick={() => setParameters({ column: undefined })}>
      All events
    </Button>
  );
  return (
    <Panel title="Rows behind the value" actions={back} flush>
      <Answered asked={asked} subject="the rows">
        {(explanation) => <Reasons explanation={explanation} />}
      </Answered>
    </Panel>
  );
}
