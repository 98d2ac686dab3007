/** Has the server plan and load the draft whenever it changes. Every screen then shows that graph. */
import { RequestError, ask, messageOf } from "../shell/client";
import { createStore } from "../shell/store";
import { token } from "../shell/token";
import { refreshWorkbench, workbench } from "../shell/workbench";
import { type Draft, draft, editAndAllow, fileText } from "./draft";
import type { Outline, Problem, StoredData } from "./outline";
import { connectionsOf } from "./yamlText";

interface Outcome {
  problems: Problem[];
  plan: Outline | null;
  data: StoredData | null;
}

export interface PreviewState {
  isBusy: boolean;
  /** Of the newest text that has been tried. */
  outcome?: Outcome & { text: string; awaitsConsent: boolean };
  /** The last plan that was made, and the last that was loaded. They stay while the text has problems. */
  plan?: Outline;
  loaded?: { plan: Outline; data: StoredData };
  /** Why the server gave no outcome. */
  fault?: string;
}

export interface ReadingOptions {
  reread?: boolean;
  slice_percent?: number;
}

/** A large graph takes longer to plan, so it waits for a longer pause in the typing. */
const [SHORT_PAUSE_MS, LONG_PAUSE_MS, LARGE_TEXT] = [40, 120, 20000];

export const preview = createStore<PreviewState>({ isBusy: false });

let lastRequest = 0;
let timer: number | undefined;
let ofFile = { text: "", connections: [] as string[] };

/** An address that is half typed must not be read: it could send a password to the wrong host. */
function hasNewConnections({ text, base, allowed }: Draft): boolean {
  if (ofFile.text !== base.text) ofFile = { text: base.text, connections: connectionsOf(base.text) };
  const known = new Set([...ofFile.connections, ...allowed]);
  return connectionsOf(text).some((connection) => !known.has(connection));
}

async function outcomeOf(current: Draft, options: ReadingOptions): Promise<Partial<PreviewState>> {
  const awaitsConsent = hasNewConnections(current);
  const body = { text: fileText(current), plan_only: awaitsConsent, ...options };
  try {
    const { problems, plan, data } = await ask<Outcome>("/v1/workbench/preview", body);
    const outcome = { problems, plan, data, text: current.text, awaitsConsent };
    return { outcome, fault: undefined, ...(plan && { plan }), ...(plan && data && { loaded: { plan, data } }) };
  } catch (error) {
    const isReplaced = error instanceof RequestError && error.status === 409;
    return { fault: isReplaced ? "Another tab has asked for a preview since." : messageOf(error) };
  }
}

export async function runPreview(options: ReadingOptions = {}): Promise<void> {
  clearTimeout(timer);
  const request = ++lastRequest;
  const current = draft.get();
  if (!current?.text.trim()) {
    preview.set({ isBusy: false });
    return;
  }
  preview.set({ ...preview.get(), isBusy: true });
  const result = await outcomeOf(current, options);
  if (request !== lastRequest) return;
  preview.set({ ...preview.get(), ...result, isBusy: false });
  await refreshWorkbench();
}

/** Reads the sources that the text now names, even if they have been read before. */
export function readSources(): void {
  editAndAllow(draft.get()?.text ?? "");
  void runPreview({ reread: true });
}

export function keepPreview(): void {
  let wanted: string | undefined;
  function follow(): void {
    const current = draft.get();
    // The token is new when the program has been started again.
    const next = JSON.stringify([current?.text, current?.base.version, token.get()]);
    if (next === wanted || document.hidden || !workbench.get()) return;
    wanted = next;
    lastRequest++;
    clearTimeout(timer);
    timer = setTimeout(
      () => void runPreview(),
      (current?.text.length ?? 0) > LARGE_TEXT ? LONG_PAUSE_MS : SHORT_PAUSE_MS,
    );
  }
  draft.subscribe(follow);
  workbench.subscribe(follow);
  token.subscribe(follow);
  document.addEventListener("visibilitychange", follow);
}
