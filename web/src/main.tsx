import { createRoot } from "react-dom/client";
import { App } from "./shell/App";
import { takeTokenFromLink } from "./shell/token";

takeTokenFromLink();
addEventListener("hashchange", takeTokenFromLink);
const root = document.getElementById("root");
if (root) createRoot(root).render(<App />);
