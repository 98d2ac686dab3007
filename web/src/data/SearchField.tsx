import { type ReactElement, useEffect, useState } from "react";
import { TextField } from "../design";
import { setParameters, useRoute } from "../shell/route";

const LINK_DELAY_MS = 300;

/** A search that takes effect as it is typed. The link follows later, since browsers limit how often it may change. */
export function useSearch(): [string, (search: string) => void] {
  const linked = useRoute().parameters.get("search") ?? "";
  const [typed, setTyped] = useState<string>();
  useEffect(() => {
    if (typed === undefined) return;
    const timer = setTimeout(() => {
      setParameters({ search: typed, skip: undefined });
      setTyped(undefined);
    }, LINK_DELAY_MS);
    return () => clearTimeout(timer);
  }, [typed]);
  return [typed ?? linked, setTyped];
}

export function SearchField({ value, onChange }: { value: string; onChange: (search: string) => void }): ReactElement {
  return (
    <TextField
      label="Search"
      hideLabel
      type="search"
      placeholder="Search names, nodes and SQL"
      value={value}
      onChange={onChange}
    />
  );
}
