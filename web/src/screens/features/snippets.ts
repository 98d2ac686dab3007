/** Commands that fetch a feature. They name the token by a variable, so that copying one shares no secret. */
import { type Catalog, type Feature, quoteName } from "../../data/catalog";

export interface Call {
  url: string;
  body: Record<string, string | string[]>;
  needsToken: boolean;
}

/** A lookup never has labels, and reads a comma as the end of a name, so those columns take a query. */
export function requestFor(
  catalog: Catalog,
  feature: Feature,
  key: string,
  cut: string,
): { path: string; body: Call["body"] } {
  const atCut: Call["body"] = cut ? { cut } : {};
  if (!feature.is_label && !/,|^\s|\s$/.test(feature.name))
    return { path: "v1/features", body: { keys: [key], columns: [feature.name], ...atCut } };
  const names = [...catalog.key, feature].map(({ name }) => quoteName(name)).join(", ");
  return { path: "v1/query", body: { sql: `select ${names} from features limit 10`, ...atCut } };
}

function quoteForShell(text: string): string {
  return `'${text.replaceAll("'", "'\\''")}'`;
}

export function curlCommand({ url, body, needsToken }: Call): string {
  const header = needsToken ? ' -H "Authorization: Bearer $CUTLINE_TOKEN"' : "";
  return `curl -g ${quoteForShell(url)}${header} -d ${quoteForShell(JSON.stringify(body))}`;
}

/** JSON that has only strings and arrays is also Python. */
export function pythonCode({ url, body, needsToken }: Call): string {
  const headers = needsToken ? ', {"Authorization": "Bearer " + os.environ["CUTLINE_TOKEN"]}' : "";
  const request = `Request(${JSON.stringify(url)}, json.dumps(${JSON.stringify(body)}).encode()${headers})`;
  return [
    `import json${needsToken ? ", os" : ""}; from urllib.request import Request, urlopen`,
    `print(json.load(urlopen(${request}))["rows"])`,
  ].join("\n");
}
