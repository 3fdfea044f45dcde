import { useEffect, useState } from 'preact/hooks';

/** Browsers refuse to change the address many times a second, as typing would. */
const WRITE_DELAY_MS = 150;
/** A longer one is not put in the address, which the server would refuse at the next reload. */
const MAX_VALUE_LENGTH = 2000;

const parameters = new URLSearchParams(location.search);
const listeners = new Set<() => void>();
let timer: number | undefined;

/** An empty value takes the parameter away. The others, the token among them, stay. */
export function setUrlState(changes: Readonly<Record<string, string>>): void {
  for (const [name, value] of Object.entries(changes)) {
    if (value === '') parameters.delete(name);
    else parameters.set(name, value);
  }
  for (const listener of listeners) listener();
  timer ??= setTimeout(() => {
    timer = undefined;
    const url = new URL(location.href);
    const kept = [...parameters].filter(
      ([, value]) => new URLSearchParams({ value }).toString().length <= MAX_VALUE_LENGTH,
    );
    url.search = new URLSearchParams(kept).toString();
    history.replaceState(null, '', url);
  }, WRITE_DELAY_MS);
}

/** State that outlasts its tab and a reload, and travels with a link. It is any text, since anybody can edit it. */
export function useUrlState(name: string): [string, (value: string) => void] {
  const value = parameters.get(name) ?? '';
  const [, setSeen] = useState(value);
  useEffect(() => {
    const listener = () => setSeen(parameters.get(name) ?? '');
    listener();
    listeners.add(listener);
    return () => listeners.delete(listener);
  }, [name]);
  return [value, (next) => setUrlState({ [name]: next })];
}
