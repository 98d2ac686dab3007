/** The SQL of queries, with completion of the names that the graph has. */
import type { Completion, CompletionContext, CompletionResult } from "@codemirror/autocomplete";
import { PostgreSQL } from "@codemirror/lang-sql";
import type { Extension } from "@codemirror/state";
import { type Catalog, type TypedColumn, quoteName } from "../../data/catalog";

const KEYWORDS = (
  "select from where group by order limit as and or not null is in between like ilike case when then else end " +
  "distinct filter asc desc true false"
).split(" ");
/** The other words that PostgreSQL's grammar keeps for itself, and that a table or a field may well be called. */
const RESERVED = (
  "all any array both cast check column constraint create cross current_date current_time current_timestamp default do " +
  "except fetch for foreign full grant having inner into join leading left natural offset on only outer primary " +
  "references returning right similar some table to trailing union unique user using verbose window with"
).split(" ");
const AGGREGATES = "count sum avg min max median stddev first last".split(" ");

export function writtenName(name: string): string {
  const isKeyword = [KEYWORDS, RESERVED].some((words) => words.includes(name.toLowerCase()));
  return /^[a-z_]\w*$/i.test(name) && !isKeyword ? name : quoteName(name);
}

function nameCompletion({ name, type }: TypedColumn): Completion {
  return { label: name, detail: type, apply: writtenName(name), boost: 1 };
}

function completionsFor(catalog: Catalog, query: string, before: string): Completion[] {
  if (/\bfrom\s+$/i.test(before))
    return ["features", ...catalog.tables.map(({ name }) => name)].map((name) =>
      nameCompletion({ name, type: "table" }),
    );
  const from = /\bfrom\s+("(?:[^"]|"")*"|\w+)\s*(?:$|\s(?:where|group|order|limit)\b)/i.exec(query)?.[1];
  const table = catalog.tables.find(({ name }) => from === name || from === quoteName(name));
  const columns = table?.columns ?? [{ name: "cut_date", type: "timestamp" }, ...catalog.key, ...catalog.features];
  return [
    ...columns.map(nameCompletion),
    ...(table ? AGGREGATES : []).map((label) => ({ label, detail: "aggregate" })),
    ...KEYWORDS.map((label) => ({ label })),
  ];
}

export function queryLanguage(catalog: Catalog): Extension {
  function complete(context: CompletionContext): CompletionResult | null {
    const word = context.matchBefore(/\w*/);
    if (!word || (word.text === "" && !context.explicit) || /^\d/.test(word.text)) return null;
    if (context.tokenBefore(["String", "QuotedIdentifier", "LineComment", "BlockComment"])) return null;
    const query = context.state.doc.toString();
    return { from: word.from, options: completionsFor(catalog, query, query.slice(0, word.from)), validFor: /^\w*$/ };
  }
  return [PostgreSQL.language, PostgreSQL.language.data.of({ autocomplete: complete })];
}
