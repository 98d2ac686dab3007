import type { ReactNode } from "react";
import type { Column } from "../design";

/** A value as `get` writes it. An int or a decimal that JavaScript would round is a string of its digits. */
export type Value = null | boolean | number | string | Value[] | { [key: string]: Value };

const LONGEST_SHOWN = 2000;

export function isNumeric(type: string): boolean {
  return /^(int|float|decimal(\(.*\))?)$/.test(type);
}

export function textOf(value: Value): string {
  if (value === null) return "NULL";
  if (Array.isArray(value)) return `[${value.map(textOf).join(", ")}]`;
  if (typeof value !== "object") return String(value);
  const entries = Object.entries(value).map(([key, item]) => `${key}: ${textOf(item)}`);
  return `{${entries.join(", ")}}`;
}

/** NULL and the empty string look unlike any text that a user could have. */
export function showValue(value: Value | undefined): ReactNode {
  if (value === undefined) return null;
  if (value === null || value === "") return <span className="null">{value === null ? "NULL" : "empty"}</span>;
  const text = textOf(value);
  return text.length > LONGEST_SHOWN ? `${text.slice(0, LONGEST_SHOWN)}…` : text.replace(/\r?\n/g, "↵");
}

/** A table's column of values, as wide as its first ones need. */
export function valueColumn<Row>(
  header: string,
  rows: readonly Row[],
  valueOf: (row: Row) => Value | undefined,
  type?: string,
): Column<Row> {
  const first = rows.slice(0, 50).map((row) => valueOf(row) ?? null);
  const letters = Math.max(header.length, ...first.map((value) => textOf(value).length));
  const holdsNumbers = type ? isNumeric(type) : first.some((value) => typeof value === "number");
  return {
    header,
    width: 36 + Math.ceil(8.4 * Math.min(letters, 44)),
    align: holdsNumbers ? "right" : undefined,
    cell: (row) => showValue(valueOf(row)),
  };
}
