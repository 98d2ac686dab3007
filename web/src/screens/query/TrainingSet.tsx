import type { ReactElement } from "react";
import { ChoicesForm, readChoices, requestOf } from "../../data/ChoicesForm";
import { useAnswer } from "../../data/useAnswer";
import type { Preview } from "../../data/useExampleKeys";
import type { GraphFacts } from "../../data/WithCatalog";
import { Checkbox } from "../../design";
import { setParameters, useRoute } from "../../shell/route";
import { ResultPanel } from "./ResultPanel";

/** Every feature and label, over a range of cuts or of events. */
export function TrainingSet({ facts: { catalog, usual } }: { facts: GraphFacts }): ReactElement {
  const { parameters } = useRoute();
  const { from, to, every } = usual;
  const choices =
    catalog.grain === "event"
      ? readChoices(parameters, ["from", "to", "percent", "keys"], { from: usual.firstEvent })
      : readChoices(parameters, ["from", "to", "every", "percent", "keys"], { from, to, every });
  const hasLabels = catalog.features.some(({ is_label }) => is_label);
  const isFinalOnly = hasLabels && parameters.get("labels") !== "any";
  const request = { sql: "select * from features", final_only: isFinalOnly, ...requestOf(choices) };
  const asked = useAnswer<Preview>({ path: "/v1/query/preview", body: request });
  return (
    <>
      <div className="toolbar">
        <ChoicesForm applied={choices} action="Apply" busy={asked.isLoading} onApply={setParameters} />
        {hasLabels && (
          <Checkbox
            label="Only rows whose labels are final"
            checked={isFinalOnly}
            onChange={(checked) => setParameters({ labels: checked ? undefined : "any" })}
          />
        )}
      </div>
      <ResultPanel request={request} asked={asked} fileStem="training-set" />
    </>
  );
}
