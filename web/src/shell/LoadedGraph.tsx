import { Fragment, type ReactElement, type ReactNode } from "react";
import { EmptyState, Notice } from "../design";
import { draft, isEdited } from "../editing/draft";
import { preview } from "../editing/preview";
import { JobProgress } from "./JobProgress";
import { linkTo } from "./route";
import { useStore } from "./store";
import { type Workbench, heldPercent } from "./workbench";

/** What a reader must know before trusting a value. */
function useCaveats({ mode, loaded }: Workbench): string[] {
  const current = useStore(draft);
  const { outcome } = useStore(preview);
  const caveats = [];
  if (outcome && !outcome.data) {
    const cause =
      outcome.problems.length > 0 ? "The graph has a problem" : "The graph's new sources have not been read";
    caveats.push(`${cause}, so these values are an earlier version's.`);
  } else if (current && isEdited(current)) caveats.push("These values are those of your unsaved edit.");
  if (mode === "preview" && loaded && heldPercent(loaded.slice))
    caveats.push(`The preview holds ${loaded.slice} of the entities.`);
  return caveats;
}

/** Shows a screen of values once a graph is loaded, and starts it afresh for each new one. */
export function LoadedGraph({ opened, children }: { opened: Workbench; children: ReactNode }): ReactElement {
  const caveats = useCaveats(opened);
  const { mode, loaded, loading, file } = opened;
  if (mode !== "service" && !loaded) {
    if (loading) return <JobProgress job={loading} otherwise="Reading the sources…" />;
    const screen = file?.version === "" && !draft.get()?.text ? "schema" : "graph";
    const action = (
      <a className="button primary" href={linkTo(screen)}>
        {screen === "schema" ? "Draft a graph" : "Open the graph"}
      </a>
    );
    return (
      <EmptyState icon="graph" title="No graph is loaded" action={action}>
        This screen shows values once there is a graph that plans, and its sources have been read.
      </EmptyState>
    );
  }
  return (
    <>
      {caveats.length > 0 && (
        <Notice tone="accent" action={<a href={linkTo("graph")}>Open the graph</a>}>
          {caveats.join(" ")}
        </Notice>
      )}
      <Fragment key={loaded?.serial}>{children}</Fragment>
    </>
  );
}
