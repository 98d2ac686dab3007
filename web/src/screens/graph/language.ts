/** What the editors of a graph share: colours for SQL within YAML, completion, and marks for problems. */
import { insertNewlineKeepIndent } from "@codemirror/commands";
import type { Diagnostic } from "@codemirror/lint";
import { EditorState, type Extension, Text } from "@codemirror/state";
import { Decoration, EditorView, MatchDecorator, ViewPlugin, type ViewUpdate, keymap } from "@codemirror/view";
import type { Problem } from "../../editing/outline";
import { preview } from "../../editing/preview";
import { splitBracedMap } from "../../editing/yamlText";
import { completeGraph } from "./completion";
import { SQL_WORDS } from "./settings";

/** Each group is named after its class. YAML's own grammar would take a whole fragment for one string. */
const TOKENS = [
  /(?<comment>(?<=^|\s)#.*)/.source,
  /(?<string>'[^']*')/.source,
  /(?<name>\b\w+(?=:(?:\s|$)))/.source,
  `(?<keyword>(?<![\\w./])(?:${SQL_WORDS.join("|")}|\\w+(?=\\())\\b)`,
  /(?<number>(?<![\w./-])\d[\w.-]*)/.source,
];

const colours = new MatchDecorator({
  regexp: new RegExp(TOKENS.join("|"), "g"),
  decoration: ({ groups = {} }) =>
    Decoration.mark({ class: `syntax-${Object.keys(groups).find((name) => groups[name]) ?? ""}` }),
});

const colouring = ViewPlugin.define(
  (view) => ({
    marks: colours.createDeco(view),
    update(change: ViewUpdate): void {
      this.marks = colours.updateDeco(change, this.marks);
    },
  }),
  { decorations: ({ marks }) => marks },
);

/** After an item, Enter starts the next. A lone fragment becomes the first item of a list. */
function continueList(view: EditorView): boolean {
  const { doc, selection, readOnly } = view.state;
  const line = doc.lineAt(selection.main.head);
  const isLone = doc.lines === 1 && /^[^-[#]/.test(line.text);
  const isItem = line.text.startsWith("- ");
  if (readOnly || selection.main.from !== line.to || !(isLone || isItem)) return false;
  const insert = /^- \w+: /.test(line.text) ? "\n  " : "\n- ";
  const dash = isLone ? "- " : "";
  view.dispatch({
    changes: [
      { from: 0, insert: dash },
      { from: line.to, insert },
    ],
    selection: { anchor: line.to + dash.length + insert.length },
    scrollIntoView: true,
  });
  return true;
}

/** No line can follow a map in braces, so Enter gives each entry a line, and starts the next. */
function continueMap(view: EditorView): boolean {
  const { doc, readOnly } = view.state;
  const entries = splitBracedMap(doc.toString());
  if (readOnly || !entries) return false;
  const insert = [...entries, ""].join("\n");
  view.dispatch({
    changes: { from: 0, to: doc.length, insert },
    selection: { anchor: insert.length },
    scrollIntoView: true,
  });
  return true;
}

export const MAP_KEYS = keymap.of([{ key: "Enter", run: continueMap }]);
export const LIST_KEYS = keymap.of([{ key: "Enter", run: continueList }]);

/** `base` is the keys that the editor's text lies under. */
export function graphLanguage(base: readonly string[]): Extension {
  const data = [{ autocomplete: completeGraph(() => preview.get().plan, base), commentTokens: { line: "#" } }];
  return [
    colouring,
    EditorState.languageData.of(() => data),
    keymap.of([{ key: "Enter", run: insertNewlineKeepIndent }]),
  ];
}

/** Marks the name that each problem quotes, or else its whole line. */
export function diagnosticsOf(text: string, problems: readonly Problem[]): Diagnostic[] {
  const doc = Text.of(text.split("\n"));
  return problems.flatMap(({ line: number, message }) => {
    if (number === null) return [];
    const line = doc.line(Math.min(number, doc.lines));
    const quoted = /"([^"]+)"/.exec(message)?.[1] ?? "";
    const marked = quoted && line.text.includes(quoted) ? quoted : line.text.trim();
    const from = line.from + line.text.indexOf(marked);
    return [{ from, to: from + marked.length, severity: "error", message }];
  });
}
