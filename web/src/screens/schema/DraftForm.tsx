import { type ReactElement, useState } from "react";
import { Button, Checkbox, Notice, Panel, SelectField, TextField } from "../../design";
import { ask, messageOf } from "../../shell/client";
import { describeJob } from "../../shell/JobProgress";
import { setParameters, useRoute } from "../../shell/route";
import type { Job } from "../../shell/workbench";
import { DraftDialog, type Drafted } from "./DraftDialog";
import { type Schema, type Table, keyKindOf } from "./schema";

/** No column has this name, since discovery makes names of words. */
const FRAGMENT = "(sql)";

/** The link's parent and label, where the schema has them. */
export function readTargets(schema: Schema, parameters: URLSearchParams): { parent: string; labelled?: Table } {
  const linked = parameters.get("parent") ?? "";
  return {
    parent: parentOptions(schema).some(({ value }) => value === linked) ? linked : (schema.parent ?? ""),
    labelled: schema.tables.find(({ name }) => name === parameters.get("label")),
  };
}

/** A table, or a column of keys that no table lists. */
function parentOptions({ tables, parent }: Schema): { value: string; label: string }[] {
  const names = tables.map(({ name }) => name);
  const columns = tables.flatMap(({ columns: all, primary_key }) =>
    all.map(({ name }) => name).filter((name) => name.endsWith("_id") && primary_key.join() !== name),
  );
  const others = [...new Set([...(parent ? [parent] : []), ...columns])].filter((name) => !names.includes(name));
  return [
    ...(parent ? [] : [{ value: "", label: "Let Cutline choose" }]),
    ...names.map((name) => ({ value: name, label: name })),
    ...others.map((name) => ({ value: name, label: `Each value of ${name}` })),
  ];
}

function outcomeOptions(schema: Schema, table: Table, isParent: boolean): { value: string; label: string }[] {
  const ways: Partial<Record<string, string>> = {
    bool: "Whether ever",
    string: "The commonest",
    timestamp: "The first",
  };
  const columns = table.columns.filter(({ name }) => !keyKindOf(schema, table, name));
  return [
    ...(isParent ? [] : [{ value: "", label: "The number of rows" }]),
    ...columns.map(({ name, type }) => ({
      value: name,
      label: isParent || name.endsWith("_id") ? name : `${ways[type] ?? "The sum of"} ${name}`,
    })),
    { value: FRAGMENT, label: "An SQL fragment…" },
  ];
}

function labelFlag(table: Table | undefined, outcome: string, fragment: string): string | undefined {
  if (!table || outcome === "") return table?.name;
  return outcome === FRAGMENT ? `${table.name}: ${fragment}` : `${table.name}.${outcome}`;
}

interface DraftFormProps {
  schema: Schema;
  sources: string[];
  job: Job | null | undefined;
}

/** Asks what `cutline discover` takes as flags, and drafts the graph. */
export function DraftForm({ schema, sources, job }: DraftFormProps): ReactElement {
  const { parameters } = useRoute();
  const { parent, labelled } = readTargets(schema, parameters);
  const [fragment, setFragment] = useState(parameters.get("sql") ?? "");
  const [period, setPeriod] = useState(parameters.get("period") ?? "");
  const [statics, setStatics] = useState<string[]>([]);
  const [state, setState] = useState<{ isBusy?: boolean; fault?: string; drafted?: Drafted }>({});
  const outcomes = labelled ? outcomeOptions(schema, labelled, labelled.name === parent) : [];
  const outcome = (outcomes.find(({ value }) => value === parameters.get("outcome")) ?? outcomes[0])?.value ?? "";
  const undated = schema.tables.filter(
    ({ name, date_key }) => !date_key && name !== parent && schema.links.some(({ from }) => from === name),
  );

  function draftGraph(): void {
    setParameters({ sql: fragment, period });
    setState({ isBusy: true });
    const vouched = statics.filter((table) => undated.some(({ name }) => name === table)).join(",");
    const flags = { parent, label: labelFlag(labelled, outcome, fragment), label_period: period, static: vouched };
    const given = Object.fromEntries(Object.entries(flags).filter(([, value]) => value));
    ask<Drafted>("/v1/workbench/draft", { sources, ...given }).then(
      (drafted) => setState({ drafted }),
      (error: unknown) => setState({ fault: messageOf(error) }),
    );
  }

  const tables = schema.tables.map(({ name }) => ({ value: name, label: name }));
  return (
    <Panel title="Draft a graph">
      <form
        className="draft-form"
        onSubmit={(event) => {
          event.preventDefault();
          draftGraph();
        }}
      >
        <SelectField
          label="Parent"
          hint="What each row is about"
          value={parent}
          options={parentOptions(schema)}
          onChange={(value) => setParameters({ parent: value })}
        />
        <SelectField
          label="Label from"
          hint="The table to predict"
          value={labelled?.name ?? ""}
          options={[{ value: "", label: "Let Cutline choose" }, ...tables]}
          onChange={(label) => setParameters({ label, outcome: undefined })}
        />
        {labelled && (
          <SelectField
            label="Label"
            value={outcome}
            options={outcomes}
            onChange={(value) => setParameters({ outcome: value })}
          />
        )}
        <TextField label="Label period" placeholder="From the data, or 30d" value={period} onChange={setPeriod} />
        <div className="stack wide">
          {outcome === FRAGMENT && (
            <TextField label="Fragment" required placeholder="count(*) = 0" value={fragment} onChange={setFragment} />
          )}
          {undated.length > 0 && (
            <details>
              <summary className="muted small">Undated tables whose rows hold at all times</summary>
              {undated.map(({ name }) => (
                <Checkbox
                  key={name}
                  label={name}
                  checked={statics.includes(name)}
                  onChange={(checked) =>
                    setStatics(checked ? [...statics, name] : statics.filter((each) => each !== name))
                  }
                />
              ))}
            </details>
          )}
          {state.fault && <Notice tone="danger">{state.fault}</Notice>}
          <div className="row">
            <span className="muted small truncate grow">
              {state.isBusy && describeJob(job?.rows ? job : null, "Drafting…")}
            </span>
            <Button kind="primary" type="submit" busy={state.isBusy}>
              Draft the graph
            </Button>
          </div>
        </div>
      </form>
      {state.drafted && <DraftDialog drafted={state.drafted} onClose={() => setState({})} />}
    </Panel>
  );
}
