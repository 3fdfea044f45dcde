import type { ClientConnectionInfo } from '../handler.ts';

/** For each connection with a produce request that has yet to append: when the last of them will have. */
const lastTurns = new WeakMap<ClientConnectionInfo, Promise<unknown>>();

/**
 * Calls `append` once `ready` is, and once the connection's earlier requests have appended: at once if it can.
 * So requests wait for their verifications side by side, and still take effect in the order of their arrival.
 */
export function appendInOrder<Ready, Result>(
  connection: ClientConnectionInfo,
  ready: Ready | Promise<Ready>,
  append: (ready: Ready) => Result | Promise<Result>,
): Result | Promise<Result> {
  const earlier = lastTurns.get(connection);
  if (!earlier && !(ready instanceof Promise)) return append(ready);
  // The result is wrapped, or the next request would wait until this one is replicated.
  const turn = Promise.all([ready, earlier]).then(([value]) => ({ result: append(value) }));
  const leave = (): void => {
    if (lastTurns.get(connection) === done) lastTurns.delete(connection);
  };
  const done = turn.then(leave, leave);
  lastTurns.set(connection, done);
  return turn.then(({ result }) => result);
}
