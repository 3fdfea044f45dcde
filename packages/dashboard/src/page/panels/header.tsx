import type { VNode } from 'preact';
import type { PageState } from '../live/state.ts';
import { Badge } from '../widgets/badge.tsx';
import { ThemePicker } from '../widgets/theme-picker.tsx';
import { healthOf } from './health.ts';

export function Header({ state }: { state: PageState }): VNode {
  const { tone, title, detail } = healthOf(state);
  return (
    <header class="top">
      <h1>Odradek</h1>
      <p role="status" aria-label="Health">
        <Badge tone={tone}>{title}</Badge>{' '}
        <span class="detail" title={detail}>
          {detail}
        </span>
      </p>
      {state.cluster && (
        <span class="muted zookeeper">ZooKeeper {state.cluster.zookeeper.connectString}</span>
      )}
      <ThemePicker />
    </header>
  );
}
