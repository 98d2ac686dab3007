import { createRoot } from "react-dom/client";
import "./design";
import { keepDraft } from "./editing/draft";
import { keepPreview } from "./editing/preview";
import { App } from "./shell/App";
import { takeTokenFromLink, takeTokenFromOtherTab } from "./shell/token";
import { watchWorkbench } from "./shell/workbench";

takeTokenFromLink();
addEventListener("hashchange", takeTokenFromLink);
addEventListener("storage", takeTokenFromOtherTab);
keepDraft();
keepPreview();
void watchWorkbench();
const root = document.getElementById("root");
if (root) createRoot(root).render(<App />);
