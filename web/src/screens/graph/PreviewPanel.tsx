import { type ReactElement, type ReactNode, useMemo, useState } from "react";
import { Answered, Warnings } from "../../data/Answered";
import { quoteName } from "../../data/catalog";
import { type Choices, ChoicesForm, linkedChoices, readChoices, requestOf } from "../../data/ChoicesForm";
import { countOf, formatCount } from "../../data/format";
import { useAnswer } from "../../data/useAnswer";
import type { Preview } from "../../data/useExampleKeys";
import { type Value, showValue, textOf, valueColumn } from "../../data/Value";
import { type Column, DataTable, EmptyState, Panel } from "../../design";
import type { Outline, OutlineNode, StoredData } from "../../editing/outline";
import { setParameters, useRoute } from "../../shell/route";
import { heldPercent } from "../../shell/workbench";

const [MOST_ROWS, MOST_COLUMNS] = [50, 200];

interface PreviewPanelProps {
  plan: Outline;
  data: StoredData;
  selected: string | undefined;
  /** Why the rows are not those of the text that is shown, if they are not. */
  outdated?: ReactNode;
  actions?: ReactNode;
  /** Asks for a preview store that holds this percent. */
  onWiden?: (percent: number) => void;
}

function outputsOf(nodes: readonly OutlineNode[]): string[] {
  const outputs = nodes.flatMap(({ columns }) => columns.filter(({ is_output }) => is_output));
  return outputs.toSorted((a, b) => Number(a.is_label) - Number(b.is_label)).map(({ name }) => name);
}

/** A node that has no output of its own is seen through the nearest one above that has. The parent has them all. */
function chooseColumns(plan: Outline, name: string | null | undefined): { owner?: string; names: string[] } {
  const node = plan.nodes.find((each) => each.name === name);
  if (!node?.above) return { names: outputsOf(plan.nodes) };
  const names = outputsOf([node]);
  return names.length > 0 ? { owner: node.name, names } : chooseColumns(plan, node.above);
}

function usualChoices({ has_events }: Outline, { quick_cut, quick_percent }: StoredData): Choices {
  const percent = quick_percent ? String(quick_percent) : "";
  return has_events ? { percent } : { cut: quick_cut ?? "", percent };
}

/** Six digits, or as many as keep two decimals. */
function shorten(value: Value | undefined): Value | undefined {
  if (typeof value !== "number") return value;
  return Number(Math.abs(value) < 1e4 ? value.toPrecision(6) : value.toFixed(2));
}

/** Floats are rounded, so that more columns fit. Pointing at one shows all of its digits. */
function previewColumn({ columns, rows }: Preview, index: number): Column<Value[]> {
  const { name = "", type } = columns[index] ?? {};
  if (type !== "float") return valueColumn(name, rows, (row) => row[index], type);
  return {
    ...valueColumn(name, rows, (row) => shorten(row[index]), type),
    cell: (row) => <span title={textOf(row[index] ?? null)}>{showValue(shorten(row[index]))}</span>,
  };
}

function Rows({ preview }: { preview: Preview }): ReactElement {
  const { rows } = preview;
  const columns = useMemo(() => preview.columns.map((_, index) => previewColumn(preview, index)), [preview]);
  if (rows.length === 0) return <EmptyState title="There are no rows">Try another cut, or a wider slice.</EmptyState>;
  return <DataTable label="Rows of the preview" columns={columns} rows={rows} />;
}

/** The first rows that an export of the loaded graph would give. */
export function PreviewPanel({ plan, data, selected, outdated, actions, onWiden }: PreviewPanelProps): ReactElement {
  const usual = usualChoices(plan, data);
  const choices = readChoices(useRoute().parameters, plan.has_events ? ["percent"] : ["cut", "percent"], usual);
  const { owner, names } = chooseColumns(plan, selected);
  const keys = plan.nodes.find(({ above }) => !above)?.primary_key ?? [];
  // A column that has just been written comes first, where it can be seen.
  const [atFirst] = useState(() => new Set(outputsOf(plan.nodes)));
  const ordered = names.toSorted((a, b) => Number(atFirst.has(a)) - Number(atFirst.has(b)));
  const shown = [...new Set([...keys, ...ordered.slice(0, MOST_COLUMNS)])];
  const sql = `select ${shown.map(quoteName).join(", ")} from features limit ${MOST_ROWS}`;
  // The serial makes it a new question whenever another graph is loaded.
  const asked = useAnswer<Preview>({
    path: `/v1/query/preview?${data.serial ?? ""}`,
    body: { sql, ...requestOf(choices) },
  });
  const held = heldPercent(data.slice);

  function apply(typed: Choices): void {
    setParameters(linkedChoices(typed, usual));
    if (held && Number(typed.percent) > held && Number(typed.percent) <= 100) onWiden?.(Number(typed.percent));
  }

  const part = names.length > MOST_COLUMNS ? `The first ${MOST_COLUMNS} of ${formatCount(names.length)}` : "The";
  const rows = asked.answer?.rows.length;
  const size = rows === undefined ? "" : `, for ${rows === MOST_ROWS ? "the first " : ""}${countOf(rows, "row")}`;
  const note = `${part} output columns${owner ? ` of ${owner}` : ""}${size}${held ? ` of a ${data.slice} slice` : ""}`;
  const controls = (
    <>
      <ChoicesForm applied={choices} action="Apply" onApply={apply} />
      {actions}
    </>
  );
  return (
    <Panel
      title="Preview"
      note={outdated ?? note}
      actions={controls}
      className={`graph-preview${outdated ? " outdated" : ""}`}
      flush
    >
      <div className="inset ruled stack preview-warnings">
        <Warnings warnings={[...(data.warnings ?? []), ...(asked.answer?.warnings ?? [])]} />
      </div>
      <Answered asked={asked} subject="the preview">
        {(answer) => <Rows preview={answer} />}
      </Answered>
    </Panel>
  );
}
