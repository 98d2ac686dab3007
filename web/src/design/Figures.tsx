import type { ReactElement } from "react";
import type { Tone } from "./Badge";

export interface Figure {
  label: string;
  value: string;
  note?: string;
  tone?: Tone;
}

/** A row of the few numbers that sum a screen up. */
export function Figures({ figures }: { figures: readonly Figure[] }): ReactElement {
  return (
    <dl className="figures">
      {figures.map(({ label, value, note, tone = "neutral" }) => (
        <div key={label} className={`figure ${tone}`}>
          <dt>{label}</dt>
          <dd className="figure-value truncate" title={value}>
            {value}
          </dd>
          {note && <dd className="muted small truncate">{note}</dd>}
        </div>
      ))}
    </dl>
  );
}
