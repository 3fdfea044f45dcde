import type { VNode } from 'preact';
import { useLayoutEffect, useState } from 'preact/hooks';

const STORAGE_KEY = 'odradek-theme';

/** A browser that blocks site data throws; the choice then lasts until the page is closed. */
function storage(): Storage | undefined {
  try {
    return localStorage;
  } catch {
    return undefined;
  }
}

export function ThemePicker(): VNode {
  const [theme, setTheme] = useState(() => storage()?.getItem(STORAGE_KEY) ?? 'system');
  useLayoutEffect(() => {
    document.documentElement.dataset.theme = theme;
    storage()?.setItem(STORAGE_KEY, theme);
  }, [theme]);
  return (
    <select aria-label="Theme" value={theme} onChange={(event) => setTheme(event.currentTarget.value)}>
      <option value="system">System theme</option>
      <option value="light">Light</option>
      <option value="dark">Dark</option>
    </select>
  );
}
