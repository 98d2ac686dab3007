import { acceptCompletion, autocompletion, closeBrackets } from "@codemirror/autocomplete";
import { defaultKeymap, history, historyKeymap } from "@codemirror/commands";
import { bracketMatching, syntaxHighlighting } from "@codemirror/language";
import { type Diagnostic, setDiagnostics } from "@codemirror/lint";
import { Annotation, Compartment, EditorState, type Extension } from "@codemirror/state";
import { EditorView, keymap, placeholder as showPlaceholder } from "@codemirror/view";
import { tagHighlighter, tags } from "@lezer/highlight";
import { type ReactElement, type RefObject, useEffect, useLayoutEffect, useRef } from "react";
import "./editor.css";

interface CodeEditorProps {
  label: string;
  value: string;
  /** Without it, the text cannot be changed. */
  onChange?: (value: string) => void;
  /** The language, completions and keys. Keep it the same object for as long as they are the same. */
  extensions?: Extension;
  diagnostics?: readonly Diagnostic[];
  placeholder?: string;
  className?: string;
  viewRef?: RefObject<EditorView | null>;
}

const HIGHLIGHTER = tagHighlighter([
  { tag: [tags.keyword, tags.bool, tags.null, tags.typeName], class: "syntax-keyword" },
  { tag: tags.string, class: "syntax-string" },
  { tag: tags.number, class: "syntax-number" },
  { tag: [tags.propertyName, tags.standard(tags.name)], class: "syntax-name" },
  { tag: tags.comment, class: "syntax-comment" },
]);

/** Tab takes a completion if one is offered, and else leaves the editor, so the keyboard is never trapped. */
const BASICS = [
  history(),
  autocompletion({ icons: false }),
  closeBrackets(),
  bracketMatching(),
  syntaxHighlighting(HIGHLIGHTER),
  keymap.of([{ key: "Tab", run: acceptCompletion }, ...defaultKeymap, ...historyKeymap]),
];

const settings = new Compartment();
const fromProps = Annotation.define<boolean>();

export function CodeEditor(props: CodeEditorProps): ReactElement {
  const { label, value, onChange, extensions, diagnostics, placeholder, className = "", viewRef } = props;
  const frame = useRef<HTMLDivElement>(null);
  const view = useRef<EditorView>(null);
  const latest = useRef({ value, onChange });
  const isReadOnly = !onChange;
  useLayoutEffect(() => {
    latest.current = { value, onChange };
  });

  useLayoutEffect(() => {
    const report = EditorView.updateListener.of(({ docChanged, transactions, state }) => {
      if (docChanged && !transactions.some((each) => each.annotation(fromProps)))
        latest.current.onChange?.(state.doc.toString());
    });
    const made = new EditorView({
      parent: frame.current ?? undefined,
      doc: latest.current.value,
      extensions: [settings.of([]), BASICS, report],
    });
    view.current = made;
    if (viewRef) viewRef.current = made;
    return () => made.destroy();
  }, [viewRef]);

  useLayoutEffect(() => {
    view.current?.dispatch({
      effects: settings.reconfigure([
        extensions ?? [],
        placeholder ? showPlaceholder(placeholder) : [],
        EditorState.readOnly.of(isReadOnly),
        EditorView.contentAttributes.of({ "aria-label": label }),
      ]),
    });
  }, [extensions, placeholder, isReadOnly, label]);

  useLayoutEffect(() => {
    const shown = view.current?.state.doc;
    if (shown && shown.toString() !== value)
      view.current?.dispatch({
        changes: { from: 0, to: shown.length, insert: value },
        annotations: fromProps.of(true),
      });
  }, [value]);

  useEffect(() => {
    if (!view.current || !diagnostics) return;
    const { state } = view.current;
    const within = diagnostics.filter(({ to }) => to <= state.doc.length);
    view.current.dispatch(setDiagnostics(state, within));
  }, [diagnostics]);

  return <div ref={frame} className={`code-editor ${className}`} />;
}
