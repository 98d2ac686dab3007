/** The token that requests bear. It never stays in the address, so a link that is copied has none. */
import { createStore } from "./store";

const KEY = "cutline.token";

export const token = createStore(sessionStorage.getItem(KEY) ?? localStorage.getItem(KEY) ?? "");
/** Whether the server has turned the token, or the lack of one, away. */
export const isTokenRefused = createStore(false);

/** A service's token may be valid for years, so it is kept only as long as this tab. */
export function signIn(typed: string): void {
  sessionStorage.setItem(KEY, typed);
  token.set(typed);
  isTokenRefused.set(false);
}

/** When `cutline ui` is started again, the tab that opens its link signs the others in. */
export function takeTokenFromOtherTab({ key, newValue }: StorageEvent): void {
  if (key !== KEY || !newValue) return;
  token.set(newValue);
  isTokenRefused.set(false);
}

/** The token in the link of `cutline ui` ends with that process, so other tabs may share it. */
export function takeTokenFromLink(): void {
  const found = /^#token=(\w+)$/.exec(location.hash)?.[1];
  if (!found) return;
  history.replaceState(null, "", location.pathname);
  sessionStorage.removeItem(KEY);
  localStorage.setItem(KEY, found);
  token.set(found);
  isTokenRefused.set(false);
}
