import { type ReactElement, useState } from "react";
import { type Choices, ChoicesForm, readChoices } from "../../data/ChoicesForm";
import { useExampleKeys } from "../../data/useExampleKeys";
import { CatchingUpNotice, type GraphFacts, WithCatalog } from "../../data/WithCatalog";
import { EmptyState, Screen } from "../../design";
import { linkTo, navigate, useRoute } from "../../shell/route";
import { EntityView } from "./EntityView";
import "./entity.css";

function Examples({ facts }: { facts: GraphFacts }): ReactElement {
  const keys = useExampleKeys(facts, 6) ?? [];
  const names = facts.catalog.key.map(({ name }) => name).join("|");
  const links = (
    <nav className="toolbar" aria-label="Examples">
      {keys.map((key) => (
        <a key={key} className="button example-key" href={linkTo("entity", { key })}>
          <span className="truncate">{key}</span>
        </a>
      ))}
    </nav>
  );
  return (
    <EmptyState icon="entity" title={`Choose one of ${facts.catalog.parent}`} action={links}>
      Enter its {names} above{keys.length > 0 && ", or start with one of these"}.
    </EmptyState>
  );
}

function Entity({ facts }: { facts: GraphFacts }): ReactElement {
  const { catalog, usual } = facts;
  const { parameters } = useRoute();
  const names = catalog.grain === "event" ? (["key", "from", "to"] as const) : (["key", "cut", "from", "to"] as const);
  const choices = readChoices(parameters, names, { cut: usual.cut });
  // A service's store moves on, so asking again reads it again.
  const [round, setRound] = useState(0);

  function show(typed: Choices): void {
    navigate("entity", { ...Object.fromEntries(parameters), ...typed });
    setRound(round + 1);
  }

  return (
    <Screen
      title="Entity"
      description="Why each value is what it is."
      actions={<ChoicesForm applied={choices} action="Show" onApply={show} />}
    >
      <CatchingUpNotice catalog={catalog} />
      {choices.key ? (
        <EntityView key={`${round} ${choices.key}`} facts={facts} choices={choices} />
      ) : (
        <Examples facts={facts} />
      )}
    </Screen>
  );
}

export function EntityScreen(): ReactElement {
  return <WithCatalog>{(facts) => <Entity facts={facts} />}</WithCatalog>;
}
