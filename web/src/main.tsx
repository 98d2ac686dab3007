import { createRoot } from "react-dom/client";
import "./design";
import { keepDraft } from "./editing/draft";
import { keepPreview } from "./editing/preview";
import { App } from "./shell/App";
import { takeTokenFromLink } from "./shell/token";
import { watchWorkbench } from "./shell/workbench";

takeTokenFromLink();
addEventListener("hashchange", takeTokenFromLink);
keepDraft();
keepPreview();
void watchWorkbench();
const root = document.getElementById("root");
if (root) createRoot(root).render(<App />);
