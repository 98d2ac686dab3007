/** The text that is being edited. The browser keeps it until it is saved or discarded, and its tabs share it. */
import { ask, messageOf } from "../shell/client";
import { createStore } from "../shell/store";
import { refreshWorkbench, workbench } from "../shell/workbench";
import { connectionsOf } from "./yamlText";

/** The file at one moment. Its lines end in \n here, as in the editor, whatever they do on disk. */
export interface FileVersion {
  text: string;
  version: string;
  lineEnd: string;
}

export interface Draft {
  path: string;
  text: string;
  /** What the edit began from. */
  base: FileVersion;
  /** The connections that the user has asked to have read, beside those of the file. */
  allowed: string[];
}

export const draft = createStore<Draft | undefined>(undefined);
/** Why the file could not be read, or the edit could not be kept. */
export const draftFault = createStore<string | undefined>(undefined);

export function isEdited({ text, base }: Draft): boolean {
  return text !== base.text;
}

export function fileText({ text, base }: Draft): string {
  return text.replaceAll("\n", base.lineEnd);
}

function storageKey(path: string): string {
  return `cutline.draft:${path}`;
}

function readKept(path: string): Draft | undefined {
  const kept = localStorage.getItem(storageKey(path));
  return kept ? (JSON.parse(kept) as Draft) : undefined;
}

function update(next: Draft): void {
  draft.set(next);
  try {
    if (isEdited(next)) localStorage.setItem(storageKey(next.path), JSON.stringify(next));
    else localStorage.removeItem(storageKey(next.path));
    draftFault.set(undefined);
  } catch {
    draftFault.set("The browser has no room to keep this edit, so a reload would lose it. Save it first.");
  }
}

export async function readFile(): Promise<FileVersion> {
  const { text, version } = await ask<{ text: string; version: string }>("/v1/workbench/file");
  return { text: text.replace(/\r\n?/g, "\n"), version, lineEnd: text.includes("\r\n") ? "\r\n" : "\n" };
}

export function editText(text: string): void {
  const current = draft.get();
  if (current) update({ ...current, text });
}

/** Sets the text, and lets previews read the sources that it names. */
export function editAndAllow(text: string): void {
  const current = draft.get();
  if (current) update({ ...current, text, allowed: connectionsOf(text) });
}

/** Drops the edit for this version of the file. */
export function takeVersion(base: FileVersion): void {
  const current = draft.get();
  if (current) update({ ...current, text: base.text, base, allowed: [] });
}

/** Writes the text, if the file is still at this version. Else it throws a RequestError with the status 409. */
export async function save(replaced: string): Promise<void> {
  const saved = draft.get();
  if (!saved) return;
  const { version } = await ask<{ version: string }>("/v1/workbench/file", {
    text: fileText(saved),
    version: replaced,
  });
  update({ ...(draft.get() ?? saved), base: { ...saved.base, text: saved.text, version } });
  await refreshWorkbench();
}

/** Takes the file as it now is, unless that would lose an edit. */
async function followFile(path: string): Promise<void> {
  try {
    const base = await readFile();
    const isOpen = draft.get()?.path === path;
    const current = isOpen ? draft.get() : readKept(path);
    draftFault.set(undefined);
    if (isOpen && current?.base.version === base.version) return;
    const keepsEdit = current && isEdited(current) && current.text !== base.text;
    update(keepsEdit ? current : { path, text: base.text, base, allowed: [] });
  } catch (error) {
    draftFault.set(messageOf(error));
  }
}

function followOtherTab({ key }: StorageEvent): void {
  const current = draft.get();
  if (!current || key !== storageKey(current.path)) return;
  const kept = readKept(current.path);
  draft.set(kept ?? { ...current, text: current.base.text });
  if (!kept) void followFile(current.path);
}

function checkFile(): void {
  const [file, current] = [workbench.get()?.file, draft.get()];
  if (!file) return;
  if (file.path !== current?.path || file.version !== current.base.version) void followFile(file.path);
}

export function keepDraft(): void {
  addEventListener("storage", followOtherTab);
  workbench.subscribe(() => (workbench.get()?.file ? checkFile() : draft.set(undefined)));
  // An edit that is undone no longer stands in the way of a newer file.
  draft.subscribe(() => {
    const current = draft.get();
    if (current && !isEdited(current)) checkFile();
  });
}
