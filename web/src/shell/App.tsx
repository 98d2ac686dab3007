import { type ReactElement, useEffect } from "react";
import { EmptyState, ErrorState, LoadingState, Notice } from "../design";
import { LoadedGraph } from "./LoadedGraph";
import { OpenedSummary } from "./OpenedSummary";
import { type ScreenName, redirect, useRoute } from "./route";
import { ScreenBoundary } from "./ScreenBoundary";
import { SCREENS, type ScreenEntry } from "./screens";
import { Sidebar } from "./Sidebar";
import { SignIn } from "./SignIn";
import { useStore } from "./store";
import { isTokenRefused } from "./token";
import { type Workbench, refreshWorkbench, workbench, workbenchFault } from "./workbench";
import "./shell.css";

function firstScreen({ mode, role, file }: Workbench): ScreenName {
  if (file) return file.version === "" ? "schema" : "graph";
  return mode === "service" && !role ? "health" : "features";
}

function Main({ screen, opened }: { screen: ScreenEntry | undefined; opened: Workbench | undefined }): ReactElement {
  const fault = useStore(workbenchFault);
  if (!opened && fault)
    return <ErrorState title="Could not reach Cutline" message={fault} onRetry={() => void refreshWorkbench()} />;
  if (!opened) return <LoadingState label="Loading…" />;
  if (!screen) return <EmptyState title="There is no such screen">Choose one on the left.</EmptyState>;
  const content = <screen.Content opened={opened} />;
  return (
    <>
      {fault && <Notice tone="danger">{fault}</Notice>}
      <ScreenBoundary key={screen.name}>
        {screen.group === "Build" ? content : <LoadedGraph opened={opened}>{content}</LoadedGraph>}
      </ScreenBoundary>
    </>
  );
}

export function App(): ReactElement {
  const route = useRoute();
  const needsToken = useStore(isTokenRefused);
  const opened = useStore(workbench);
  const screen = SCREENS.find(({ name }) => name === (route.screen || (opened && firstScreen(opened))));
  useEffect(() => {
    if (screen && !route.screen) redirect(screen.name);
    document.title = screen ? `${screen.title} · Cutline` : "Cutline";
  }, [screen, route]);
  return (
    <div className="app">
      <Sidebar current={screen?.name}>{opened && <OpenedSummary opened={opened} />}</Sidebar>
      <main>{needsToken ? <SignIn /> : <Main screen={screen} opened={opened} />}</main>
    </div>
  );
}
