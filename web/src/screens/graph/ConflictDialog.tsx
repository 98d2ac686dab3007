import type { Extension } from "@codemirror/state";
import { Decoration, EditorView, lineNumbers } from "@codemirror/view";
import { type ReactElement, useEffect, useMemo, useRef } from "react";
import { Button, Dialog } from "../../design";
import type { FileVersion } from "../../editing/draft";
import { CodeEditor } from "../../editor/CodeEditor";

const DIFFERENT = Decoration.line({ class: "different-line" });

function markLinesNotIn(other: string): Extension {
  const shared = new Set(other.split("\n"));
  return EditorView.decorations.compute(["doc"], ({ doc }) => {
    const lines = Array.from({ length: doc.lines }, (_, index) => doc.line(index + 1));
    return Decoration.set(lines.filter(({ text }) => !shared.has(text)).map(({ from }) => DIFFERENT.range(from)));
  });
}

/** Where the first line that the two versions do not share starts. */
function startOfDifference(text: string, other: string): number {
  let same = 0;
  while (same < text.length && text[same] === other[same]) same++;
  return text.slice(0, same).lastIndexOf("\n") + 1;
}

function Version({ title, text, other }: { title: string; text: string; other: string }): ReactElement {
  const extensions = useMemo(() => [lineNumbers(), markLinesNotIn(other)], [other]);
  const view = useRef<EditorView>(null);
  useEffect(() => {
    view.current?.dispatch({ effects: EditorView.scrollIntoView(startOfDifference(text, other), { y: "center" }) });
  }, [text, other]);
  return (
    <div className="stack">
      <h3>{title}</h3>
      <CodeEditor label={title} className="whole-text" value={text} extensions={extensions} viewRef={view} />
    </div>
  );
}

interface ConflictDialogProps {
  onDisk: FileVersion;
  text: string;
  onTake: () => void;
  onOverwrite: () => void;
  onClose: () => void;
}

export function ConflictDialog({ onDisk, text, onTake, onOverwrite, onClose }: ConflictDialogProps): ReactElement {
  return (
    <Dialog title="The file has changed on disk" wide onClose={onClose}>
      <p className="muted">
        {onDisk.version ? "It was changed" : "It was removed"} after your edit began, and nothing has been saved. Lines
        that only one version has are marked.
      </p>
      <div className="side-by-side">
        <Version title="On disk" text={onDisk.text} other={text} />
        <Version title="Your edit" text={text} other={onDisk.text} />
      </div>
      <div className="row dialog-actions">
        <Button onClick={onClose}>Keep editing</Button>
        <Button kind="danger" onClick={onTake}>
          Discard my edit
        </Button>
        <Button kind="danger" onClick={onOverwrite}>
          Overwrite the file
        </Button>
      </div>
    </Dialog>
  );
}
