import type { ReactElement } from "react";
import { Answered, Warnings } from "../../data/Answered";
import { type Choices, ChoicesForm, linkedChoices, readChoices, requestOf } from "../../data/ChoicesForm";
import { formatCount } from "../../data/format";
import { useAnswer } from "../../data/useAnswer";
import type { GraphFacts } from "../../data/WithCatalog";
import { Badge, EmptyState, Figures, Notice, Panel } from "../../design";
import { linkTo, setParameters, useRoute } from "../../shell/route";
import { type EdgeMatches, MatchRates } from "./MatchRates";

interface Finding {
  kind: string;
  leak: boolean;
  column: string;
  message: string;
}

interface AuditReport {
  rows: number;
  sampled_rows: number;
  leaks: number;
  findings: Finding[];
  edges: EdgeMatches[];
  skipped: string[];
  warnings: string[];
}

function Findings({ findings, outputs }: { findings: readonly Finding[]; outputs: ReadonlySet<string> }): ReactElement {
  if (findings.length === 0) return <EmptyState icon="check" title="The audit found nothing" />;
  return (
    <ul className="findings" tabIndex={0} aria-label="List of findings">
      {findings.map(({ kind, leak, column, message }, index) => (
        <li key={index}>
          <div className="row">
            <Badge tone={leak ? "danger" : "warning"}>{leak ? "leak" : "may mislead"}</Badge>
            <strong className="truncate">
              {outputs.has(column) ? <a href={linkTo("features", { column })}>{column}</a> : column}
            </strong>
            <span className="muted small">{kind.replaceAll("_", " ")}</span>
          </div>
          <p className="wrap">{message}</p>
        </li>
      ))}
    </ul>
  );
}

export function Audit({ facts: { catalog, usual } }: { facts: GraphFacts }): ReactElement {
  const { parameters } = useRoute();
  const choices =
    catalog.grain === "event"
      ? readChoices(parameters, ["from", "to", "percent"], { from: usual.firstEvent, percent: usual.percent })
      : readChoices(parameters, ["from", "to", "every", "percent"], usual);
  const asked = useAnswer<AuditReport>({ path: "/v1/audit", body: requestOf(choices) });

  function audit(typed: Choices): void {
    setParameters(linkedChoices(typed, usual));
    asked.askAgain();
  }

  return (
    <>
      <ChoicesForm applied={choices} action="Audit again" busy={asked.isLoading} onApply={audit} />
      <Answered asked={asked} subject="the audit">
        {({ rows, sampled_rows, leaks, findings, edges, skipped, warnings }) => (
          <>
            <Figures
              figures={[
                {
                  label: "Leaks",
                  value: formatCount(leaks),
                  note: "ways to see the future",
                  tone: leaks > 0 ? "danger" : "good",
                },
                {
                  label: "Other findings",
                  value: formatCount(findings.filter(({ leak }) => !leak).length),
                  note: "that may mislead a model",
                },
                {
                  label: "Rows",
                  value: formatCount(rows),
                  note: sampled_rows < rows ? `${formatCount(sampled_rows)} in the sample` : "all examined",
                },
              ]}
            />
            <Panel title="Findings" flush>
              <Findings findings={findings} outputs={new Set(catalog.features.map(({ name }) => name))} />
            </Panel>
            {skipped.map((text) => (
              <Notice key={text}>{text}</Notice>
            ))}
            <MatchRates edges={edges} />
            <Warnings warnings={warnings} />
          </>
        )}
      </Answered>
    </>
  );
}
