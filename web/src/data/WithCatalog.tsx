import { type ReactElement, type ReactNode, useEffect, useMemo } from "react";
import { Notice } from "../design";
import { Answered } from "./Answered";
import { type Catalog, type UsualChoices, usualChoices } from "./catalog";
import { useAnswer } from "./useAnswer";

export interface GraphFacts {
  catalog: Catalog;
  usual: UsualChoices;
  /** Goes in each request, so that a service which is catching up answers from what it has. */
  freshness: { stale?: "ok" };
}

const CATCHING_UP_POLL_MS = 5000;

/** Draws its children once the catalog has come. It asks again only until the service has caught up. */
export function WithCatalog({ children }: { children: (facts: GraphFacts) => ReactNode }): ReactElement {
  const asked = useAnswer<Catalog>({ path: "/v1/catalog" });
  const { answer: catalog, isLoading, askAgain } = asked;
  const facts = useMemo<GraphFacts | undefined>(
    () => catalog && { catalog, usual: usualChoices(catalog), freshness: catalog.ready ? {} : { stale: "ok" } },
    [catalog],
  );
  useEffect(() => {
    if (isLoading || catalog?.ready) return;
    const timer = setTimeout(askAgain, CATCHING_UP_POLL_MS);
    return () => clearTimeout(timer);
  }, [isLoading, catalog, askAgain]);
  return (
    <Answered asked={asked} subject="the graph's features">
      {() => facts && children(facts)}
    </Answered>
  );
}

export function CatchingUpNotice({ catalog }: { catalog: Catalog }): ReactNode {
  if (catalog.ready) return null;
  return (
    <Notice tone="warning">The service has not caught up with its sources, so these values may lack records.</Notice>
  );
}
