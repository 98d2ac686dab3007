import type { ReactElement, ReactNode } from "react";

interface ScreenProps {
  title: string;
  description?: ReactNode;
  actions?: ReactNode;
  children: ReactNode;
}

/** A screen's heading, above a column of content. It fills its parent, and a child with `grow` takes the rest. */
export function Screen({ title, description, actions, children }: ScreenProps): ReactElement {
  return (
    <div className="screen">
      <header className="screen-header">
        <div>
          <h1>{title}</h1>
          {description && <p className="muted">{description}</p>}
        </div>
        {actions && <div className="toolbar">{actions}</div>}
      </header>
      {children}
    </div>
  );
}

interface PanelProps {
  title: string;
  note?: ReactNode;
  actions?: ReactNode;
  /** Leaves out the padding, as a table or a canvas needs. */
  flush?: boolean;
  className?: string;
  children: ReactNode;
}

export function Panel({ title, note, actions, flush, className = "", children }: PanelProps): ReactElement {
  return (
    <section className={`panel ${className}`} aria-label={title}>
      <header className="panel-header">
        <h2>{title}</h2>
        <span className="muted small truncate grow">{note}</span>
        {actions}
      </header>
      <div className={flush ? "panel-body flush" : "panel-body"}>{children}</div>
    </section>
  );
}
