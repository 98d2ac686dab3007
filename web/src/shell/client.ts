/** Requests to the program that served the page. Paths are relative, so a proxy may put it under any prefix. */
import { isTokenRefused, token } from "./token";

export class RequestError extends Error {
  /** `status` is HTTP's, or 0 if nothing answered. */
  constructor(
    message: string,
    readonly status: number,
  ) {
    super(message);
  }
}

export function messageOf(error: unknown): string {
  return error instanceof Error ? error.message : String(error);
}

async function refusalOf(response: Response): Promise<RequestError> {
  const answer = (await response.json().catch(() => ({}))) as { error?: string };
  return new RequestError(answer.error ?? `The server answered with status ${response.status}.`, response.status);
}

/** Makes a GET, or with a body a POST of JSON. It throws a RequestError unless the answer is a success. */
export async function send(path: string, body?: unknown, signal?: AbortSignal): Promise<Response> {
  const sent = token.get();
  const headers = new Headers(sent ? { Authorization: `Bearer ${sent}` } : {});
  if (body !== undefined) headers.set("Content-Type", "application/json");
  const request = body === undefined ? {} : { method: "POST", body: JSON.stringify(body) };
  const response = await fetch(path.replace(/^\//, ""), { ...request, headers, signal }).catch((error: unknown) => {
    throw signal?.aborted ? error : new RequestError("Cutline is not answering. Check that it is still running.", 0);
  });
  if (response.status === 401 && sent === token.get()) isTokenRefused.set(true);
  if (!response.ok) throw await refusalOf(response);
  return response;
}

/** A JavaScript number would round a long int or decimal, so such a one is kept as its digits. */
function keepDigits(_: string, value: unknown, context?: { source?: string }): unknown {
  const digits = context?.source;
  if (typeof value !== "number" || digits === undefined || digits.length < 16) return value;
  return /e/i.test(digits) || String(value) === digits.replace(/(\.\d*?)0+$/, "$1").replace(/\.$/, "") ? value : digits;
}

export async function ask<Answer>(path: string, body?: unknown, signal?: AbortSignal): Promise<Answer> {
  const response = await send(path, body, signal);
  return JSON.parse(await response.text(), keepDigits) as Answer;
}
