import type { VNode } from 'preact';
import { Badge } from './badge.tsx';

/** In place of an answer that has not come. */
export function Waiting({ problem }: { problem: string | undefined }): VNode {
  if (problem === undefined) return <p class="muted">Reading…</p>;
  return (
    <p>
      <Badge tone="warn">Cannot read</Badge> {problem}
    </p>
  );
}
