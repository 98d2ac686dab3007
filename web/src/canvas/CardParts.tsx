import type { ReactElement, ReactNode } from "react";
import { Icon, type IconName } from "../design";

/** As canvas.css draws a title and so many lines. */
export function cardHeight(lines: number): number {
  return 50 + 21 * lines;
}

export function CardTitle({ name, children }: { name: string; children?: ReactNode }): ReactElement {
  return (
    <span className="row card-title">
      <strong className="truncate grow" title={name}>
        {name}
      </strong>
      {children}
    </span>
  );
}

export function CardLine({ icon, text, note }: { icon?: IconName; text: string; note?: ReactNode }): ReactElement {
  return (
    <span className="row card-line">
      {icon ? <Icon name={icon} size={13} /> : <span style={{ width: 13 }} />}
      <span className="truncate grow" title={text}>
        {text}
      </span>
      <span className="muted">{note}</span>
    </span>
  );
}
