import { type ReactElement, useMemo } from "react";
import { Answered } from "../../data/Answered";
import { useAnswer } from "../../data/useAnswer";
import { Badge, ErrorState, Icon, LoadingState, Screen } from "../../design";
import { draft, draftFault } from "../../editing/draft";
import type { RunningGraph } from "../../editing/outline";
import { useStore } from "../../shell/store";
import type { Workbench } from "../../shell/workbench";
import { EditedGraph } from "./EditedGraph";
import { EditorPanel } from "./EditorPanel";
import { NodesPanel } from "./NodesPanel";
import { PreviewPanel } from "./PreviewPanel";
import { useChosenNode } from "./useChosenNode";
import "./graph.css";

function FixedPanels({ graph }: { graph: RunningGraph }): ReactElement {
  const { plan, data } = graph;
  const node = useChosenNode(plan);
  const text = graph.text?.replace(/\r\n?/g, "\n") ?? null;
  const checked = useMemo(() => ({ text: text ?? "", problems: [] }), [text]);
  return (
    <div className="graph-screen">
      <NodesPanel {...{ plan, checked }} loaded={graph} selected={node?.name} />
      <EditorPanel {...{ plan, node, text, checked }} />
      <PreviewPanel {...{ plan, data }} selected={node?.name} />
    </div>
  );
}

/** The graph of a service, or of a store that was opened alone. */
function FixedGraph(): ReactElement {
  const asked = useAnswer<RunningGraph>({ path: "/v1/graph" });
  const description = (
    <>
      To edit a graph, run <code>cutline ui GRAPH</code>.
    </>
  );
  const badge = (
    <Badge>
      <Icon name="lock" size={12} /> Read only
    </Badge>
  );
  return (
    <Screen title="Graph" description={description} actions={badge}>
      <Answered asked={asked} subject="the graph">
        {(graph) => <FixedPanels graph={graph} />}
      </Answered>
    </Screen>
  );
}

export function GraphScreen({ opened }: { opened: Workbench }): ReactElement {
  const current = useStore(draft);
  const fault = useStore(draftFault);
  if (!opened.file) return <FixedGraph key={opened.loaded?.serial} />;
  if (current) return <EditedGraph opened={opened} current={current} />;
  return fault ? (
    <ErrorState title="Could not read the graph" message={fault} />
  ) : (
    <LoadingState label="Reading the graph…" />
  );
}
