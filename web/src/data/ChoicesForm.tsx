import { type ReactElement, type ReactNode, useState } from "react";
import { Button, TextField } from "../design";

/** The fields that several screens have. Each is named as in a link. */
const FIELDS = {
  key: { label: "Key", width: 130, placeholder: "" },
  cut: { label: "Cut", width: 180, placeholder: "" },
  from: { label: "From", width: 180, placeholder: "the first" },
  to: { label: "To", width: 180, placeholder: "the last" },
  every: { label: "Every", width: 72, placeholder: "30d" },
  percent: { label: "Slice %", width: 72, placeholder: "all" },
  keys: { label: "Slice keys", width: 160, placeholder: "all" },
};

export type ChoiceName = keyof typeof FIELDS;
export type Choices = Partial<Record<ChoiceName, string>>;

/** What a user has typed but not yet applied. It starts again whenever what is applied changes. */
export function useDraft<Draft>(applied: Draft): [Draft, (draft: Draft) => void] {
  const basis = JSON.stringify(applied);
  const [typed, setTyped] = useState({ basis, draft: applied });
  if (typed.basis !== basis) setTyped({ basis, draft: applied });
  return [typed.basis === basis ? typed.draft : applied, (draft) => setTyped({ basis, draft })];
}

/** The link's choices, or else the usual ones. */
export function readChoices(parameters: URLSearchParams, names: readonly ChoiceName[], usual: Choices = {}): Choices {
  return Object.fromEntries(names.map((name) => [name, parameters.get(name) ?? usual[name] ?? ""]));
}

/** An emptied field falls back on its usual value, as it does in a link. */
export function withUsual(typed: Choices, usual: Choices): Choices {
  const given = new URLSearchParams(Object.entries(typed).filter(([, value]) => value));
  return readChoices(given, Object.keys(typed) as ChoiceName[], usual);
}

/** Commas part the keys, as in CSV: one that has a comma of its own is put in double quotes. */
function splitKeys(list: string): string[] {
  const found = `${list},`.matchAll(/\s*"((?:[^"]|"")*)"\s*,|([^,]*),/g);
  return [...found].map(([, quoted, plain = ""]) => quoted?.replaceAll('""', '"') ?? plain.trim());
}

/** The choices as a request's parameters. Those that are empty are left out. */
export function requestOf({ percent, keys, ...rest }: Choices): object {
  const listed = keys?.trim() ? splitKeys(keys) : undefined;
  const all = Object.entries({ ...rest, slice_percent: percent, slice_keys: listed });
  return Object.fromEntries(all.filter(([, value]) => value));
}

/** An emptied slice means all entities, and must not fall back on the usual slice. */
export function linkedChoices(choices: Choices, usual: Choices): Choices {
  return usual.percent && choices.percent === "" ? { ...choices, percent: "100" } : choices;
}

export function ChoiceFields({
  choices,
  onChange,
}: {
  choices: Choices;
  onChange: (choices: Choices) => void;
}): ReactNode {
  return (Object.keys(choices) as ChoiceName[]).map((name) => (
    <TextField
      key={name}
      {...FIELDS[name]}
      value={choices[name] ?? ""}
      onChange={(value) => onChange({ ...choices, [name]: value })}
    />
  ));
}

interface ChoicesFormProps {
  applied: Choices;
  action: string;
  busy?: boolean;
  onApply: (choices: Choices) => void;
}

/** A field for each of the choices, which Enter or the button applies. */
export function ChoicesForm({ applied, action, busy, onApply }: ChoicesFormProps): ReactElement {
  const [draft, setDraft] = useDraft(applied);
  return (
    <form
      className="toolbar"
      onSubmit={(event) => {
        event.preventDefault();
        onApply(draft);
      }}
    >
      <ChoiceFields choices={draft} onChange={setDraft} />
      <Button type="submit" busy={busy}>
        {action}
      </Button>
    </form>
  );
}
