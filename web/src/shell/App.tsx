import type { ReactElement } from "react";
import "../design";
import { useRoute } from "./route";
import { ScreenBoundary } from "./ScreenBoundary";
import { SCREENS } from "./screens";
import { Sidebar } from "./Sidebar";
import { SignIn } from "./SignIn";
import { useStore } from "./store";
import { isTokenRefused } from "./token";
import "./shell.css";

export function App(): ReactElement {
  const route = useRoute();
  const needsToken = useStore(isTokenRefused);
  const screen = SCREENS.find(({ name }) => name === (route.screen || "health"));
  return (
    <div className="app">
      <Sidebar current={screen?.name} />
      <main>
        {needsToken ? <SignIn /> : <ScreenBoundary key={screen?.name}>{screen && <screen.Content />}</ScreenBoundary>}
      </main>
    </div>
  );
}
