/** The sources that were last sampled, and what was found. It lasts while the user visits other screens. */
import { ask, messageOf } from "../../shell/client";
import { createStore } from "../../shell/store";
import type { Schema } from "./schema";

export interface Sampling {
  sources: string[];
  /** It has one of these, once it has ended. */
  schema?: Schema;
  fault?: string;
}

const KEY = "cutline.sampled";

export const sampling = createStore<Sampling | undefined>(undefined);

/** The sources as a link's parameter. One with a user or options may hold a secret, so it gets no link. */
export function linkedSources(sources: readonly string[]): string | undefined {
  return sources.some((source) => /:\/\/.*[@?;]/.test(source)) ? undefined : sources.join("\n");
}

/** Anyone can make a link, so its sources are read unasked only if this tab has read them before. */
export function wasSampled(linked: string): boolean {
  return sessionStorage.getItem(KEY) === linked;
}

export async function sample(sources: string[]): Promise<void> {
  const started = { sources };
  sampling.set(started);
  sessionStorage.setItem(KEY, linkedSources(sources) ?? "");
  const outcome = await ask<Schema>("/v1/workbench/schema", { sources }).then(
    (schema) => ({ schema }),
    (error: unknown) => ({ fault: messageOf(error) }),
  );
  if (sampling.get() === started) sampling.set({ sources, ...outcome });
}
