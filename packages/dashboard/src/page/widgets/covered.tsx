import type { ComponentChildren, VNode } from 'preact';
import { useEffect, useMemo, useState } from 'preact/hooks';
import type { Coverage } from '../../coverage.ts';
import { formatMs } from '../format.ts';
import { Badge } from './badge.tsx';

const TICK_MS = 1000;
/** Longer than the slowest regular reading. */
const STALE_MS = 10_000;

interface CoveredProps {
  /** A new object is taken for a new answer, whose age counts on from now. */
  readonly coverage: Coverage;
  /** If the view is empty, the sentence that says so. It is shown only if everything was read. */
  readonly none?: string | false | undefined;
  readonly children?: ComponentChildren;
}

/** A view, under a statement of what it covers, how old it is, and what it lacks. */
export function Covered({ coverage, none, children }: CoveredProps): VNode {
  const { scope, unread, cut } = coverage;
  return (
    <>
      <div class="coverage">
        <p class="muted">
          {scope} <Age coverage={coverage} />
        </p>
        {unread.map((sentence) => (
          <p key={sentence}>
            <Badge tone="warn">Not read</Badge> {sentence}
          </p>
        ))}
        {cut.map((sentence) => (
          <p key={sentence}>
            <Badge tone="unknown">Cut</Badge> {sentence}
          </p>
        ))}
      </div>
      {none ? (
        <p class="empty">{unread.length + cut.length > 0 ? 'Nothing in what could be read.' : none}</p>
      ) : (
        children
      )}
    </>
  );
}

function Age({ coverage }: { coverage: Coverage }): VNode {
  const readAtMs = useMemo(() => performance.now() - coverage.ageMs, [coverage]);
  const [, setTicks] = useState(0);
  useEffect(() => {
    const timer = setInterval(() => setTicks((ticks) => ticks + 1), TICK_MS);
    return () => clearInterval(timer);
  }, []);
  const ageMs = performance.now() - readAtMs;
  const text = ageMs < 2 * TICK_MS ? 'Read just now' : `Read ${formatMs(ageMs - (ageMs % TICK_MS))} ago`;
  return ageMs < STALE_MS ? <span>{text}.</span> : <Badge tone="warn">{text}</Badge>;
}
