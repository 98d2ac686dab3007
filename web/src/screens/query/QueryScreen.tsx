import type { ReactElement } from "react";
import { WithCatalog } from "../../data/WithCatalog";
import { Screen, Tabs } from "../../design";
import { navigate, useRoute } from "../../shell/route";
import { SqlQuery } from "./SqlQuery";
import { TrainingSet } from "./TrainingSet";
import "./query.css";

const TABS = [
  { id: "sql", label: "SQL" },
  { id: "training", label: "Training set" },
];

export function QueryScreen(): ReactElement {
  const { parameters } = useRoute();
  const tab = parameters.get("tab") === "training" ? "training" : "sql";
  const choose = (id: string): void => navigate("query", { ...Object.fromEntries(parameters), tab: id });
  return (
    <Screen title="Query" description="Ask the store something new, or take a training set away.">
      <Tabs label="Kinds of query" tabs={TABS} selected={tab} onSelect={choose} />
      <WithCatalog>
        {(facts) => (tab === "sql" ? <SqlQuery facts={facts} /> : <TrainingSet facts={facts} />)}
      </WithCatalog>
    </Screen>
  );
}
