import type { ReactElement, ReactNode } from "react";
import { EmptyState, ErrorState, LoadingState, Notice } from "../design";
import type { Asked } from "./useAnswer";
import "./data.css";

interface AnsweredProps<Answer> {
  asked: Asked<Answer>;
  /** What is being asked for, as in "the audit". */
  subject: string;
  children: (answer: Answer) => ReactNode;
}

/** Shows an answer, or why there is none. One that is about to be replaced fades. */
export function Answered<Answer>({ asked, subject, children }: AnsweredProps<Answer>): ReactElement {
  const { answer, error, isOutdated, askAgain } = asked;
  if (error?.status === 403)
    return (
      <EmptyState icon="lock" title={`You may not see ${subject}`}>
        {error.message}
      </EmptyState>
    );
  if (error) return <ErrorState title={`Could not get ${subject}`} message={error.message} onRetry={askAgain} />;
  if (answer === undefined) return <LoadingState label={`Loading ${subject}…`} />;
  return (
    <div className="answer" aria-busy={isOutdated}>
      {children(answer)}
    </div>
  );
}

export function Warnings({ warnings = [] }: { warnings?: readonly string[] }): ReactNode {
  return [...new Set(warnings)].map((warning) => (
    <Notice key={warning} tone="warning">
      {warning}
    </Notice>
  ));
}
