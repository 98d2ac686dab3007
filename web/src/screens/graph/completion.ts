/** Offers what may be written at the cursor: keys, types, functions, and the columns that the node can see. */
import type { Completion, CompletionContext, CompletionResult, CompletionSource } from "@codemirror/autocomplete";
import { type Outline, type OutlineColumn, type OutlineNode, ownName } from "../../editing/outline";
import { writtenName } from "../query/completion";
import { CHOICES, COLUMN_KEYS, EDGE_KEYS, GRAPH_KEYS, NODE_KEYS, REDUCTION_KEYS, SQL_WORDS, TYPES } from "./settings";
import { unreadFields } from "./sourceFields";

const KEY = /^(\s*(?:- )?)("[^"]*"|[^\s#{["'][^:#]*?):(?:\s|$)/;

const offer = (labels: readonly string[], detail?: string, suffix = ""): Completion[] =>
  labels.map((label) => ({ label, detail, apply: label + suffix }));
const offerKeys = (keys: readonly string[]): Completion[] => offer(keys, "key", ": ");

/** The keys that the end of this text lies under. It goes by indentation, since half-typed YAML does not parse. */
function keysAbove(before: string): string[] {
  const lines = before.split("\n");
  const keys = [];
  let depth = Infinity;
  for (const [index, line] of lines.reverse().entries()) {
    if (index > 0 && /^\s*(#|$)/.test(line)) continue;
    const [, lead, key] = KEY.exec(line) ?? [];
    if (key && lead !== undefined && lead.length < depth) keys.unshift(key.replaceAll('"', ""));
    // A list's dashes may be level with its key.
    depth = Math.min(depth, /^\s*-?/.exec(line)?.[0].length ?? 0);
  }
  const inBraces = /\{(?:[^{}]*,)?\s*(\w+):\s[^:{}]*$/.exec(lines[0] ?? "")?.[1];
  return inBraces ? [...keys, inBraces] : keys;
}

function joinedColumns(plan: Outline, node: OutlineNode): OutlineColumn[] {
  return plan.nodes
    .filter(({ above }) => above === node.name)
    .flatMap((below) =>
      below.role === "reduced"
        ? below.columns.filter(({ kind }) => kind === "feature")
        : [...below.columns, ...joinedColumns(plan, below)],
    );
}

function ownColumns(node: OutlineNode, kinds: readonly OutlineColumn["kind"][]): OutlineColumn[] {
  const chosen = node.columns.filter(({ kind }) => kinds.includes(kind));
  return chosen.map((column) => ({ ...column, name: ownName(node, column.name) }));
}

function offerColumns(columns: readonly { name: string; type: string }[]): Completion[] {
  return columns.map(({ name, type }) => ({ label: name, detail: type, apply: writtenName(name), boost: 2 }));
}

function offerSql(plan: Outline, node: OutlineNode, section: string): Completion[] {
  const labels = node.above ? [] : plan.nodes.flatMap(({ columns }) => columns.filter(({ kind }) => kind === "label"));
  const atCut = [...ownColumns(node, ["post-join annotation"]), ...joinedColumns(plan, node), ...labels];
  const isAtIngest = ["annotations", "filters", "deleted"].includes(section);
  return [
    ...offerColumns(ownColumns(node, ["field", "annotation"])),
    ...offerColumns(isAtIngest ? [] : [...atCut, { name: "cut_date", type: "timestamp" }]),
    ...offer(["reduce", "labels"].includes(section) ? plan.aggregates : [], "aggregate"),
    ...offer([...new Set(plan.functions)], "function"),
    ...offer(SQL_WORDS),
  ];
}

/** `path` is the keys under the node. `isAtKey` says that a key could start here. */
async function offerInNode(plan: Outline, node: OutlineNode, path: string[], isAtKey: boolean): Promise<Completion[]> {
  const [section = "", inner] = path;
  if (section === "columns") {
    if (!isAtKey) return path.at(-1) === "known_at" ? offerColumns(ownColumns(node, ["field"])) : offer(TYPES, "type");
    return inner && path.length > 1 ? offerKeys(COLUMN_KEYS) : unreadFields(node);
  }
  if (section.endsWith("_key")) return offerColumns(ownColumns(node, ["field", "annotation"]));
  if (section === "exclude") return offer(node.columns.map(({ name }) => ownName(node, name)));
  if (section === "rows") return offer(plan.nodes.map(({ name }) => name));
  if (!/^(reduce|labels|deleted|.*annotations|.*filters)$/.test(section)) return [];
  const keys = isAtKey && ["reduce", "labels"].includes(section) ? offerKeys(REDUCTION_KEYS) : [];
  return [...keys, ...offerSql(plan, node, section)];
}

async function offerAt(plan: Outline | undefined, path: string[], isAtKey: boolean): Promise<Completion[]> {
  const [top, name, ...rest] = path;
  const choices = CHOICES.get(path.at(-1) ?? "");
  if (choices && !isAtKey) return offer(choices);
  if (top === undefined) return offerKeys(GRAPH_KEYS);
  if (top === "nodes" && name !== undefined && rest.length === 0) return isAtKey ? offerKeys(NODE_KEYS) : [];
  if (top === "edges" && isAtKey) return offerKeys(EDGE_KEYS);
  if (!plan) return [];
  if (top === "parent") return offer(plan.nodes.map((node) => node.name));
  if (top === "edges")
    return offer(plan.nodes.flatMap((node) => ownColumns(node, ["field"]).map((each) => `${node.name}.${each.name}`)));
  const node = top === "nodes" ? plan.nodes.find((each) => each.name === name) : undefined;
  return node ? offerInNode(plan, node, rest, isAtKey) : [];
}

/** `base` is the keys that the editor's text lies under. The plan is asked for each time, since typing changes it. */
export function completeGraph(currentPlan: () => Outline | undefined, base: readonly string[]): CompletionSource {
  return async (context: CompletionContext): Promise<CompletionResult | null> => {
    const word = context.matchBefore(/[\p{L}\d_.]*/u);
    if (!word || (word.text === "" && !context.explicit) || /^\d/.test(word.text)) return null;
    const before = context.state.sliceDoc(0, word.from);
    const line = before.slice(before.lastIndexOf("\n") + 1);
    // A comment, a string and a new name are the user's own words.
    if (/(^|\s)#|\bas\s+$/i.test(line) || line.split("'").length % 2 === 0) return null;
    const isAtKey = /^\s*(- )?$|\{([^[\]()]*,)?\s*$/.test(line);
    const path = [...base, ...keysAbove(isAtKey ? before.replace(/\{[^{\n]*$/, "") : before)];
    return { from: word.from, options: await offerAt(currentPlan(), path, isAtKey), validFor: /^[\p{L}\d_.]*$/u };
  };
}
