import type { ComponentChildren, VNode } from 'preact';

/** Each tone has a shape of its own, so that colour is never the only sign. */
export const SHAPES = { good: '✓', warn: '▲', bad: '✕', accent: '★', leader: '◆', busy: '↻', unknown: '?' };

export type Tone = keyof typeof SHAPES;

export function Badge({ tone, children }: { tone: Tone; children: ComponentChildren }): VNode {
  return (
    <span class={`badge ${tone}`}>
      <span aria-hidden="true">{SHAPES[tone]}</span>
      {children}
    </span>
  );
}
