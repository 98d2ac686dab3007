import type { ReactElement, ReactNode } from "react";
import { Badge, Button, EmptyState, Notice, Panel, Screen } from "../../design";
import { type Draft, draftFault, editText, isEdited } from "../../editing/draft";
import { type PreviewState, preview, readSources, runPreview } from "../../editing/preview";
import { JobProgress, describeJob } from "../../shell/JobProgress";
import { linkTo, useRoute } from "../../shell/route";
import { useStore } from "../../shell/store";
import type { Workbench } from "../../shell/workbench";
import { EditorPanel } from "./EditorPanel";
import { FileActions } from "./FileActions";
import { NodesPanel } from "./NodesPanel";
import { PreviewPanel } from "./PreviewPanel";
import { useChosenNode } from "./useChosenNode";
import { type Saving, useSaving } from "./useSaving";

interface EditedGraphProps {
  opened: Workbench;
  current: Draft;
}

const UNCHECKED = { text: "", problems: [] };

function Notices({ opened, current, saving }: EditedGraphProps & { saving: Saving }): ReactElement {
  const { outcome, fault } = useStore(preview);
  const keepingFault = useStore(draftFault);
  const hasConflict = isEdited(current) && !saving.isBusy && opened.file?.version !== current.base.version;
  const button = (label: string, onClick: () => void): ReactElement => (
    <Button compact onClick={onClick}>
      {label}
    </Button>
  );
  return (
    <>
      {keepingFault && <Notice tone="danger">{keepingFault}</Notice>}
      {saving.fault && <Notice tone="danger">The file is as it was: {saving.fault}</Notice>}
      {fault && (
        <Notice tone="danger" action={button("Try again", () => void runPreview())}>
          The text has not been checked: {fault}
        </Notice>
      )}
      {hasConflict && (
        <Notice tone="warning" action={button("Compare", saving.showConflict)}>
          The file has changed on disk since your edit began.
        </Notice>
      )}
      {outcome?.awaitsConsent && (
        <Notice tone="accent" action={button("Read the sources", readSources)}>
          This edit names a new source or connection, which is not read until you ask.
        </Notice>
      )}
    </>
  );
}

function whyOutdated({ outcome, isBusy, fault }: PreviewState, { loading }: Workbench): string | undefined {
  if (isBusy && loading) return describeJob(loading, "Reading the sources…");
  return fault || !outcome?.data ? "These rows are from the last text that loaded." : undefined;
}

function NoPlan({ opened, current }: EditedGraphProps): ReactNode {
  const { outcome, fault } = useStore(preview);
  if (current.text.trim() && !outcome && !fault) return <JobProgress job={opened.loading} otherwise="Planning…" />;
  if (current.text.trim()) return <EmptyState icon="alert" title="The nodes are drawn once the graph plans" />;
  const action = (
    <a className="button primary" href={linkTo("schema")}>
      Draft one from data
    </a>
  );
  return (
    <EmptyState icon="graph" title="There is no graph yet" action={action}>
      Write one here, or have Cutline find your tables and keys.
    </EmptyState>
  );
}

export function EditedGraph({ opened, current }: EditedGraphProps): ReactElement {
  const state = useStore(preview);
  const { plan, loaded, outcome, isBusy } = state;
  const node = useChosenNode(plan);
  const saving = useSaving(current);
  const cut = useRoute().parameters.get("cut") ?? loaded?.data.quick_cut ?? undefined;
  const checked = outcome ?? UNCHECKED;
  const description = (
    <span className="row" aria-label="The file">
      <span className="truncate file-path" title={current.path}>
        {current.path.split("/").slice(-2).join("/")}
      </span>
      {isEdited(current) ? (
        <Badge tone="warning">Unsaved</Badge>
      ) : (
        current.base.version && <Badge tone="good">Saved</Badge>
      )}
    </span>
  );
  const isLoaded = outcome?.text === current.text && outcome.data !== null;
  const reread = <Button icon="refresh" aria-label="Read again" title="Read again" onClick={readSources} />;
  return (
    <Screen title="Graph" description={description} actions={<FileActions {...{ current, saving, isLoaded, cut }} />}>
      <Notices {...{ opened, current, saving }} />
      <div className="graph-screen">
        <NodesPanel {...{ plan, loaded, checked }} selected={node?.name}>
          <NoPlan {...{ opened, current }} />
        </NodesPanel>
        <EditorPanel {...{ plan, node, checked }} text={current.text} onChange={editText} />
        {loaded ? (
          <PreviewPanel
            {...loaded}
            selected={node?.name}
            outdated={whyOutdated(state, opened)}
            actions={reread}
            onWiden={opened.mode === "preview" ? (percent) => void runPreview({ slice_percent: percent }) : undefined}
          />
        ) : (
          <Panel title="Preview" className="graph-preview" actions={plan && reread}>
            {isBusy ? (
              <JobProgress job={opened.loading} otherwise="Reading the sources…" />
            ) : (
              <EmptyState title="There are no rows yet">
                They come once the graph plans and its sources are read.
              </EmptyState>
            )}
          </Panel>
        )}
      </div>
    </Screen>
  );
}
