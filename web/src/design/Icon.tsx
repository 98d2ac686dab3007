import type { ReactElement } from "react";

/** Each icon is one stroked path on a grid of 16 by 16. */
const PATHS = {
  schema: "M2 2.5h5v4H2zM9 9.5h5v4H9zM4.5 6.5v5H9",
  graph: "M6 2h4v3.5H6zM1.5 10.5h4V14h-4zM10.5 10.5h4V14h-4zM8 5.5V8M3.5 10.5V8h9v2.5",
  features: "M3 13.5v-4M6.3 13.5v-11M9.7 13.5V6M13 13.5V11",
  entity: "M8 7.5A2.5 2.5 0 1 0 8 2.5a2.5 2.5 0 0 0 0 5zM3 13.5c.5-2.4 2.4-3.5 5-3.5s4.5 1.1 5 3.5",
  query: "M3 4.5 6.5 8 3 11.5M8.5 12H13",
  health: "M1.5 8.5h3l2-5.5 3 10 2-4.5h3",
  search: "M7 11.5a4.5 4.5 0 1 0 0-9 4.5 4.5 0 0 0 0 9zM10.5 10.5l3 3",
  copy: "M5.5 5.5h8v8h-8zM10.5 3v-.5h-8v8H3",
  check: "M3 8.5 6.5 12 13 4.5",
  close: "M4 4l8 8M12 4l-8 8",
  plus: "M8 3v10M3 8h10",
  minus: "M3 8h10",
  fit: "M2.5 6V2.5H6M10 2.5h3.5V6M13.5 10v3.5H10M6 13.5H2.5V10",
  clock: "M8 14A6 6 0 1 0 8 2a6 6 0 0 0 0 12zM8 4.8V8l2.2 1.5",
  link: "M3 3v5.5h10M10 5.5l3 3-3 3",
  download: "M8 2.5v8M4.5 7.5 8 11l3.5-3.5M3 13.5h10",
  play: "M5 3v10l8-5z",
  refresh: "M13.5 8A5.5 5.5 0 1 1 12 4.2M12.5 1.5v3h-3",
  alert: "M8 2.2 14.3 13.3H1.7zM8 6.5v3M8 11.4v.1",
  info: "M8 14A6 6 0 1 0 8 2a6 6 0 0 0 0 12zM8 7.5V11M8 5.2v.1",
  lock: "M3.5 7h9v6.5h-9zM5.5 7V5a2.5 2.5 0 0 1 5 0v2",
  key: "M5 11a2.75 2.75 0 1 0 0-5.5A2.75 2.75 0 0 0 5 11zM7.8 8.2H14v2.3M11.5 8.2V10",
  folder: "M2 3.5h4.2l1.5 2H14v7H2z",
  left: "M10 3.5 5.5 8l4.5 4.5",
  right: "M6 3.5 10.5 8 6 12.5",
  sun: "M8 10.5a2.5 2.5 0 1 0 0-5 2.5 2.5 0 0 0 0 5zM8 1.5v1M8 13.5v1M1.5 8h1M13.5 8h1M3.4 3.4l.7.7M11.9 11.9l.7.7M3.4 12.6l.7-.7M11.9 4.1l.7-.7",
  moon: "M13.5 9.5A5.7 5.7 0 1 1 6.5 2.5a5.5 5.5 0 0 0 7 7z",
};

export type IconName = keyof typeof PATHS;

/** An icon decorates words beside it, so screen readers skip it. */
export function Icon({ name, size = 16 }: { name: IconName; size?: number }): ReactElement {
  return (
    <svg className="icon" width={size} height={size} viewBox="0 0 16 16" aria-hidden="true">
      <path d={PATHS[name]} />
    </svg>
  );
}
