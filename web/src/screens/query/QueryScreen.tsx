import type { ReactElement } from "react";
import { WithCatalog } from "../../data/WithCatalog";
import { Notice, Screen, Tabs } from "../../design";
import { navigate, useRoute } from "../../shell/route";
import type { Workbench } from "../../shell/workbench";
import { SqlQuery } from "./SqlQuery";
import { TrainingSet } from "./TrainingSet";
import "./query.css";

const TABS = [
  { id: "sql", label: "SQL" },
  { id: "training", label: "Training set" },
];

export function QueryScreen({ opened }: { opened: Workbench }): ReactElement {
  const { parameters } = useRoute();
  const tab = parameters.get("tab") === "training" ? "training" : "sql";
  const choose = (id: string): void =>
    navigate("query", { ...Object.fromEntries(parameters), tab: id, format: undefined });
  return (
    <Screen title="Query" description="Ask the store something new, or take a training set away.">
      <Tabs label="Kinds of query" tabs={TABS} selected={tab} onSelect={choose} />
      <WithCatalog>
        {(facts) => (
          <>
            {facts.catalog.is_sliced && opened.mode !== "preview" && (
              <Notice tone="warning">
                The store holds only a slice of the entities, so results and downloads lack the others.
              </Notice>
            )}
            {tab === "sql" ? <SqlQuery facts={facts} /> : <TrainingSet facts={facts} />}
          </>
        )}
      </WithCatalog>
    </Screen>
  );
}
