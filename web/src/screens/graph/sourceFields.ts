/** The fields that a node's source has and the node does not read yet, for completion. */
import type { Completion } from "@codemirror/autocomplete";
import { type OutlineNode, ownName } from "../../editing/outline";
import { preview } from "../../editing/preview";
import { ask } from "../../shell/client";
import { workbench } from "../../shell/workbench";
import type { Schema, TableColumn } from "../schema/schema";

const sampled = new Map<string, Promise<TableColumn[]>>();

async function sample(source: string): Promise<TableColumn[]> {
  try {
    const { tables } = await ask<Schema>("/v1/workbench/schema", { sources: [source] });
    return tables[0]?.columns ?? [];
  } catch {
    // A preview reports why the source cannot be read.
    sampled.delete(source);
    return [];
  }
}

/** Only local files are sampled, and only those that a preview has read. */
export async function unreadFields(node: OutlineNode): Promise<Completion[]> {
  const folder = workbench.get()?.file?.path.replace(/[^/]*$/, "");
  const isRead = preview.get().loaded?.plan.nodes.some(({ source }) => source === node.source);
  if (!node.source || node.source.includes("://") || !folder || !isRead) return [];
  const source = node.source.startsWith("/") ? node.source : folder + node.source;
  const fields = sampled.get(source) ?? sample(source);
  sampled.set(source, fields);
  const declared = new Set(node.columns.map(({ name }) => ownName(node, name)));
  return (await fields)
    .filter(({ name }) => !declared.has(name))
    .map(({ name, type, declaration }) => ({ label: name, detail: type, apply: declaration }));
}
