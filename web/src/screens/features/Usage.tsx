import type { ReactElement } from "react";
import type { Feature } from "../../data/catalog";
import type { GraphFacts } from "../../data/WithCatalog";
import { CodeBlock, LoadingState, Panel } from "../../design";
import { linkTo } from "../../shell/route";
import { useStore } from "../../shell/store";
import { token } from "../../shell/token";
import { curlCommand, pythonCode, requestFor } from "./snippets";

interface UsageProps {
  facts: GraphFacts;
  feature: Feature;
  exampleKeys: string[] | undefined;
}

export function Usage({ facts, feature, exampleKeys }: UsageProps): ReactElement {
  const needsToken = useStore(token) !== "";
  const key = exampleKeys?.[0];
  // Code that is copied for live values must not stay at the moment when it was copied.
  const cut = facts.usual.isCutNow && !feature.is_label ? "" : facts.usual.cut;
  const { path, body } = requestFor(facts.catalog, feature, key ?? "KEY", cut);
  const call = { url: new URL(path, location.href).href, body, needsToken };
  const example = key !== undefined && (
    <a href={linkTo("entity", { key, column: feature.name })}>See an example's rows</a>
  );
  return (
    <Panel title="Fetch it" note={needsToken && "Set CUTLINE_TOKEN to your token first."} actions={example}>
      {exampleKeys ? (
        <>
          <h3>curl</h3>
          <CodeBlock label="curl command" text={curlCommand(call)} />
          <h3>Python</h3>
          <CodeBlock label="Python code" text={pythonCode(call)} />
        </>
      ) : (
        <LoadingState label="Finding an example…" />
      )}
    </Panel>
  );
}
