// Values that outlast a reload of the page.

import { effect, type Signal, signal } from "@preact/signals";

function stored<T>(storage: Storage, key: string, first: T): Signal<T> {
  const text = storage.getItem(key);
  const value = signal<T>(text === null ? first : JSON.parse(text));
  effect(() => {
    if (value.value !== first || storage.getItem(key) !== null)
      storage.setItem(key, JSON.stringify(value.value));
  });
  return value;
}

/** One that is this tab's own, in this run of Studio. */
export const ofTab = <T>(key: string, first: T): Signal<T> =>
  stored(sessionStorage, `${location.pathname} ${key}`, first);

/** One that new tabs, and later runs of Studio, begin with too. */
export const ofUser = <T>(key: string, first: T): Signal<T> => stored(localStorage, key, first);
