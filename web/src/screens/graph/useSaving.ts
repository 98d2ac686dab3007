import { useEffect, useState } from "react";
import { type Draft, type FileVersion, isEdited, readFile, save, takeVersion } from "../../editing/draft";
import { RequestError, messageOf } from "../../shell/client";

interface SavingState {
  isBusy?: boolean;
  fault?: string;
  /** The file as it is on disk, while the user decides between it and the edit. */
  conflict?: FileVersion;
}

export interface Saving extends SavingState {
  /** It replaces only this version of the file. */
  saveOver: (version: string) => void;
  showConflict: () => void;
  /** With no version, it takes the file as it is now. */
  discard: (version?: FileVersion) => void;
  dismiss: () => void;
}

async function saveOrFindConflict(version: string): Promise<FileVersion | undefined> {
  try {
    await save(version);
    return undefined;
  } catch (error) {
    if (error instanceof RequestError && error.status === 409) return readFile();
    throw error;
  }
}

/** Saves on request, and on Ctrl-S. */
export function useSaving(current: Draft): Saving {
  const [state, setState] = useState<SavingState>({});

  function attempt(step: () => Promise<FileVersion | undefined>): void {
    if (state.isBusy) return;
    setState({ isBusy: true });
    step().then(
      (conflict) => setState({ conflict }),
      (error: unknown) => setState({ fault: messageOf(error) }),
    );
  }

  const saveOver = (version: string): void => attempt(() => saveOrFindConflict(version));
  useEffect(() => {
    function saveOnShortcut(event: KeyboardEvent): void {
      if (event.key !== "s" || !(event.ctrlKey || event.metaKey)) return;
      event.preventDefault();
      if (isEdited(current)) saveOver(current.base.version);
    }
    addEventListener("keydown", saveOnShortcut);
    return () => removeEventListener("keydown", saveOnShortcut);
  });

  const discard = (version?: FileVersion): void =>
    attempt(async () => {
      takeVersion(version ?? (await readFile()));
      return undefined;
    });
  return { ...state, saveOver, discard, showConflict: () => attempt(readFile), dismiss: () => setState({}) };
}
