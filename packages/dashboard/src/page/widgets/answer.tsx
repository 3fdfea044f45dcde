import type { ComponentChildren, VNode } from 'preact';
import type { Polled } from '../live/use-poll.ts';
import { Waiting } from './waiting.tsx';

interface AnswerProps<Result> {
  readonly polled: Polled<Result>;
  readonly children: (result: Result) => ComponentChildren;
}

/** While a changed request waits, the last answer stays, greyed, so that the page keeps its height and its focus. */
export function Answer<Result>({ polled, children }: AnswerProps<Result>): VNode {
  const shown = polled.result ?? polled.outdated;
  if (shown === undefined) return <Waiting problem={polled.problem} />;
  return (
    <div class="stack answer" aria-busy={polled.result === undefined}>
      {children(shown)}
    </div>
  );
}
