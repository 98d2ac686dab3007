import { useState } from "react";
import { messageOf, send } from "../../shell/client";

export const FORMATS = [
  { value: "jsonl", label: "JSON Lines" },
  { value: "csv", label: "CSV" },
  { value: "spreadsheet", label: "CSV for a spreadsheet" },
  { value: "avro", label: "Avro" },
];

export interface DownloadState {
  isRunning?: boolean;
  format?: string;
  error?: string;
  saved?: { name: string; bytes: number; warnings: string[] };
}

/** How long the browser has to start saving a file, before its memory is given back. */
const KEEP_FILE_MS = 60_000;

/** A link cannot carry the token, so the page fetches the file and hands it to the browser. */
async function save(request: object, name: string): Promise<DownloadState> {
  const response = await send("/v1/query/download", request);
  const file = await response.blob();
  const link = Object.assign(document.createElement("a"), { href: URL.createObjectURL(file), download: name });
  link.click();
  setTimeout(() => URL.revokeObjectURL(link.href), KEEP_FILE_MS);
  const warnings = JSON.parse(response.headers.get("Cutline-Warnings") ?? "[]") as string[];
  return { saved: { name, bytes: file.size, warnings } };
}

/** Gives the state of the last download of this request, and the means to start one. */
export function useDownload(request: object | undefined, stem: string): [DownloadState, (format: string) => void] {
  const question = JSON.stringify(request);
  const [last, setLast] = useState<DownloadState & { question?: string }>({});
  function start(format: string): void {
    if (last.isRunning) return;
    setLast({ question, isRunning: true });
    void save({ ...request, format }, `${stem}.${format === "spreadsheet" ? "csv" : format}`)
      .catch((error: unknown) => ({ error: messageOf(error) }))
      .then((state) => setLast({ question, format, ...state }));
  }
  return [last.question === question ? last : { isRunning: last.isRunning }, start];
}
