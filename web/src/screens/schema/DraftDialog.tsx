import { lineNumbers } from "@codemirror/view";
import type { ReactElement } from "react";
import { Warnings } from "../../data/Answered";
import { Button, Dialog } from "../../design";
import { draft, editAndAllow, isEdited } from "../../editing/draft";
import { CodeEditor } from "../../editor/CodeEditor";
import { navigate } from "../../shell/route";
import { useStore } from "../../shell/store";
import { graphLanguage } from "../graph/language";

export interface Drafted {
  text: string;
  doubts: string[];
}

const EXTENSIONS = [graphLanguage([]), lineNumbers()];

/** Shows a drafted graph and its doubts, before it takes the place of anything. */
export function DraftDialog({ drafted, onClose }: { drafted: Drafted; onClose: () => void }): ReactElement {
  const current = useStore(draft);
  const losesEdit = current !== undefined && isEdited(current);

  function accept(): void {
    editAndAllow(drafted.text);
    navigate("graph");
  }

  return (
    <Dialog title="The drafted graph" wide onClose={onClose}>
      <div className="stack doubts">
        <Warnings warnings={drafted.doubts} />
      </div>
      <CodeEditor label="The draft" className="whole-text" value={drafted.text} extensions={EXTENSIONS} />
      <div className="row">
        <span className="muted grow">No file is written until you save.</span>
        <Button onClick={onClose}>Cancel</Button>
        <Button kind={losesEdit ? "danger" : "primary"} onClick={accept}>
          {losesEdit ? "Replace my unsaved edit" : "Edit this graph"}
        </Button>
      </div>
    </Dialog>
  );
}
