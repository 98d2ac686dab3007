import { type ReactElement, useState } from "react";
import { countOf } from "../../data/format";
import { EmptyState, Icon, SelectField, Tabs } from "../../design";
import type { Outline, OutlineNode, Problem } from "../../editing/outline";
import { setParameters, useRoute } from "../../shell/route";
import { FileEditor } from "./FileEditor";
import { NodeEditor } from "./NodeEditor";

interface EditorPanelProps {
  /** Null if a service withholds it. */
  text: string | null;
  checked: { text: string; problems: readonly Problem[] };
  plan: Outline | undefined;
  node: OutlineNode | undefined;
  onChange?: (text: string) => void;
}

const TABS = [
  { id: "node", label: "Node" },
  { id: "yaml", label: "YAML" },
];

function Problems(props: { problems: readonly Problem[]; onShow: (line: number) => void }): ReactElement {
  const { problems, onShow } = props;
  return (
    <section className={problems.length > 0 ? "problems faulty" : "problems"} aria-label="Problems" aria-live="polite">
      <div className="row">
        <Icon name={problems.length > 0 ? "alert" : "check"} size={14} />
        {problems.length > 0 ? countOf(problems.length, "problem") : "The graph plans"}
      </div>
      {problems.map(({ line, message }, index) => (
        <p key={index} className={line === null ? "wrap" : "truncate"} title={message}>
          {line !== null && (
            <button type="button" onClick={() => onShow(line)}>
              Line {line}
            </button>
          )}
          {message}
        </p>
      ))}
    </section>
  );
}

/** The chosen node as a form, or the whole file as text, with the problems of either. */
export function EditorPanel({ text, checked, plan, node, onChange }: EditorPanelProps): ReactElement {
  const { parameters } = useRoute();
  const [line, setLine] = useState<{ number: number }>();
  const tab = node && parameters.get("tab") !== "yaml" ? "node" : "yaml";

  function show(id: string, number?: number): void {
    setLine(number ? { number } : undefined);
    setParameters({ tab: id === "yaml" ? id : undefined });
  }

  /** With no plan yet there is only this tab, and it must stay when the typing first makes one. */
  function editFile(edited: string): void {
    if (!node) setParameters({ tab: "yaml" });
    onChange?.(edited);
  }

  return (
    <section className="panel graph-editor" aria-label="Editor">
      <header className="panel-header">
        <Tabs label="Ways to edit" tabs={node ? TABS : TABS.slice(1)} selected={tab} onSelect={show} />
        <span className="grow" />
        {plan && node && (
          <SelectField
            label="Chosen node"
            hideLabel
            width={220}
            value={node.name}
            options={plan.nodes.map(({ name }) => ({ value: name, label: name }))}
            onChange={(name) => setParameters({ node: name })}
          />
        )}
      </header>
      {text === null ? (
        <EmptyState icon="lock" title="The graph's text is not shown">
          It may have a password written out in it. A password that is written as {"${NAME}"} is safe to show.
        </EmptyState>
      ) : node && tab === "node" ? (
        <NodeEditor
          key={node.name}
          {...{ node, text, onChange }}
          problems={checked.problems}
          onShowFile={() => show("yaml")}
        />
      ) : (
        <FileEditor
          {...{ text, checked, line }}
          node={parameters.get("node") ?? undefined}
          onChange={onChange && editFile}
        />
      )}
      {onChange && checked.text && <Problems problems={checked.problems} onShow={(number) => show("yaml", number)} />}
    </section>
  );
}
