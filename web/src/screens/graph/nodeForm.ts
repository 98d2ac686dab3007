/**
 * One node's text, cut into its settings so that each can have an editor. Only a setting that is edited is
 * written anew, and the cuts stay where they are while half-typed YAML would not parse.
 */
import { isMap } from "yaml";
import { type Entry, entriesOf, nodeEntries } from "../../editing/yamlText";

export interface Setting {
  key: string;
  /** What its editor shows: the value and its comments, without their indentation. */
  value: string;
  /** Its lines in the file; none if the node does not have it. */
  lines: string[];
  /** Its first line, up to the value. */
  head: string;
  /** Of a value that is below the head. */
  indent: string;
  /** Whether a value of one line goes after the head. */
  isInline: boolean;
}

export interface NodeForm {
  node: string;
  /** The whole file: the settings, and the runs of lines around them. */
  parts: (Setting | string[])[];
  /** Of the node's keys. */
  indent: string;
}

const isBlank = (line: string): boolean => line.trim() === "";
const isComment = (line: string): boolean => line.trimStart().startsWith("#");
const indentOf = (line: string): number => line.search(/[^ ]|$/);
const dedent = (line: string, most: number): string => line.slice(Math.min(most, indentOf(line)));

function readSetting(lines: string[], { key, column, endColumn }: Entry): Setting {
  const [first = "", ...below] = lines;
  const colon = first.indexOf(":", endColumn) + 1;
  const isInline = !isBlank(first.slice(colon)) && !isComment(first.slice(colon));
  const leading = below.find((line) => !isBlank(line) && !isComment(line));
  const depth = leading && !isInline ? indentOf(leading) : column + 2;
  const body = below.map((line) => dedent(line, isInline ? column : depth));
  const value = (isInline ? [first.slice(colon).trimStart(), ...body] : body).join("\n");
  return { key, value, lines, head: isInline ? first.slice(0, colon) : first, indent: " ".repeat(depth), isInline };
}

/** The parser may count the comments above the next key as this entry's, or leave out those at the end of its list. */
function lastLineOf(entry: Entry, lines: readonly string[]): number {
  const isInner = (line = ""): boolean => indentOf(line) > entry.column && !isBlank(line);
  const isAside = (line = ""): boolean => isBlank(line) || (isComment(line) && !isInner(line));
  let last = entry.lastLine;
  while (last > entry.firstLine && isAside(lines[last - 1])) last--;
  while (isInner(lines[last])) last++;
  return last;
}

/** Undefined unless the node is written with a line for each key. */
export function readNodeForm(text: string, node: string): NodeForm | undefined {
  const map = nodeEntries(text).find(({ key }) => key === node)?.value;
  const entries = isMap(map) && !map.flow ? entriesOf(text, map) : [];
  if (!entries[0]) return undefined;
  const lines = text.split("\n");
  const parts: NodeForm["parts"] = [];
  let taken = 0;
  for (const entry of entries) {
    if (entry.firstLine <= taken) return undefined;
    parts.push(lines.slice(taken, entry.firstLine - 1));
    taken = lastLineOf(entry, lines);
    parts.push(readSetting(lines.slice(entry.firstLine - 1, taken), entry));
  }
  return { node, parts: [...parts, lines.slice(taken)], indent: " ".repeat(entries[0].column) };
}

export function settingsOf({ parts }: NodeForm): Setting[] {
  return parts.filter((part): part is Setting => !Array.isArray(part));
}

export function textOf({ parts }: NodeForm): string {
  return parts.flatMap((part) => (Array.isArray(part) ? part : part.lines)).join("\n");
}

function writeLines({ head, indent: found, isInline }: Setting, value: string): string[] {
  const lines = value.split("\n");
  // Only a list may be level with its key.
  const indent = found.length > indentOf(head) || /^- /m.test(value) ? found : `${found}  `;
  // A dash that has nothing after it yet is not an item.
  const indented = lines.map((line) => (/^-?\s*$/.test(line) ? "" : indent + line));
  while (indented.at(-1) === "") indented.pop();
  if (indented.every((line) => isBlank(line) || isComment(line))) {
    const remark = /\s(#.*)/.exec(head)?.[1];
    return remark ? [indent + remark, ...indented] : indented;
  }
  const isBlock = indented.length > 1 || /^\s*(- |[^\s{["']+:(\s|$))/.test(value);
  return isInline && !isBlock ? [`${head} ${lines[0] ?? ""}`] : [head, ...indented];
}

/** A setting that is new goes at the end of the node, and one that is emptied leaves the file. */
export function withValue(form: NodeForm, key: string, value: string): NodeForm {
  const known = settingsOf(form).find((setting) => setting.key === key);
  const { indent } = form;
  const setting = known ?? { key, value, lines: [], head: `${indent}${key}:`, indent: `${indent}  `, isInline: true };
  const edited = { ...setting, value, lines: writeLines(setting, value) };
  const parts = known
    ? form.parts.map((part) => (part === known ? edited : part))
    : form.parts.toSpliced(-1, 0, edited);
  return { ...form, parts };
}

/** Which setting a line of the file is in, and which line of its editor that is. Lines count from 1. */
export function locateLine({ parts }: NodeForm, line: number): { key: string; line: number } | undefined {
  let within = line;
  for (const part of parts) {
    const { length } = Array.isArray(part) ? part : part.lines;
    if (within <= length)
      return Array.isArray(part)
        ? undefined
        : { key: part.key, line: Math.max(1, part.lines[0] === part.head ? within - 1 : within) };
    within -= length;
  }
  return undefined;
}
