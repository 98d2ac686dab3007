import { useEffect, useRef, useState } from "react";
import { RequestError, ask, messageOf } from "../shell/client";

export interface Question {
  path: string;
  /** With one, the request is a POST. */
  body?: object;
}

export interface Asked<Answer> {
  /** The last answer that came. While `isOutdated`, it is that of an earlier question. */
  answer?: Answer;
  error?: RequestError;
  isOutdated: boolean;
  isLoading: boolean;
  askAgain: () => void;
}

interface Outcome<Answer> {
  question: string;
  round: number;
  answer?: Answer;
  error?: RequestError;
}

const BUSY_PAUSES_MS = [100, 300, 1000, 2000];

/** The server runs only a few heavy requests at once, and turns the others away. */
async function askWhenFree<Answer>({ path, body }: Question): Promise<Answer> {
  for (const pause of BUSY_PAUSES_MS) {
    try {
      return await ask<Answer>(path, body);
    } catch (error) {
      if (!(error instanceof RequestError && error.status === 429)) throw error;
      await new Promise((resolve) => setTimeout(resolve, pause));
    }
  }
  return ask<Answer>(path, body);
}

/**
 * Asks the server whenever the question changes, and again `everyMs` after each answer. One request
 * is out at a time, and the newest question goes next. So a drag never queues work that nobody will see.
 */
export function useAnswer<Answer>(asked: Question | undefined, everyMs?: number): Asked<Answer> {
  const question = asked && JSON.stringify(asked);
  const [round, setRound] = useState(0);
  const [outcome, setOutcome] = useState<Outcome<Answer>>();
  const isRequestOut = useRef(false);
  const isOutdated = outcome?.question !== question;
  const isLoading = question !== undefined && (isOutdated || outcome?.round !== round);

  useEffect(() => {
    if (!isLoading || isRequestOut.current) return;
    isRequestOut.current = true;
    void askWhenFree<Answer>(JSON.parse(question) as Question)
      .then(
        (answer) => ({ answer }),
        (error: unknown) => ({ error: error instanceof RequestError ? error : new RequestError(messageOf(error), 0) }),
      )
      .then((result) => {
        isRequestOut.current = false;
        setOutcome({ question, round, ...result });
      });
  }, [question, round, isLoading, outcome]);

  const isForbidden = outcome?.error?.status === 403;
  useEffect(() => {
    if (!everyMs || isLoading || isForbidden) return;
    const timer = setTimeout(() => setRound((last) => last + 1), everyMs);
    return () => clearTimeout(timer);
  }, [everyMs, isLoading, isForbidden]);

  return {
    answer: question ? outcome?.answer : undefined,
    error: isOutdated ? undefined : outcome?.error,
    isOutdated,
    isLoading,
    askAgain: () => setRound((last) => last + 1),
  };
}

export function pathWith(path: string, parameters: Record<string, string | undefined>): string {
  const given = Object.entries(parameters).filter((entry): entry is [string, string] => entry[1] !== undefined);
  return `${path}?${new URLSearchParams(given).toString()}`;
}
