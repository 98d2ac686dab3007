import { type ReactElement, useMemo } from "react";
import { Answered, Warnings } from "../../data/Answered";
import { countOf, formatBytes } from "../../data/format";
import type { Asked } from "../../data/useAnswer";
import type { Preview } from "../../data/useExampleKeys";
import { valueColumn } from "../../data/Value";
import { Button, DataTable, EmptyState, Notice, Panel, SelectField } from "../../design";
import { setParameters, useRoute } from "../../shell/route";
import { FORMATS, useDownload } from "./useDownload";

function ResultTable({ preview }: { preview: Preview }): ReactElement {
  const { rows } = preview;
  const columns = useMemo(
    () => preview.columns.map(({ name, type }, index) => valueColumn(name, preview.rows, (row) => row[index], type)),
    [preview],
  );
  if (rows.length === 0)
    return <EmptyState title="The result has no rows">Try other dates, or a wider slice.</EmptyState>;
  return <DataTable label="Rows of the result" columns={columns} rows={rows} />;
}

function describeSize({ rows, columns, has_more }: Preview): string {
  const size = `${countOf(rows.length, "row")} of ${countOf(columns.length, "column")}`;
  return has_more ? `The first ${size}. A download has them all.` : size;
}

interface ResultPanelProps {
  /** Undefined until something has been run. */
  request: object | undefined;
  asked: Asked<Preview>;
  /** What the fields show now, and the means to run it. A download is of this, and runs it first if it is new. */
  typed: { request: object; run: () => void };
  usualFormat: string;
  /** The name of a downloaded file, without its extension. */
  fileStem: string;
}

/** The first rows of a result, and the download of all of them. */
export function ResultPanel({ request, asked, typed, usualFormat, fileStem }: ResultPanelProps): ReactElement {
  const format = useRoute().parameters.get("format") ?? usualFormat;
  const [{ isRunning, error, saved, format: savedFormat }, download] = useDownload(typed.request, fileStem);
  const preview = asked.isOutdated ? undefined : asked.answer;
  const isChanged = JSON.stringify(typed.request) !== JSON.stringify(request);

  function downloadTyped(): void {
    if (isChanged) typed.run();
    download(format);
  }

  const note = preview && (isChanged ? "These rows are from before you changed the fields." : describeSize(preview));
  const actions = (
    <>
      <SelectField
        label="Format"
        hideLabel
        value={format}
        options={FORMATS}
        onChange={(value) => setParameters({ format: value })}
      />
      <Button icon="download" busy={isRunning} disabled={!preview && !isChanged} onClick={downloadTyped}>
        Download
      </Button>
    </>
  );
  return (
    <Panel title="Result" note={note} actions={actions} className="grow query-result" flush>
      <div className="inset ruled stack">
        {error && <Notice tone="danger">{error}</Notice>}
        {saved && (
          <Notice tone="good">
            Downloaded {saved.name}, of {formatBytes(saved.bytes)}.
            {savedFormat === "spreadsheet" &&
              " Text that a spreadsheet would run as a formula has an apostrophe before it; the other formats keep it as it is."}
          </Notice>
        )}
        <Warnings warnings={saved?.warnings ?? preview?.warnings} />
      </div>
      {request ? (
        <Answered asked={asked} subject="the result">
          {(answer) => <ResultTable preview={answer} />}
        </Answered>
      ) : (
        <EmptyState icon="query" title="Nothing has been run yet">
          Pick rows and columns from <code>features</code>, or reduce a node in a new way, grouped by its key.
        </EmptyState>
      )}
    </Panel>
  );
}
