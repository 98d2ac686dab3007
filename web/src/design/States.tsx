import type { ReactElement, ReactNode } from "react";
import type { Tone } from "./Badge";
import { Button } from "./Button";
import { Icon, type IconName } from "./Icon";

interface EmptyStateProps {
  icon?: IconName;
  title: string;
  /** Says why there is nothing, or what to do next. */
  children?: ReactNode;
  action?: ReactNode;
}

export function EmptyState({ icon = "info", title, children, action }: EmptyStateProps): ReactElement {
  return (
    <div className="state">
      <span className="state-icon">
        <Icon name={icon} size={18} />
      </span>
      <strong>{title}</strong>
      {children && <p className="state-text">{children}</p>}
      {action}
    </div>
  );
}

export function LoadingState({ label }: { label: string }): ReactElement {
  return (
    <div className="state" role="status">
      <span className="spinner" />
      {label}
    </div>
  );
}

interface ErrorStateProps {
  title: string;
  message: string;
  onRetry?: () => void;
}

export function ErrorState({ title, message, onRetry }: ErrorStateProps): ReactElement {
  return (
    <div className="state" role="alert">
      <span className="state-icon">
        <Icon name="alert" size={18} />
      </span>
      <strong>{title}</strong>
      <p className="state-text">{message}</p>
      {onRetry && (
        <Button icon="refresh" onClick={onRetry}>
          Try again
        </Button>
      )}
    </div>
  );
}

const NOTICE_ICONS: Record<Tone, IconName> = {
  neutral: "info",
  accent: "info",
  good: "check",
  warning: "alert",
  danger: "alert",
};

interface NoticeProps {
  tone?: Tone;
  action?: ReactNode;
  children: ReactNode;
}

/** A message beside content that is still shown. */
export function Notice({ tone = "neutral", action, children }: NoticeProps): ReactElement {
  return (
    <div className={`notice ${tone}`} role={tone === "danger" ? "alert" : "status"}>
      <Icon name={NOTICE_ICONS[tone]} />
      <div className="notice-text">{children}</div>
      {action}
    </div>
  );
}
