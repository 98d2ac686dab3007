import type { ReactElement } from "react";
import { Answered } from "../../data/Answered";
import { countOf } from "../../data/format";
import { pathWith, useAnswer } from "../../data/useAnswer";
import { Badge } from "../../design";

interface Step {
  name: string;
  type: string;
  depth: number;
  node: string | null;
  kind: string;
  formula: string | null;
  repeated: boolean;
}

const DEEPEST_INDENT = 12;
const MOST_STEPS = 300;

function LineageStep({ step }: { step: Step }): ReactElement {
  return (
    <li aria-level={step.depth + 1} style={{ marginLeft: 20 * Math.min(step.depth, DEEPEST_INDENT) }}>
      <div className="row">
        <code className="wrap">{step.name}</code>
        <Badge>{step.type}</Badge>
        <span className="muted small truncate">
          {step.repeated ? "as above" : step.node && `${step.kind} of ${step.node}`}
        </span>
      </div>
      {!step.repeated && step.formula && <code className="muted wrap">{step.formula}</code>}
    </li>
  );
}

/** Every step from a column down to the sources' fields. */
export function Lineage({ column }: { column: string }): ReactElement {
  const asked = useAnswer<{ steps: Step[] }>({ path: pathWith("/v1/lineage", { column }) });
  return (
    <Answered asked={asked} subject="the lineage">
      {({ steps }) => (
        <ul className="lineage" aria-label="Lineage">
          {steps.slice(0, MOST_STEPS).map((step, index) => (
            <LineageStep key={index} step={step} />
          ))}
          {steps.length > MOST_STEPS && (
            <li className="muted">
              <code>cutline plan --lineage</code> shows the other {countOf(steps.length - MOST_STEPS, "step")}.
            </li>
          )}
        </ul>
      )}
    </Answered>
  );
}
