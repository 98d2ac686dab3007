import { type ReactElement, useState } from "react";
import { Button, Dialog } from "../../design";
import { GraphDiff } from "../../diff/GraphDiff";
import { type Draft, fileText, isEdited } from "../../editing/draft";
import { ConflictDialog } from "./ConflictDialog";
import type { Saving } from "./useSaving";

interface FileActionsProps {
  current: Draft;
  saving: Saving;
  /** Whether the edit is the graph that is loaded. */
  isLoaded: boolean;
  /** The preview's, at which the labels are final unless the user has chosen another. */
  cut: string | undefined;
}

/** The buttons that compare, discard and save an edit, and the dialogs that they open. */
export function FileActions({ current, saving, isLoaded, cut }: FileActionsProps): ReactElement {
  const [dialog, setDialog] = useState<"compare" | "discard">();
  const close = (): void => setDialog(undefined);
  const { conflict } = saving;
  const hasEdit = isEdited(current);

  function discard(): void {
    close();
    saving.discard();
  }

  return (
    <>
      <Button disabled={!hasEdit || !isLoaded || !current.base.text} onClick={() => setDialog("compare")}>
        What would change?
      </Button>
      <Button disabled={!hasEdit} onClick={() => setDialog("discard")}>
        Discard
      </Button>
      <Button
        kind="primary"
        title="Ctrl-S"
        disabled={!hasEdit}
        busy={saving.isBusy}
        onClick={() => saving.saveOver(current.base.version)}
      >
        Save
      </Button>
      {dialog === "compare" && (
        <Dialog title="What this edit would change" wide onClose={close}>
          <GraphDiff graph={fileText(current)} path="/v1/workbench/diff" cut={cut} />
        </Dialog>
      )}
      {dialog === "discard" && (
        <Dialog title="Discard your edit?" onClose={close}>
          <p className="muted">The editor will show the file as it is on disk.</p>
          <div className="row dialog-actions">
            <Button onClick={close}>Keep editing</Button>
            <Button kind="danger" onClick={discard}>
              Discard my edit
            </Button>
          </div>
        </Dialog>
      )}
      {conflict && (
        <ConflictDialog
          onDisk={conflict}
          text={current.text}
          onTake={() => saving.discard(conflict)}
          onOverwrite={() => saving.saveOver(conflict.version)}
          onClose={saving.dismiss}
        />
      )}
    </>
  );
}
