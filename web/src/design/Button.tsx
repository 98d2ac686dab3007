import type { ComponentProps, ReactElement } from "react";
import { Icon, type IconName } from "./Icon";

interface ButtonProps extends ComponentProps<"button"> {
  kind?: "primary" | "plain" | "quiet" | "danger";
  icon?: IconName;
  compact?: boolean;
  /** Shows a spinner in the place of the icon. The button keeps the keyboard's focus. */
  busy?: boolean;
}

/** A button that has only an icon needs an `aria-label`. */
export function Button({ kind = "plain", icon, compact, busy, children, ...rest }: ButtonProps): ReactElement {
  return (
    <button type="button" className={`button ${kind}${compact ? " compact" : ""}`} aria-busy={busy} {...rest}>
      {busy ? <span className="spinner" /> : icon && <Icon name={icon} size={compact ? 14 : 16} />}
      {children}
    </button>
  );
}
