import { useEffect, useState } from 'preact/hooks';
import type { Calls } from '../../messages.ts';
import { messageOf, type Call } from './connection.ts';

const POLL_DELAY_MS = 1000;

/** Empty until the first answer. */
export interface Polled<Result> {
  readonly result?: Result;
  readonly problem?: string;
}

/** Repeats a call, one at a time, while the component is shown. An answer to an earlier request is dropped. */
export function usePoll<Type extends keyof Calls>(
  call: Call,
  type: Type,
  request: Calls[Type]['request'],
  isFrozen = false,
): Polled<Calls[Type]['result']> {
  const key = JSON.stringify([type, request]);
  const [answer, setAnswer] = useState<Polled<Calls[Type]['result']> & { key?: string }>({});

  useEffect(() => {
    if (isFrozen && answer.key === key) return undefined;
    let isWanted = true;
    let timer: number | undefined;
    async function poll() {
      const next = await call(type, request).then(
        (result) => ({ result }),
        (error: unknown) => ({ problem: messageOf(error) }),
      );
      if (!isWanted) return;
      setAnswer({ ...next, key });
      if (!isFrozen) timer = setTimeout(() => void poll(), POLL_DELAY_MS);
    }
    void poll();
    return () => {
      isWanted = false;
      clearTimeout(timer);
    };
  }, [key, isFrozen]);

  return answer.key === key ? answer : {};
}
