import type { ReactNode } from "react";
import { Button } from "../design";
import { formatCount } from "./format";

interface PagerProps {
  /** How many come before those that are shown. */
  skip: number;
  size: number;
  total: number;
  onSkip: (skip: number) => void;
}

/** The number that a link gives, kept within a list of this length. */
export function readSkip(text: string | null, total: number): number {
  const skip = Number(text);
  return Number.isInteger(skip) && skip > 0 && skip < total ? skip : 0;
}

export function Pager({ skip, size, total, onSkip }: PagerProps): ReactNode {
  if (skip === 0 && total <= size) return null;
  const end = Math.min(total, skip + size);
  return (
    <div className="row muted small pager">
      {formatCount(skip + 1)}–{formatCount(end)} of {formatCount(total)}
      <Button
        compact
        icon="left"
        aria-label="Previous page"
        disabled={skip === 0}
        onClick={() => onSkip(Math.max(0, skip - size))}
      />
      <Button compact icon="right" aria-label="Next page" disabled={end === total} onClick={() => onSkip(end)} />
    </div>
  );
}
