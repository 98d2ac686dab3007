import { type TypedColumn, quoteName } from "./catalog";
import { requestOf } from "./ChoicesForm";
import { useAnswer } from "./useAnswer";
import { type Value, textOf } from "./Value";
import type { GraphFacts } from "./WithCatalog";

export interface Preview {
  columns: TypedColumn[];
  rows: Value[][];
  has_more: boolean;
  warnings: string[];
}

/** A key as `get` takes it. */
function keyText(parts: readonly Value[]): string {
  const texts = parts.map(textOf);
  return texts.length === 1 ? texts.join("") : texts.map((text) => text.replace(/[|\\]/g, "\\$&")).join("|");
}

/** A few keys that have a row at the usual cut. It is undefined until they come, and empty if they cannot. */
export function useExampleKeys({ catalog, usual, freshness }: GraphFacts, count: number): string[] | undefined {
  const sql = `select ${catalog.key.map(({ name }) => quoteName(name)).join(", ")} from features limit ${count}`;
  const times = catalog.grain === "event" ? { from: usual.firstEvent } : { cut: usual.cut };
  const body = { sql, ...requestOf({ ...times, percent: usual.percent }), no_labels: true, ...freshness };
  const { answer, error } = useAnswer<Preview>({ path: "/v1/query/preview", body });
  return error ? [] : answer?.rows.map(keyText);
}
