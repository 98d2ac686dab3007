/** Commands that fetch a feature. They name the token by a variable, so that copying one shares no secret. */
import { type Catalog, type Feature, quoteName } from "../../data/catalog";
import { type Choices, requestOf } from "../../data/ChoicesForm";

export interface Call {
  url: string;
  body: Record<string, string | string[]>;
  needsToken: boolean;
}

/** A lookup never has labels, so a label takes a query. */
export function requestFor(
  catalog: Catalog,
  feature: Feature,
  key: string,
  times: Choices,
): { path: string; body: Call["body"] } {
  const atCut = requestOf(times);
  if (!feature.is_label) return { path: "v1/features", body: { keys: [key], columns: [feature.name], ...atCut } };
  const names = [...catalog.key, feature].map(({ name }) => quoteName(name)).join(", ");
  return { path: "v1/query", body: { sql: `select ${names} from features limit 10`, ...atCut } };
}

/** A character that cannot be seen might move a terminal's cursor or reorder a line, so it is written as its code. */
function visibleJson(value: unknown): string {
  const escape = (unit: string): string => `\\u${unit.charCodeAt(0).toString(16).padStart(4, "0")}`;
  return JSON.stringify(value).replace(/[\p{Cc}\p{Cf}\p{Zl}\p{Zp}]/gu, (found) => found.split("").map(escape).join(""));
}

function quoteForShell(text: string): string {
  return `'${text.replaceAll("'", "'\\''")}'`;
}

export function curlCommand({ url, body, needsToken }: Call): string {
  const header = needsToken ? ' -H "Authorization: Bearer $CUTLINE_TOKEN"' : "";
  return `curl -g ${quoteForShell(url)}${header} -d ${quoteForShell(visibleJson(body))}`;
}

/** JSON that has only strings and arrays is also Python. */
export function pythonCode({ url, body, needsToken }: Call): string {
  const headers = needsToken ? ', {"Authorization": "Bearer " + os.environ["CUTLINE_TOKEN"]}' : "";
  return [
    `import json${needsToken ? ", os" : ""}`,
    "from urllib.request import Request, urlopen",
    "",
    `body = json.dumps(${visibleJson(body)}).encode()`,
    `request = Request(${visibleJson(url)}, body${headers})`,
    'print(json.load(urlopen(request))["rows"])',
  ].join("\n");
}
