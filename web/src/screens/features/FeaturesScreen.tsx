import { type ReactElement, useMemo } from "react";
import { Answered } from "../../data/Answered";
import { type Feature, searchFeatures } from "../../data/catalog";
import { type Choices, ChoicesForm, linkedChoices, readChoices, requestOf } from "../../data/ChoicesForm";
import { formatCount } from "../../data/format";
import { SearchField, useSearch } from "../../data/SearchField";
import { useAnswer } from "../../data/useAnswer";
import { useExampleKeys } from "../../data/useExampleKeys";
import { CatchingUpNotice, type GraphFacts, WithCatalog } from "../../data/WithCatalog";
import { Badge, CodeBlock, type Column, DataTable, EmptyState, Panel, Screen } from "../../design";
import { setParameters, useRoute } from "../../shell/route";
import { FeatureProfile } from "./FeatureProfile";
import { Lineage } from "./Lineage";
import { type Profile, chooseCut, profileOfColumn } from "./profile";
import { Usage } from "./Usage";
import "./features.css";

const COLUMNS: Column<Feature>[] = [
  { header: "Name", width: 160, grow: true, cell: ({ name }) => name },
  {
    header: "Type",
    width: 112,
    cell: ({ type, is_label }) =>
      is_label ? <Badge tone="warning">label</Badge> : <span className="muted">{type}</span>,
  },
];

function FeatureDetail({
  facts,
  feature,
  choices,
}: {
  facts: GraphFacts;
  feature: Feature;
  choices: Choices;
}): ReactElement {
  const body = { columns: [feature.name], ...requestOf(choices), ...facts.freshness };
  const profile = useAnswer<Profile>({ path: "/v1/profile", body });
  const exampleKeys = useExampleKeys(facts, 1);
  const cuts = profile.answer && profileOfColumn(profile.answer, feature.name)?.cuts;
  const shown = chooseCut(cuts ?? [], useRoute().parameters.get("at"));
  const awaitsCut = feature.is_label && profile.isOutdated;
  return (
    <section className="feature" aria-label="Feature">
      <header className="feature-heading">
        <h2>{feature.name}</h2>
        <Badge tone={feature.is_label ? "warning" : "accent"}>{feature.is_label ? "label" : feature.kind}</Badge>
        <Badge>{feature.type}</Badge>
        {feature.tags?.map((tag) => (
          <Badge key={tag}>#{tag}</Badge>
        ))}
        {feature.node && <span className="muted wrap">of {feature.node}</span>}
        {feature.is_label && feature.windows.length > 0 && (
          <span className="wrap">Window: {feature.windows.join("; ")}</span>
        )}
      </header>
      {feature.sql && <CodeBlock label="SQL" text={feature.sql} />}
      <div className="feature-profile">
        <Answered asked={profile} subject="the profile">
          {(answer) => <FeatureProfile profile={answer} name={feature.name} />}
        </Answered>
      </div>
      <Panel title="Lineage" note="What it is computed from, down to the sources">
        <Lineage key={feature.name} column={feature.name} />
      </Panel>
      <Usage facts={facts} feature={feature} exampleKeys={awaitsCut ? undefined : exampleKeys} shown={shown} />
    </section>
  );
}

function Features({ facts }: { facts: GraphFacts }): ReactElement {
  const { catalog, usual } = facts;
  const { parameters } = useRoute();
  const [search, setSearch] = useSearch();
  const found = useMemo(() => searchFeatures(catalog.features, search), [catalog, search]);
  const linked = parameters.get("column");
  const feature = linked ? catalog.features.find(({ name }) => name === linked) : found[0];
  const choices = readChoices(parameters, ["from", "to", "every", "percent"], usual);
  const form = (
    <ChoicesForm applied={choices} action="Apply" onApply={(typed) => setParameters(linkedChoices(typed, usual))} />
  );
  return (
    <Screen title="Features" description="How each is made, and how its values move." actions={form}>
      <CatchingUpNotice catalog={catalog} />
      <div className="features grow">
        <Panel
          title="All features"
          note={`${formatCount(found.length)} of ${formatCount(catalog.features.length)}`}
          flush
        >
          <div className="inset ruled">
            <SearchField value={search} onChange={setSearch} />
          </div>
          {found.length > 0 ? (
            <DataTable
              label="List of features"
              columns={COLUMNS}
              rows={found}
              selected={feature ? found.indexOf(feature) : -1}
              onSelect={({ name }) => setParameters({ column: name })}
            />
          ) : (
            <EmptyState icon="search" title={search ? "No feature matches" : "The graph has no features"} />
          )}
        </Panel>
        {feature ? (
          <FeatureDetail facts={facts} feature={feature} choices={choices} />
        ) : (
          <EmptyState icon="features" title={linked ? `There is no feature ${linked}` : "No feature is chosen"} />
        )}
      </div>
    </Screen>
  );
}

export function FeaturesScreen(): ReactElement {
  return <WithCatalog>{(facts) => <Features facts={facts} />}</WithCatalog>;
}
