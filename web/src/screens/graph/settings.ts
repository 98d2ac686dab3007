/** The keys of a graph file, as the editor offers them. */

const words = (text: string): string[] => text.split(" ");

export interface Section {
  key: string;
  title: string;
  hint: string;
  example: string;
}

/** The settings that hold lists, in the order in which a row meets them. */
export const SECTIONS: readonly Section[] = [
  { key: "columns", title: "Columns", hint: "The fields to read", example: "amount: float" },
  { key: "annotations", title: "Annotations", hint: "Computed at ingest", example: "price * quantity as total" },
  { key: "filters", title: "Filters", hint: "Which records to keep", example: "amount > 0" },
  {
    key: "post_join_annotations",
    title: "Post-join annotations",
    hint: "Computed at each cut",
    example: "a / b as share",
  },
  {
    key: "post_join_filters",
    title: "Post-join filters",
    hint: "Which rows to keep at each cut",
    example: "share > 0",
  },
  { key: "reduce", title: "Reductions", hint: "Look back from the cut", example: "count(*) as n" },
  { key: "labels", title: "Labels", hint: "Look ahead from the cut", example: "count(*) as next" },
];

export const GRAPH_KEYS = words(
  "parent nodes edges cut_date compute_period label_period closed label kafka registry lateness sink snapshots " +
    "workers rules timezone grain entity log",
);
export const NODE_KEYS = [
  ...SECTIONS.map(({ key }) => key),
  ...words(
    "source prefix primary_key date_key known_key version_key deleted exclude timezone null_values on_error envelope " +
      "lateness retention kafka registry roles slice static rows unnest",
  ),
];
export const EDGE_KEYS = words("from to reduce as_of");
export const COLUMN_KEYS = words("type path unit format optional tags from_now_on known_at");
export const REDUCTION_KEYS = words("select windows offset last since session by family columns values");
export const TYPES = words("int float string timestamp bool");
export const SQL_WORDS = words(
  "as filter where distinct and or not null is in between like ilike case when then else end true false cast",
);

/** The values that a key may have, where they are few. */
export const CHOICES = new Map([
  ["closed", words("left right neither")],
  ["grain", words("entity event")],
  ["as_of", words("cut event")],
  ["unit", words("s ms us ns d")],
  ["since", words("day week month year")],
  ["type", TYPES],
  ["family", words("activity summary recent trends gaps categories distinct missing delays text")],
]);
