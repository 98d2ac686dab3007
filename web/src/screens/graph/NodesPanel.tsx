import { type ReactElement, type ReactNode, useMemo } from "react";
import { Canvas, type Card } from "../../canvas/Canvas";
import { CardLine, CardTitle, cardHeight } from "../../canvas/CardParts";
import { countOf } from "../../data/format";
import { Badge, Panel } from "../../design";
import { type Outline, type OutlineNode, type Problem, type StoredData, ownName } from "../../editing/outline";
import { nodeEntries } from "../../editing/yamlText";
import { setParameters } from "../../shell/route";

interface NodesPanelProps {
  plan: Outline | undefined;
  loaded: { plan: Outline; data: StoredData } | undefined;
  checked: { text: string; problems: readonly Problem[] };
  selected: string | undefined;
  /** Stands in while there is no plan. */
  children?: ReactNode;
}

function describeColumns({ role, columns }: OutlineNode): string {
  const labels = columns.filter(({ is_label }) => is_label).length;
  const made = columns.filter(({ kind, is_label }) => !is_label && (role !== "reduced" || kind === "feature"));
  const features = countOf(made.length, role === "reduced" ? "feature" : "column");
  return labels > 0 ? `${features}, ${countOf(labels, "label")}` : features;
}

function cardOf(node: OutlineNode, rows: number | undefined, problems: number): Card {
  const key = (node.above ? node.to : node.primary_key).map((name) => ownName(node, name)).join(", ");
  const content = (
    <>
      <CardTitle name={node.name}>
        {problems > 0 ? (
          <Badge tone="danger">{countOf(problems, "problem")}</Badge>
        ) : (
          !node.above && <Badge tone="accent">{node.role}</Badge>
        )}
      </CardTitle>
      <CardLine icon={node.above ? "link" : "key"} text={key} note={node.above && node.role} />
      <CardLine
        icon="clock"
        text={node.date_key ? ownName(node, node.date_key) : "no date"}
        note={rows !== undefined && node.source && countOf(rows, "row")}
      />
      <CardLine icon="features" text={describeColumns(node)} />
    </>
  );
  return { name: node.name, width: 200, height: cardHeight(3), content, hasProblem: problems > 0 };
}

function makeCards({ plan, loaded, checked }: Pick<NodesPanelProps, "plan" | "loaded" | "checked">): Card[] {
  const rows = new Map(loaded?.plan.nodes.map(({ name }, index) => [name, loaded.data.rows[index]]));
  const entries = checked.problems.length > 0 ? nodeEntries(checked.text) : [];
  const faulty = checked.problems.map(
    ({ line }) => entries.find(({ firstLine, lastLine }) => line && line >= firstLine && line <= lastLine)?.key,
  );
  return (plan?.nodes ?? []).map((node) =>
    cardOf(node, rows.get(node.name), faulty.filter((name) => name === node.name).length),
  );
}

/** The tree, as it was when the text last planned. */
export function NodesPanel({ plan, loaded, checked, selected, children }: NodesPanelProps): ReactElement {
  const cards = useMemo(() => makeCards({ plan, loaded, checked }), [plan, loaded, checked]);
  const connections = useMemo(
    () =>
      (plan?.nodes ?? []).flatMap(({ name, above, role }) =>
        above ? [{ from: above, to: name, isDashed: role === "looked up" }] : [],
      ),
    [plan],
  );
  const outputs = plan?.nodes.flatMap(({ columns }) => columns.filter(({ is_output }) => is_output)).length ?? 0;
  const note = plan && `${countOf(plan.nodes.length, "node")}, ${countOf(outputs, "output column")}`;
  return (
    <Panel title="Nodes" note={note} flush>
      {plan ? <Canvas {...{ cards, connections, selected }} onSelect={(node) => setParameters({ node })} /> : children}
    </Panel>
  );
}
