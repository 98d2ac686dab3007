import { type ReactElement, type ReactNode, useEffect, useRef } from "react";
import { Button } from "./Button";

interface DialogProps {
  title: string;
  wide?: boolean;
  onClose: () => void;
  children: ReactNode;
}

/** A modal dialog, open for as long as it is mounted. The browser keeps the focus inside it. */
export function Dialog({ title, wide, onClose, children }: DialogProps): ReactElement {
  const dialog = useRef<HTMLDialogElement>(null);
  useEffect(() => {
    dialog.current?.showModal();
  }, []);
  return (
    <dialog ref={dialog} className={wide ? "dialog wide" : "dialog"} aria-label={title} onClose={onClose}>
      <div className="stack">
        <div className="row">
          <h2 className="grow">{title}</h2>
          <Button kind="quiet" compact icon="close" aria-label="Close" onClick={() => dialog.current?.close()} />
        </div>
        {children}
      </div>
    </dialog>
  );
}
