/** Finds things in a graph's text. Nothing here writes YAML, so the user's comments and layout are never lost. */
import { type Document, LineCounter, type Node, isMap, isNode, isScalar, parseDocument } from "yaml";

export interface Entry {
  key: string;
  value: Node | undefined;
  /** Lines count from 1. */
  firstLine: number;
  lastLine: number;
  /** Of the key, and of the character after it. Columns count from 0. */
  column: number;
  endColumn: number;
}

interface Parsed {
  text: string;
  document: Document;
  lines: LineCounter;
}

let last: Parsed | undefined;

/** A text with faults gives as much as can be made of it. */
function parse(text: string): Parsed {
  if (last?.text === text) return last;
  const lines = new LineCounter();
  const document = parseDocument(text, {
    lineCounter: lines,
    schema: "failsafe",
    uniqueKeys: false,
    prettyErrors: false,
  });
  last = { text, document, lines };
  return last;
}

/** The entries of a map within the text; none if it is not a map. */
export function entriesOf(text: string, map: unknown): Entry[] {
  const { lines } = parse(text);
  return (isMap(map) ? map.items : []).flatMap(({ key, value }) => {
    if (!isScalar(key) || !key.range) return [];
    const node = isNode(value) ? value : undefined;
    const { line, col } = lines.linePos(key.range[0]);
    let end = node?.range?.[1] ?? key.range[1];
    while (end > key.range[1] && /\s/.test(text.charAt(end - 1))) end--;
    const [column, lastLine] = [col - 1, lines.linePos(end).line];
    const endColumn = column + key.range[1] - key.range[0];
    return [{ key: String(key.value), value: node, firstLine: line, lastLine, column, endColumn }];
  });
}

/** The entries of a text that is one map in braces. Undefined for any other, and for one that has a comment or a fault. */
export function splitBracedMap(text: string): string[] | undefined {
  const { contents, errors } = parseDocument(text, { schema: "failsafe" });
  if (!isMap(contents) || !contents.flow || errors.length > 0 || /(^|\s)#/.test(text)) return undefined;
  return contents.items.map(({ key, value }) =>
    [key, value]
      .map((part) => (part ? text.slice(part.range[0], part.range[1]).replace(/\s*\n\s*/g, " ") : ""))
      .join(": "),
  );
}

export function nodeEntries(text: string): Entry[] {
  return entriesOf(text, parse(text).document.get("nodes"));
}

/** Each setting that says where to read from, or with what credentials, as a string that can be compared. */
export function connectionsOf(text: string): string[] {
  const { document } = parse(text);
  const maps = [document.contents, ...nodeEntries(text).map(({ value }) => value)];
  const settings = maps.flatMap((map) => entriesOf(text, map));
  try {
    return settings
      .filter(({ key }) => ["source", "kafka", "registry"].includes(key))
      .map(({ value }) => JSON.stringify(value?.toJS(document) ?? null));
  } catch {
    // An alias could not be followed, so any part of the text might be such a setting.
    return [text];
  }
}
