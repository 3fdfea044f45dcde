import type { Calls } from '../../messages.ts';

/** Makes a call that changes the cluster. It never rejects: the page reports that `what` failed. */
export type Perform = <Type extends keyof Calls>(
  what: string,
  type: Type,
  request: Calls[Type]['request'],
) => Promise<void>;
