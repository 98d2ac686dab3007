/** The address after `#`: a screen, and parameters that say what it shows, as in `#/entity?key=17`. */
import { useMemo } from "react";
import { createStore, useStore } from "./store";

export type ScreenName = "schema" | "graph" | "features" | "entity" | "query" | "health";
/** A parameter that is empty or undefined is left out. */
export type RouteParameters = Record<string, string | undefined>;

export interface Route {
  screen: string;
  parameters: URLSearchParams;
}

const hash = createStore(location.hash);
addEventListener("hashchange", () => hash.set(location.hash));

function parse(text: string): Route {
  const [, screen = "", query = ""] = /^#\/([^?]*)\??(.*)$/.exec(text) ?? [];
  return { screen, parameters: new URLSearchParams(query) };
}

const lastLinks = new Map([[parse(hash.get()).screen, hash.get()]]);
hash.subscribe(() => lastLinks.set(parse(hash.get()).screen, hash.get()));

/** A link to a screen as the user left it. */
export function linkBackTo(screen: ScreenName): string {
  return lastLinks.get(screen) ?? linkTo(screen);
}

export function useRoute(): Route {
  const text = useStore(hash);
  return useMemo(() => parse(text), [text]);
}

export function linkTo(screen: ScreenName, parameters: RouteParameters = {}): string {
  const given = Object.entries(parameters).filter((entry): entry is [string, string] => Boolean(entry[1]));
  return given.length ? `#/${screen}?${new URLSearchParams(given).toString()}` : `#/${screen}`;
}

/** Goes to a screen, as a step that the Back button undoes. */
export function navigate(screen: ScreenName, parameters?: RouteParameters): void {
  location.hash = linkTo(screen, parameters);
  hash.set(location.hash);
}

/** Goes to a screen, with no step in the history. */
export function redirect(screen: ScreenName, parameters?: RouteParameters): void {
  const link = linkTo(screen, parameters);
  history.replaceState(null, "", link);
  hash.set(link);
}

/** Changes some parameters of this screen, with no step in the history. Browsers ignore this if it is very frequent. */
export function setParameters(changes: RouteParameters): void {
  const { screen, parameters } = parse(hash.get());
  redirect(screen as ScreenName, { ...Object.fromEntries(parameters), ...changes });
}
