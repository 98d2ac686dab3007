import type { KeyboardEvent, ReactElement, ReactNode } from "react";

interface TabsProps<Id extends string> {
  label: string;
  tabs: readonly { id: Id; label: string; badge?: ReactNode }[];
  selected: Id;
  onSelect: (id: Id) => void;
}

/** A row of tabs, which is one stop for the Tab key. The arrows, Home and End move within it. */
export function Tabs<Id extends string>({ label, tabs, selected, onSelect }: TabsProps<Id>): ReactElement {
  function move(event: KeyboardEvent<HTMLButtonElement>, from: number): void {
    const targets: Partial<Record<string, number>> = { ArrowLeft: from - 1, ArrowRight: from + 1, Home: 0, End: -1 };
    const target = targets[event.key];
    if (target === undefined) return;
    event.preventDefault();
    const button = event.currentTarget.parentElement?.querySelectorAll("button")[(target + tabs.length) % tabs.length];
    button?.focus();
    button?.click();
  }

  return (
    <div className="tabs" role="tablist" aria-label={label}>
      {tabs.map((tab, index) => (
        <button
          key={tab.id}
          type="button"
          role="tab"
          className="tab"
          aria-selected={tab.id === selected}
          tabIndex={tab.id === selected ? 0 : -1}
          onClick={() => {
            onSelect(tab.id);
          }}
          onKeyDown={(event) => {
            move(event, index);
          }}
        >
          {tab.label}
          {tab.badge}
        </button>
      ))}
    </div>
  );
}
