import { type KeyboardEvent, type ReactElement, type ReactNode, useEffect, useId, useRef, useState } from "react";
import { useSize } from "./useSize";

const ROW_HEIGHT = 32;
/** How many pixels are drawn beyond each edge of the view, so that scrolling shows no gap. */
const OVERSCAN = 320;

export interface Column<Row> {
  header: string;
  /** In pixels. Columns with `grow` share what the table has to spare. */
  width: number;
  grow?: boolean;
  align?: "right";
  /** A cell that is a string also shows it whole as a tooltip. */
  cell: (row: Row) => ReactNode;
}

interface DataTableProps<Row> {
  label: string;
  columns: readonly Column<Row>[];
  rows: readonly Row[];
  /** The table is as tall as its rows up to this many. Without it, it fills its parent, which is a flex column. */
  maxRows?: number;
  /** The index of the selected row, or -1. */
  selected?: number;
  /** Called for a click, and for the keys that move the selection. */
  onSelect?: (row: Row, index: number) => void;
}

interface PlacedColumn<Row> {
  column: Column<Row>;
  index: number;
  left: number;
  width: number;
}

function placeColumns<Row>(columns: readonly Column<Row>[], available: number): PlacedColumn<Row>[] {
  const spare = Math.max(0, available - columns.reduce((sum, column) => sum + column.width, 0));
  const share = Math.floor(spare / Math.max(1, columns.filter((column) => column.grow).length));
  let right = 0;
  return columns.map((column, index) => {
    const width = column.width + (column.grow ? share : 0);
    right += width;
    return { column, index, left: right - width, width };
  });
}

function Cell<Row>(props: { placed: PlacedColumn<Row>; role: string; children: ReactNode }): ReactElement {
  const { column, index, left, width } = props.placed;
  return (
    <div
      role={props.role}
      aria-colindex={index + 1}
      className={`table-cell ${column.align ?? ""}`}
      style={{ left, width }}
      title={typeof props.children === "string" ? props.children : undefined}
    >
      {props.children}
    </div>
  );
}

/** A table that draws only the rows and columns in view, so that its size costs next to nothing. */
export function DataTable<Row>(props: DataTableProps<Row>): ReactElement {
  const { label, columns, rows, maxRows, selected = -1, onSelect } = props;
  const id = useId();
  const frame = useRef<HTMLDivElement>(null);
  const size = useSize(frame);
  const [scroll, setScroll] = useState({ left: 0, top: 0 });

  useEffect(() => {
    const view = frame.current;
    if (!view || selected < 0) return;
    const top = selected * ROW_HEIGHT;
    view.scrollTop = Math.min(top, Math.max(view.scrollTop, top + 2 * ROW_HEIGHT - view.clientHeight));
  }, [selected]);

  function moveSelection(event: KeyboardEvent): void {
    const page = Math.max(1, Math.floor(size.height / ROW_HEIGHT) - 1);
    const steps: Partial<Record<string, number>> = {
      ArrowUp: -1,
      ArrowDown: 1,
      PageUp: -page,
      PageDown: page,
      Home: -Infinity,
      End: Infinity,
    };
    const step = steps[event.key];
    if (!onSelect || step === undefined) return;
    event.preventDefault();
    const index = Math.max(0, Math.min(rows.length - 1, selected + step));
    const row = rows[index];
    if (row !== undefined) onSelect(row, index);
  }

  const placed = placeColumns(columns, size.width);
  const fullWidth = placed.reduce((sum, { width }) => sum + width, 0);
  const shown = placed.filter(
    ({ left, width }) => left + width > scroll.left - OVERSCAN && left < scroll.left + size.width + OVERSCAN,
  );
  const first = Math.max(0, Math.floor((scroll.top - OVERSCAN) / ROW_HEIGHT));
  const end = Math.ceil((scroll.top + size.height + OVERSCAN) / ROW_HEIGHT);
  const cellRole = onSelect ? "gridcell" : "cell";

  return (
    <div
      ref={frame}
      className="table"
      role={onSelect ? "grid" : "table"}
      tabIndex={0}
      aria-label={label}
      aria-rowcount={rows.length + 1}
      aria-colcount={columns.length}
      aria-activedescendant={selected >= first && selected < end ? `${id}-${String(selected)}` : undefined}
      style={{ maxHeight: maxRows && (maxRows + 1.5) * ROW_HEIGHT, lineHeight: `${String(ROW_HEIGHT - 1)}px` }}
      onKeyDown={moveSelection}
      onScroll={({ currentTarget }) => {
        setScroll({ left: currentTarget.scrollLeft, top: currentTarget.scrollTop });
      }}
    >
      <div
        role="rowgroup"
        style={{ position: "relative", minWidth: fullWidth, height: (rows.length + 1) * ROW_HEIGHT }}
      >
        <div role="row" aria-rowindex={1} className="table-row header" style={{ height: ROW_HEIGHT }}>
          {shown.map((each) => (
            <Cell key={each.index} placed={each} role="columnheader">
              {each.column.header}
            </Cell>
          ))}
        </div>
        {rows.slice(first, end).map((row, offset) => {
          const index = first + offset;
          return (
            <div
              key={index}
              id={`${id}-${String(index)}`}
              role="row"
              aria-rowindex={index + 2}
              aria-selected={onSelect && index === selected}
              className={onSelect ? "table-row selectable" : "table-row"}
              style={{ top: (index + 1) * ROW_HEIGHT, height: ROW_HEIGHT }}
              onClick={() => onSelect?.(row, index)}
            >
              {shown.map((each) => (
                <Cell key={each.index} placed={each} role={cellRole}>
                  {each.column.cell(row)}
                </Cell>
              ))}
            </div>
          );
        })}
      </div>
    </div>
  );
}
