import type { ReactElement } from "react";
import { useDraft } from "../../data/ChoicesForm";
import { Button, TextField } from "../../design";

interface SourcesFormProps {
  applied: string[];
  busy: boolean;
  onRead: (sources: string[]) => void;
}

export function SourcesForm({ applied, busy, onRead }: SourcesFormProps): ReactElement {
  const [sources, setSources] = useDraft(applied);
  const given = sources.map((source) => source.trim()).filter(Boolean);
  return (
    <form
      className="toolbar sources-form"
      onSubmit={(event) => {
        event.preventDefault();
        onRead(given);
      }}
    >
      {sources.map((source, index) => (
        <TextField
          key={index}
          label={index === 0 ? "Folder, file or URI" : `Source ${index + 1}`}
          placeholder="data/ or kafka://localhost:9092/orders"
          autoFocus={index > 0 && !source}
          value={source}
          onChange={(typed) => setSources(sources.with(index, typed))}
        />
      ))}
      <Button icon="plus" onClick={() => setSources([...sources, ""])}>
        Add a source
      </Button>
      <Button type="submit" icon="search" busy={busy} disabled={given.length === 0}>
        Find tables
      </Button>
    </form>
  );
}
