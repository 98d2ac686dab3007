import { type KeyboardEvent, type ReactElement, useMemo } from "react";
import type { Catalog } from "../../data/catalog";
import { ChoiceFields, readChoices, requestOf, useDraft, withUsual } from "../../data/ChoicesForm";
import { useAnswer } from "../../data/useAnswer";
import type { Preview } from "../../data/useExampleKeys";
import type { GraphFacts } from "../../data/WithCatalog";
import { Button, Checkbox } from "../../design";
import { CodeEditor } from "../../editor/CodeEditor";
import { navigate, useRoute } from "../../shell/route";
import { createStore, useStore } from "../../shell/store";
import { queryLanguage, writtenName } from "./completion";
import { ResultPanel } from "./ResultPanel";

/** SQL that has been typed over the link's, and not yet run. It outlasts a change of screen. */
const unrun = createStore<{ linked: string | null; text: string } | undefined>(undefined);

function firstQuery({ key, features }: Catalog): string {
  const names = [...key, ...features.slice(0, 5)].map(({ name }) => writtenName(name));
  return `select ${names.join(", ")}\nfrom features\nlimit 100`;
}

export function SqlQuery({ facts: { catalog, usual } }: { facts: GraphFacts }): ReactElement {
  const { parameters } = useRoute();
  const sql = parameters.get("sql");
  const history = parameters.has("history");
  const dates = catalog.grain === "event" ? (["from", "to"] as const) : [];
  const defaults = { cut: usual.cut, from: usual.firstEvent };
  const choices = readChoices(parameters, [...dates, "cut", "percent", "keys"], defaults);
  const [draft, setDraft] = useDraft({ choices, history });
  const kept = useStore(unrun);
  const text = kept?.linked === sql ? kept.text : (sql ?? firstQuery(catalog));
  const typedChoices = withUsual(draft.choices, defaults);
  const request = sql ? { sql, history, ...requestOf(choices) } : undefined;
  const asked = useAnswer<Preview>(request && { path: "/v1/query/preview", body: request });
  const language = useMemo(() => queryLanguage(catalog), [catalog]);

  function run(): void {
    const format = parameters.get("format") ?? undefined;
    setDraft({ ...draft, choices: typedChoices });
    navigate("query", { sql: text, ...typedChoices, history: draft.history ? "on" : undefined, format });
    unrun.set(undefined);
    asked.askAgain();
  }

  /** It sees the keys before the editor does, which would start a new line. */
  function runOnShortcut(event: KeyboardEvent): void {
    if (event.key !== "Enter" || !(event.ctrlKey || event.metaKey)) return;
    event.preventDefault();
    event.stopPropagation();
    run();
  }

  return (
    <>
      <form
        className="stack query-form"
        onKeyDownCapture={runOnShortcut}
        onSubmit={(event) => {
          event.preventDefault();
          run();
        }}
      >
        <CodeEditor
          label="SQL"
          className="query-editor"
          value={text}
          extensions={language}
          onChange={(typed) => unrun.set({ linked: sql, text: typed })}
        />
        <div className="toolbar">
          <ChoiceFields choices={draft.choices} onChange={(typed) => setDraft({ ...draft, choices: typed })} />
          <Checkbox
            label="A row after each event"
            checked={draft.history}
            onChange={(checked) => setDraft({ ...draft, history: checked })}
          />
          <span className="grow" />
          <div className="row muted small">
            <kbd>Ctrl</kbd>
            <kbd>Enter</kbd>
            <Button kind="primary" type="submit" icon="play" busy={asked.isLoading}>
              Run
            </Button>
          </div>
        </div>
      </form>
      <ResultPanel
        request={request}
        asked={asked}
        typed={{ request: { sql: text, history: draft.history, ...requestOf(typedChoices) }, run }}
        usualFormat="spreadsheet"
        fileStem="query"
      />
    </>
  );
}
