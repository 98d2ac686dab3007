import { EditorView, highlightActiveLine, lineNumbers } from "@codemirror/view";
import { type ReactElement, useEffect, useMemo, useRef } from "react";
import type { Problem } from "../../editing/outline";
import { nodeEntries } from "../../editing/yamlText";
import { CodeEditor } from "../../editor/CodeEditor";
import { diagnosticsOf, graphLanguage } from "./language";

const EXTENSIONS = [graphLanguage([]), lineNumbers(), highlightActiveLine()];

interface FileEditorProps {
  text: string;
  /** The problems, and the text that they were found in. */
  checked: { text: string; problems: readonly Problem[] };
  /** Where to scroll to: a line, which also takes the keyboard, or else a node. */
  line: { number: number } | undefined;
  node: string | undefined;
  onChange?: (text: string) => void;
}

function goToLine(view: EditorView, number: number): void {
  const { doc } = view.state;
  const anchor = doc.line(Math.min(number, doc.lines)).to;
  view.dispatch({ selection: { anchor }, effects: EditorView.scrollIntoView(anchor, { y: "start", yMargin: 60 }) });
}

/** The whole file, as text. */
export function FileEditor({ text, checked, line, node, onChange }: FileEditorProps): ReactElement {
  const viewRef = useRef<EditorView>(null);
  const diagnostics = useMemo(() => diagnosticsOf(checked.text, checked.problems), [checked]);
  useEffect(() => {
    const view = viewRef.current;
    const entry = view && node !== undefined && nodeEntries(view.state.doc.toString()).find(({ key }) => key === node);
    if (entry) goToLine(view, entry.firstLine);
  }, [node]);
  useEffect(() => {
    if (!line || !viewRef.current) return;
    goToLine(viewRef.current, line.number);
    viewRef.current.focus();
  }, [line]);
  return (
    <CodeEditor
      label="The graph's YAML"
      className="borderless grow"
      placeholder="parent: customers"
      value={text}
      extensions={EXTENSIONS}
      {...{ onChange, diagnostics, viewRef }}
    />
  );
}
