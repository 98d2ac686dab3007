import { type ReactElement, useRef, useState } from "react";
import { Button } from "./Button";

/** Text to read and copy. The label says what it is, as in "curl command". */
export function CodeBlock({ label, text }: { label: string; text: string }): ReactElement {
  const block = useRef<HTMLPreElement>(null);
  const [copiedText, setCopiedText] = useState<string>();
  const copied = copiedText === text;

  async function copy(): Promise<void> {
    try {
      await navigator.clipboard.writeText(text);
      setCopiedText(text);
    } catch {
      // A page that is served over plain HTTP from another machine has no clipboard, but can select the text.
      if (block.current) getSelection()?.selectAllChildren(block.current);
    }
  }

  return (
    <figure className="code-block" aria-label={label}>
      <pre ref={block}>{text}</pre>
      <Button
        kind="quiet"
        compact
        icon={copied ? "check" : "copy"}
        aria-label={`Copy the ${label}`}
        onClick={() => void copy()}
        onBlur={() => {
          setCopiedText(undefined);
        }}
      >
        {copied ? "Copied" : "Copy"}
      </Button>
    </figure>
  );
}
