import type { ReactNode } from "react";
import { Badge, type Tone } from "../design";
import type { Statistic } from "./format";

/** The usual reading of a population stability index. */
export function stabilityOf(psi: Statistic): { word: string; tone: Tone } {
  if (psi === null) return { word: "not known", tone: "neutral" };
  if (Number(psi) > 0.25) return { word: "shifted", tone: "danger" };
  return Number(psi) >= 0.1 ? { word: "moving", tone: "warning" } : { word: "stable", tone: "good" };
}

export function formatIndex(psi: Statistic): string {
  return psi === null ? "–" : Number(psi).toFixed(3);
}

export function StabilityBadge({ psi }: { psi: Statistic }): ReactNode {
  const { word, tone } = stabilityOf(psi);
  return <Badge tone={tone}>{word}</Badge>;
}
