import { Fragment, type ReactElement, type ReactNode } from "react";
import { Icon } from "../design";
import { linkBackTo, linkTo } from "./route";
import { SCREENS } from "./screens";
import { ThemeSwitch } from "./ThemeSwitch";

/** `children` say what the workbench has open. */
export function Sidebar({ current, children }: { current?: string; children?: ReactNode }): ReactElement {
  return (
    <aside className="sidebar">
      <div className="brand">
        <svg width="24" height="24" viewBox="0 0 24 24" aria-hidden="true">
          <rect width="24" height="24" rx="6" />
          <path d="M15 5v14M5.5 8.5H12M8 12h4M6.5 15.5H12" />
        </svg>
        <span className="sidebar-text">Cutline</span>
      </div>
      <nav aria-label="Screens">
        {SCREENS.map(({ name, title, group }, index) => (
          <Fragment key={name}>
            {group !== SCREENS[index - 1]?.group && <div className="nav-group sidebar-text">{group}</div>}
            <a
              href={name === current ? linkTo(name) : linkBackTo(name)}
              aria-current={name === current ? "page" : undefined}
              aria-label={title}
            >
              <Icon name={name} />
              <span className="sidebar-text">{title}</span>
            </a>
          </Fragment>
        ))}
      </nav>
      {children}
      <footer className="row">
        <a className="muted small grow sidebar-text" href="licenses.txt">
          Licences
        </a>
        <ThemeSwitch />
      </footer>
    </aside>
  );
}
