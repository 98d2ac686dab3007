import type { ReactElement } from "react";
import { ChoiceFields, readChoices, requestOf, useDraft, withUsual } from "../../data/ChoicesForm";
import { useAnswer } from "../../data/useAnswer";
import type { Preview } from "../../data/useExampleKeys";
import type { GraphFacts } from "../../data/WithCatalog";
import { Button, Checkbox } from "../../design";
import { setParameters, useRoute } from "../../shell/route";
import { ResultPanel } from "./ResultPanel";

/** Every feature and label, over a range of cuts or of events. */
export function TrainingSet({ facts: { catalog, usual } }: { facts: GraphFacts }): ReactElement {
  const { parameters } = useRoute();
  const { from, to, every } = usual;
  const isOfEvents = catalog.grain === "event";
  const defaults = isOfEvents ? { from: usual.firstEvent } : { from, to, every };
  const step = isOfEvents ? [] : (["every"] as const);
  const choices = readChoices(parameters, ["from", "to", ...step, "percent", "keys"], defaults);
  const [draft, setDraft] = useDraft(choices);
  const typed = withUsual(draft, defaults);
  const hasLabels = catalog.features.some(({ is_label }) => is_label);
  const isFinalOnly = hasLabels && parameters.get("labels") !== "any";
  const query = { sql: "select * from features", final_only: isFinalOnly };
  const request = { ...query, ...requestOf(choices) };
  const asked = useAnswer<Preview>({ path: "/v1/query/preview", body: request });

  function run(): void {
    setDraft(typed);
    setParameters(typed);
  }

  return (
    <>
      <form
        className="toolbar"
        onSubmit={(event) => {
          event.preventDefault();
          run();
        }}
      >
        <ChoiceFields choices={draft} onChange={setDraft} />
        <Button type="submit" busy={asked.isLoading}>
          Apply
        </Button>
        {hasLabels && (
          <Checkbox
            label="Only rows whose labels are final"
            checked={isFinalOnly}
            onChange={(checked) => setParameters({ ...typed, labels: checked ? undefined : "any" })}
          />
        )}
      </form>
      <ResultPanel
        request={request}
        asked={asked}
        typed={{ request: { ...query, ...requestOf(typed) }, run }}
        usualFormat="jsonl"
        fileStem="training-set"
      />
    </>
  );
}
