import { setUrlState, useUrlState } from '../live/use-url-state.ts';

/** The props of a box or a list whose value is in the URL. A change clears the parameters that depend on it. */
export function bindToUrl(
  name: string,
  value: string,
  ...dependents: string[]
): { value: string; onInput: (event: { currentTarget: { value: string } }) => void } {
  const cleared = Object.fromEntries(dependents.map((dependent) => [dependent, '']));
  return { value, onInput: ({ currentTarget }) => setUrlState({ ...cleared, [name]: currentTarget.value }) };
}

/** Where a page of a list begins. */
export function useUrlIndex(name: string): [number, (index: number) => void] {
  const [text, setText] = useUrlState(name);
  return [/^\d{1,9}$/.test(text) ? Number(text) : 0, (index) => setText(index === 0 ? '' : String(index))];
}

export function useUrlFlag(name: string): [boolean, () => void] {
  const [text, setText] = useUrlState(name);
  return [text !== '', () => setText(text === '' ? 'yes' : '')];
}
