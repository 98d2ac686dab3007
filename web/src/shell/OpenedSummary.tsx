import { type ReactElement, useState } from "react";
import { Badge, Button } from "../design";
import { draft, isEdited } from "../editing/draft";
import { ask, messageOf } from "./client";
import { useStore } from "./store";
import { type Workbench, refreshWorkbench } from "./workbench";

const MODES = { service: "A running service", store: "A store", preview: "A preview of the sources" };

/** A store is read as it was when it was opened, so later ingests show only after this. */
function ReopenButton(): ReactElement {
  const [{ isBusy, fault }, setState] = useState<{ isBusy?: boolean; fault?: string }>({});
  function reopen(): void {
    setState({ isBusy: true });
    void ask("/v1/reopen", {})
      .then(refreshWorkbench)
      .then(
        () => setState({}),
        (error: unknown) => setState({ fault: messageOf(error) }),
      );
  }
  return (
    <>
      <Button compact icon="refresh" busy={isBusy} onClick={reopen}>
        Read again
      </Button>
      {fault && <span className="field-error wrap">{fault}</span>}
    </>
  );
}

/** Says, on every screen, where the values come from. */
export function OpenedSummary({ opened: { mode, file, loaded } }: { opened: Workbench }): ReactElement {
  const current = useStore(draft);
  return (
    <section className="opened sidebar-text small" aria-label="What is open">
      <strong className="truncate" title={file?.path}>
        {file?.name ?? MODES[mode]}
      </strong>
      <span className="muted">{!file ? "Read only" : loaded ? MODES[mode] : "No rows are loaded"}</span>
      {current && isEdited(current) && <Badge tone="warning">Unsaved edit</Badge>}
      {!file && mode === "store" && <ReopenButton />}
    </section>
  );
}
