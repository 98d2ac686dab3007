import { type ReactElement, useState } from "react";
import { Answered } from "../data/Answered";
import { type Choices, ChoicesForm, requestOf } from "../data/ChoicesForm";
import { useAnswer } from "../data/useAnswer";
import { type GraphFacts, WithCatalog } from "../data/WithCatalog";
import { type Diff, DiffReport } from "./DiffReport";

interface GraphDiffProps {
  /** The text of the edited graph. */
  graph: string;
  /** A route that takes and answers what /v1/diff does. */
  path?: string;
  /** The cut to start with. */
  cut?: string;
}

function Comparison({
  graph,
  path = "/v1/diff",
  cut,
  facts: { catalog, usual },
}: GraphDiffProps & { facts: GraphFacts }): ReactElement {
  const times = catalog.grain === "event" ? { from: usual.firstEvent, to: "" } : { cut: cut ?? usual.cut };
  const [choices, setChoices] = useState<Choices>({ ...times, percent: usual.percent });
  const asked = useAnswer<Diff>({ path, body: { graph, limit: 5, ...requestOf(choices) } });
  return (
    <>
      <ChoicesForm applied={choices} action="Compare" busy={asked.isLoading} onApply={setChoices} />
      <Answered asked={asked} subject="the differences">
        {(diff) => <DiffReport diff={diff} />}
      </Answered>
    </>
  );
}

/** Compares an edited graph with the one that the workbench has open, at a cut and on a slice. */
export function GraphDiff(props: GraphDiffProps): ReactElement {
  return (
    <div className="stack">
      <WithCatalog>{(facts) => <Comparison {...props} facts={facts} />}</WithCatalog>
    </div>
  );
}
