/** What has served the page, and what it has open. */
import { ask, messageOf } from "./client";
import { createStore } from "./store";
import { isTokenRefused, token } from "./token";

export interface Job {
  activity: string;
  rows: number;
  fraction: number | null;
}

/** A service tells only its mode, and the token's role. */
export interface Workbench {
  mode: "service" | "store" | "preview";
  role?: string | null;
  /** The graph that may be edited. Its version is empty if there is no such file yet, and null if it cannot be read. */
  file?: { path: string; name: string; version: string | null } | null;
  data_folder?: string | null;
  /** The graph that the screens show. */
  loaded?: { serial: number; slice: string; is_edited: boolean } | null;
  loading?: Job | null;
  discovering?: Job | null;
}

const POLL_MS = 1000;

export const workbench = createStore<Workbench | undefined>(undefined);
/** Why the last request for it failed, if it did. */
export const workbenchFault = createStore<string | undefined>(undefined);

let lastRequest = 0;

export async function refreshWorkbench(): Promise<void> {
  const request = ++lastRequest;
  try {
    const answer = await ask<Workbench>("/v1/workbench");
    if (request !== lastRequest) return;
    if (JSON.stringify(answer) !== JSON.stringify(workbench.get())) workbench.set(answer);
    workbenchFault.set(undefined);
  } catch (error) {
    if (request === lastRequest) workbenchFault.set(messageOf(error));
  }
}

/** Keeps it up to date, which is how the page learns of a job's progress and of a file that has changed. */
export async function watchWorkbench(): Promise<never> {
  token.subscribe(() => void refreshWorkbench());
  await refreshWorkbench();
  for (;;) {
    await new Promise((resolve) => setTimeout(resolve, POLL_MS));
    if (!document.hidden && !isTokenRefused.get() && workbench.get()?.mode !== "service") await refreshWorkbench();
  }
}

/** The percent of the entities that a store holds, from the server's words for its slice. */
export function heldPercent(slice: string): number | undefined {
  return /^[\d.]+%$/.test(slice) && slice !== "100%" ? parseFloat(slice) : undefined;
}
