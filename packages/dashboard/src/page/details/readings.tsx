import type { VNode } from 'preact';
import type { Call } from '../live/connection.ts';
import { usePoll } from '../live/use-poll.ts';
import { Answer } from '../widgets/answer.tsx';
import { Covered } from '../widgets/covered.tsx';

/** The coverage of the offsets and fetchers that the server pushes. */
export function Readings({ call }: { call: Call }): VNode {
  return (
    <Answer polled={usePoll(call, 'readings', {})}>
      {({ coverage }) => <Covered coverage={coverage} />}
    </Answer>
  );
}
