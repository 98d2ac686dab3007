import { EditorView } from "@codemirror/view";
import { type ReactElement, useMemo, useState } from "react";
import { Button, EmptyState, SelectField } from "../../design";
import type { OutlineNode, Problem } from "../../editing/outline";
import { CodeEditor } from "../../editor/CodeEditor";
import { LIST_KEYS, MAP_KEYS, diagnosticsOf, graphLanguage } from "./language";
import { type NodeForm, locateLine, readNodeForm, settingsOf, textOf, withValue } from "./nodeForm";
import { NODE_KEYS, SECTIONS } from "./settings";

interface SettingEditorProps {
  node: string;
  name: string;
  value: string;
  /** With lines of the value. */
  problems: Problem[];
  onChange?: (value: string) => void;
}

function SettingEditor({ node, name, value, problems, onChange }: SettingEditorProps): ReactElement {
  const section = SECTIONS.find(({ key }) => key === name);
  const isList = section !== undefined && name !== "columns";
  const extensions = useMemo(
    () => [
      isList ? LIST_KEYS : [],
      name === "columns" ? MAP_KEYS : [],
      graphLanguage(["nodes", node, name]),
      EditorView.lineWrapping,
    ],
    [node, name, isList],
  );
  const marks = JSON.stringify(diagnosticsOf(value, problems));
  const diagnostics = useMemo(() => JSON.parse(marks) as ReturnType<typeof diagnosticsOf>, [marks]);
  const absent = name === "reduce" ? "Automatic features" : "None";
  return (
    <div className={`setting${section ? "" : " plain"}${problems.length > 0 ? " faulty" : ""}`}>
      <div className="setting-name">
        <span className={section ? undefined : "code"}>{section?.title ?? name}</span>
        {section && <span className="field-hint">{section.hint}</span>}
      </div>
      <div className="field">
        <CodeEditor
          label={section?.title ?? name}
          placeholder={section && onChange ? `${absent}. For example: ${section.example}` : absent}
          {...{ value, onChange, extensions, diagnostics }}
        />
        {problems.map(({ message }, index) => (
          <span key={index} className="field-error wrap">
            {message}
          </span>
        ))}
      </div>
    </div>
  );
}

function usualKeys({ role }: OutlineNode): string[] {
  const ofRole = role === "reduced" ? ["reduce", "labels"] : ["post_join_annotations"];
  return ["columns", "filters", ...ofRole];
}

/** It is cut anew only when the text has been changed from elsewhere. */
function useNodeForm(text: string, node: string): [NodeForm | undefined, (form: NodeForm) => void] {
  const [edited, setEdited] = useState<NodeForm>();
  const form = useMemo(
    () => (edited && textOf(edited) === text ? edited : readNodeForm(text, node)),
    [edited, text, node],
  );
  return [form, setEdited];
}

interface NodeEditorProps {
  node: OutlineNode;
  text: string;
  problems: readonly Problem[];
  /** Without it, nothing can be changed. */
  onChange?: (text: string) => void;
  onShowFile: () => void;
}

/** An editor for each of a node's settings. Mount it anew for another node. */
export function NodeEditor({ node, text, problems, onChange, onShowFile }: NodeEditorProps): ReactElement {
  const [form, setForm] = useNodeForm(text, node.name);
  if (!form)
    return (
      <EmptyState title="This node is shown only as YAML" action={<Button onClick={onShowFile}>Show the YAML</Button>}>
        The form needs a node that is written with a line for each key.
      </EmptyState>
    );

  const values = new Map(settingsOf(form).map(({ key, value }) => [key, value]));
  const wanted = new Set([...usualKeys(node), ...values.keys()]);
  const sections = SECTIONS.map(({ key }) => key).filter((key) => wanted.has(key));
  const keys = [...new Set([...sections, ...values.keys()])];
  const located = problems.map(({ line, message }) => ({ line: null, ...(line && locateLine(form, line)), message }));
  const others = NODE_KEYS.filter((key) => !wanted.has(key)).map((key) => ({ value: key, label: key }));
  const edit = (key: string, value: string): void => {
    const next = withValue(form, key, value);
    setForm(next);
    onChange?.(textOf(next));
  };

  return (
    <div className="node-editor">
      {keys.map((key) => (
        <SettingEditor
          key={key}
          node={node.name}
          name={key}
          value={values.get(key) ?? ""}
          problems={located.filter((problem) => problem.key === key)}
          onChange={onChange && ((value) => edit(key, value))}
        />
      ))}
      {onChange && (
        <div className="setting">
          <span />
          <SelectField
            label="Add a setting"
            hideLabel
            width={200}
            value=""
            options={[{ value: "", label: "Add a setting…" }, ...others]}
            onChange={(key) => edit(key, "")}
          />
        </div>
      )}
    </div>
  );
}
