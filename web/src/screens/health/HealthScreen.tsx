import type { ReactElement, ReactNode } from "react";
import { Answered } from "../../data/Answered";
import { formatCount } from "../../data/format";
import { type Asked, useAnswer } from "../../data/useAnswer";
import { WithCatalog } from "../../data/WithCatalog";
import { Badge, Screen, Tabs } from "../../design";
import { navigate, useRoute } from "../../shell/route";
import type { Workbench } from "../../shell/workbench";
import { Audit } from "./Audit";
import { Drift } from "./Drift";
import { Overview } from "./Overview";
import { Rejects } from "./Rejects";
import { Replay } from "./Replay";
import { type Status, stateOf, sumOver } from "./status";
import "./health.css";

const POLL_MS = 1000;

function StateBadge({ status }: { status: Asked<Status> }): ReactNode {
  if (status.error?.status === 0) return <Badge tone="danger">not answering</Badge>;
  if (!status.answer) return null;
  const { word, tone } = stateOf(status.answer);
  return <Badge tone={tone}>{word}</Badge>;
}

function TabContent({
  tab,
  status,
  isService,
}: {
  tab: string;
  status: Asked<Status>;
  isService: boolean;
}): ReactElement {
  if (tab === "drift") return <Drift />;
  if (tab === "audit") return <WithCatalog>{(facts) => <Audit facts={facts} />}</WithCatalog>;
  if (tab === "replay") return <WithCatalog>{(facts) => <Replay facts={facts} />}</WithCatalog>;
  return (
    <Answered asked={status} subject="the status">
      {(answer) =>
        tab === "rejects" ? <Rejects nodes={answer.nodes} /> : <Overview status={answer} isService={isService} />
      }
    </Answered>
  );
}

export function HealthScreen({ opened }: { opened: Workbench }): ReactElement {
  const isService = opened.mode === "service";
  const status = useAnswer<Status>({ path: "/v1/status" }, isService ? POLL_MS : undefined);
  const rejects = status.answer ? sumOver(status.answer, (node) => node.rejects) : 0;
  const tabs = [
    { id: "overview", label: "Overview" },
    {
      id: "rejects",
      label: "Rejected records",
      badge: rejects > 0 && <Badge tone="warning">{formatCount(rejects)}</Badge>,
    },
    ...(isService ? [{ id: "drift", label: "Drift" }] : []),
    { id: "audit", label: "Audit" },
    { id: "replay", label: "Replay" },
  ];
  const linked = useRoute().parameters.get("tab");
  const tab = tabs.find(({ id }) => id === linked)?.id ?? "overview";
  const state = (
    <div className="service-state" role="status" aria-label="State">
      {isService && <StateBadge status={status} />}
    </div>
  );
  return (
    <Screen title="Health" description="Whether the features are fresh, whole and right." actions={state}>
      <Tabs label="Parts of health" tabs={tabs} selected={tab} onSelect={(id) => navigate("health", { tab: id })} />
      <TabContent tab={tab} status={status} isService={isService} />
    </Screen>
  );
}
