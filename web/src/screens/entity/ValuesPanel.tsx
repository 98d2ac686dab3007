import { type ReactElement, type ReactNode, useMemo } from "react";
import { Answered } from "../../data/Answered";
import { type Catalog, type Feature, searchFeatures } from "../../data/catalog";
import { formatCount, formatTime } from "../../data/format";
import { Pager, readSkip } from "../../data/Pager";
import { SearchField, useSearch } from "../../data/SearchField";
import type { Asked } from "../../data/useAnswer";
import { showValue } from "../../data/Value";
import { Badge, type Column, DataTable, EmptyState, Panel } from "../../design";
import { setParameters, useRoute } from "../../shell/route";
import type { FeatureValue, Timeline } from "./timeline";

/** Each step of a drag computes one page of features, so a graph's width does not slow it. */
const PAGE_SIZE = 200;

export interface FeaturePage {
  names: string[];
  /** Features of other pages that are computed too, so that the timeline has every window. */
  forWindows: string[];
  skip: number;
  total: number;
  search: string;
  setSearch: (search: string) => void;
}

/** One feature for each window that no feature of the page has. */
function withOtherWindows(page: readonly Feature[], all: readonly Feature[]): string[] {
  const identityOf = ({ node, windows }: Feature): string => JSON.stringify([node, windows]);
  const others = new Map(all.filter(({ windows }) => windows.length > 0).map((each) => [identityOf(each), each.name]));
  for (const feature of page) others.delete(identityOf(feature));
  return [...others.values()].slice(-PAGE_SIZE);
}

/** The page that the link names, or else the one that has the chosen column. */
export function useFeaturePage(catalog: Catalog): FeaturePage {
  const { parameters } = useRoute();
  const [search, setSearch] = useSearch();
  const found = useMemo(() => searchFeatures(catalog.features, search), [catalog, search]);
  const chosen = Math.max(
    0,
    found.findIndex(({ name }) => name === parameters.get("column")),
  );
  const skip = readSkip(parameters.get("skip") ?? String(chosen - (chosen % PAGE_SIZE)), found.length);
  const { names, forWindows } = useMemo(() => {
    const page = found.slice(skip, skip + PAGE_SIZE);
    return { names: page.map(({ name }) => name), forWindows: withOtherWindows(page, found) };
  }, [found, skip]);
  return { names, forWindows, skip, total: found.length, search, setSearch };
}

function valueCell({ value, value_count, final }: FeatureValue): ReactNode {
  if (!final) return <span className="null">not known yet</span>;
  if (value_count !== undefined) return <span className="null">{formatCount(value_count)} values</span>;
  return showValue(value);
}

const COLUMNS: Column<FeatureValue>[] = [
  {
    header: "Feature",
    width: 170,
    grow: true,
    cell: ({ column, is_label }) =>
      is_label ? (
        <span title={column}>
          {column} <Badge tone="warning">label</Badge>
        </span>
      ) : (
        column
      ),
  },
  { header: "Value", width: 200, align: "right", cell: valueCell },
];

function ValuesTable({ features }: { features: FeatureValue[] }): ReactElement {
  const column = useRoute().parameters.get("column");
  if (features.length === 0) return <EmptyState icon="search" title="No feature matches" />;
  return (
    <DataTable
      label="Values at the cut"
      columns={COLUMNS}
      rows={features}
      selected={features.findIndex((feature) => feature.column === column)}
      onSelect={(feature) => setParameters({ column: feature.column })}
    />
  );
}

/** The values may trail a drag, so the panel says which cut they are of. */
export function ValuesPanel({ asked, page }: { asked: Asked<Timeline>; page: FeaturePage }): ReactElement {
  const { skip, total, search, setSearch } = page;
  const pager = (
    <Pager {...{ skip, total }} size={PAGE_SIZE} onSkip={(next) => setParameters({ skip: String(next) })} />
  );
  return (
    <Panel title="Values" note={asked.answer?.cut && `at ${formatTime(asked.answer.cut)}`} actions={pager} flush>
      <div className="inset ruled">
        <SearchField value={search} onChange={setSearch} />
      </div>
      <Answered asked={asked} subject="the values">
        {({ features }) => (
          <ValuesTable
            key={features[0]?.column}
            features={features.filter(({ column }) => !page.forWindows.includes(column))}
          />
        )}
      </Answered>
    </Panel>
  );
}
