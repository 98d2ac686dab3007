import { type ReactElement, useLayoutEffect, useState } from "react";
import { Button } from "../design";

const KEY = "cutline.theme";

/** The page follows the system until the user chooses. */
export function ThemeSwitch(): ReactElement {
  const [chosen, setChosen] = useState(localStorage.getItem(KEY));
  useLayoutEffect(() => {
    if (chosen) document.documentElement.dataset.theme = chosen;
  }, [chosen]);
  const isDark = chosen ? chosen === "dark" : matchMedia("(prefers-color-scheme: dark)").matches;
  const other = isDark ? "light" : "dark";

  function switchTheme(): void {
    localStorage.setItem(KEY, other);
    setChosen(other);
  }

  return (
    <Button
      kind="quiet"
      compact
      icon={isDark ? "sun" : "moon"}
      aria-label={`Use the ${other} theme`}
      onClick={switchTheme}
    />
  );
}
