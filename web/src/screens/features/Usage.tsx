import type { ReactElement } from "react";
import type { Feature } from "../../data/catalog";
import type { Choices } from "../../data/ChoicesForm";
import type { GraphFacts } from "../../data/WithCatalog";
import { CodeBlock, LoadingState, Panel } from "../../design";
import { linkTo } from "../../shell/route";
import { useStore } from "../../shell/store";
import { token } from "../../shell/token";
import type { CutProfile } from "./profile";
import { curlCommand, pythonCode, requestFor } from "./snippets";

interface UsageProps {
  facts: GraphFacts;
  feature: Feature;
  exampleKeys: string[] | undefined;
  /** The cut that the profile shows. */
  shown: CutProfile | undefined;
}

/** A label is fetched where the profile shows it, since at the usual cut it is seldom final. */
function timesFor({ facts: { catalog, usual }, feature, shown }: UsageProps): Choices {
  if (feature.is_label && shown?.cut)
    return catalog.grain === "event" ? { from: shown.cut, to: shown.until ?? "" } : { cut: shown.cut };
  // Code that is copied for live values must not stay at the moment when it was copied.
  return usual.isCutNow && !feature.is_label ? {} : { cut: usual.cut };
}

export function Usage(props: UsageProps): ReactElement {
  const { facts, feature, exampleKeys } = props;
  const needsToken = useStore(token) !== "";
  const key = exampleKeys?.[0];
  const times = timesFor(props);
  const { path, body } = requestFor(facts.catalog, feature, key ?? "KEY", times);
  const call = { url: new URL(path, location.href).href, body, needsToken };
  const example = key !== undefined && (
    <a href={linkTo("entity", { key, column: feature.name, cut: feature.is_label ? times.cut : undefined })}>
      See an example's rows
    </a>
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
