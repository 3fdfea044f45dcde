import { useEffect, useRef, useState } from 'preact/hooks';
import type { Calls } from '../../messages.ts';
import { messageOf, type Call } from './connection.ts';

const POLL_DELAY_MS = 1000;
/** A slow query, such as a search, is repeated less often. */
const REST_FACTOR = 3;
const MAX_POLL_DELAY_MS = 5000;
/** So that typing asks once, and not for each letter. */
const CHANGE_DELAY_MS = 150;

/** Empty until the first answer. */
export interface Polled<Result> {
  readonly result?: Result;
  readonly problem?: string;
  /** The result of the request before, while this one has none. */
  readonly outdated?: Result;
}

/**
 * Repeats a call, one at a time, while the component is shown. An answer to an earlier request is dropped.
 * Frozen, it stops at the first result, so a problem never outlasts its cause.
 */
export function usePoll<Type extends keyof Calls>(
  call: Call,
  type: Type,
  request: Calls[Type]['request'],
  isFrozen = false,
): Polled<Calls[Type]['result']> {
  const key = JSON.stringify([type, request]);
  const [answer, setAnswer] = useState<Polled<Calls[Type]['result']> & { key?: string }>({});
  const lastCall = useRef<Promise<unknown>>(Promise.resolve());

  useEffect(() => {
    if (isFrozen && answer.key === key && 'result' in answer) return undefined;
    let isWanted = true;
    let timer: number | undefined;
    async function poll() {
      const startMs = performance.now();
      const asked = call(type, request).then(
        (result) => ({ result }),
        (error: unknown) => ({ problem: messageOf(error) }),
      );
      lastCall.current = asked;
      const next = await asked;
      if (!isWanted) return;
      setAnswer({ ...next, key });
      const restMs = 'result' in next ? REST_FACTOR * (performance.now() - startMs) : 0;
      const delayMs = Math.min(Math.max(POLL_DELAY_MS, restMs), MAX_POLL_DELAY_MS);
      if (!isFrozen || 'problem' in next) timer = setTimeout(() => void poll(), delayMs);
    }
    // The server cannot drop a search, so each letter that is typed would add one to its work.
    const begin = () => void lastCall.current.then(() => (isWanted ? poll() : undefined));
    timer = setTimeout(begin, answer.key === undefined ? 0 : CHANGE_DELAY_MS);
    return () => {
      isWanted = false;
      clearTimeout(timer);
    };
  }, [key, isFrozen]);

  return answer.key === key ? answer : { outdated: answer.result };
}
