import { type ReactElement, type ReactNode, useEffect, useMemo } from "react";
import { Answered, Warnings } from "../../data/Answered";
import { countOf } from "../../data/format";
import { useAnswer } from "../../data/useAnswer";
import { EmptyState, ErrorState, Screen } from "../../design";
import type { RunningGraph } from "../../editing/outline";
import { JobProgress } from "../../shell/JobProgress";
import { setParameters, useRoute } from "../../shell/route";
import { useStore } from "../../shell/store";
import type { Workbench } from "../../shell/workbench";
import { DraftForm, readTargets } from "./DraftForm";
import { type Sampling, linkedSources, sample, sampling, wasSampled } from "./sampling";
import { type Schema, schemaOfGraph } from "./schema";
import { SourcesForm } from "./SourcesForm";
import { TablePanel } from "./TablePanel";
import { TablesPanel } from "./TablesPanel";
import "./schema.css";

function SchemaView({
  schema,
  origin,
  children,
}: {
  schema: Schema;
  origin: string;
  children?: ReactNode;
}): ReactElement {
  const { parameters } = useRoute();
  const { parent, labelled } = readTargets(schema, children ? parameters : new URLSearchParams());
  const named = (wanted: string | null) => schema.tables.find(({ name }) => name === wanted);
  const table = named(parameters.get("table")) ?? named(parent) ?? schema.tables[0];
  return (
    <div className="schema-screen">
      <TablesPanel {...{ schema, origin, parent }} selected={table?.name} labelled={labelled?.name} />
      <div className="stack">
        {children}
        {table && <TablePanel schema={schema} table={table} />}
      </div>
    </div>
  );
}

function GraphSchema(): ReactElement {
  const asked = useAnswer<RunningGraph>({ path: "/v1/graph" });
  const { answer } = asked;
  const schema = useMemo(() => answer && schemaOfGraph(answer.plan, answer.data.rows), [answer]);
  return (
    <Answered asked={asked} subject="the graph's tables">
      {() => schema && <SchemaView schema={schema} origin="as the graph declares them" />}
    </Answered>
  );
}

function FoundSchema({
  found: { sources, schema, fault },
  opened,
}: {
  found: Sampling;
  opened: Workbench;
}): ReactElement {
  if (fault) return <ErrorState title="Could not find tables" message={fault} onRetry={() => void sample(sources)} />;
  if (!schema) return <JobProgress job={opened.discovering} otherwise="Sampling the sources…" />;
  return (
    <>
      {schema.doubts.length > 0 && (
        <details>
          <summary className="muted">{countOf(schema.doubts.length, "doubt")} to check</summary>
          <div className="stack doubts">
            <Warnings warnings={schema.doubts} />
          </div>
        </details>
      )}
      <SchemaView schema={schema} origin="found in a sample">
        <DraftForm schema={schema} sources={sources} job={opened.discovering} />
      </SchemaView>
    </>
  );
}

function Discovery({ opened }: { opened: Workbench }): ReactElement {
  const linked = useRoute().parameters.get("sources");
  const last = useStore(sampling);
  const found = linked === null || linked === linkedSources(last?.sources ?? []) ? last : undefined;
  const offered = linked ?? opened.data_folder ?? opened.file?.path.replace(/[^/]*$/, "") ?? "";
  const readsUnasked = !found && (offered === opened.data_folder || wasSampled(offered));
  useEffect(() => {
    if (readsUnasked) void sample(offered.split("\n"));
  }, [readsUnasked, offered]);

  function read(sources: string[]): void {
    void sample(sources);
    setParameters({ sources: linkedSources(sources) });
  }

  return (
    <Screen title="Schema" description="Find the tables and keys in your data, and choose what to predict.">
      <SourcesForm
        applied={found?.sources ?? offered.split("\n")}
        busy={Boolean(found && !found.schema && !found.fault)}
        onRead={read}
      />
      {found ? (
        <FoundSchema found={found} opened={opened} />
      ) : opened.loaded ? (
        <GraphSchema key={opened.loaded.serial} />
      ) : (
        <EmptyState icon="folder" title="Point at your data">
          Give a folder of files, a topic or a database. Cutline reads a sample of each table.
        </EmptyState>
      )}
    </Screen>
  );
}

export function SchemaScreen({ opened }: { opened: Workbench }): ReactElement {
  if (opened.file) return <Discovery opened={opened} />;
  return (
    <Screen title="Schema" description="The tables that the graph reads, and their keys.">
      <GraphSchema key={opened.loaded?.serial} />
    </Screen>
  );
}
