// From the main thread to a fetcher worker. A link is one connection to one leader.
import { defineMethod, type DialOptions } from '@odradek/rpc';
import type { ReplicaFetchRequest, ReplicaFetchResponse } from '../peer-messages.ts';

export const OpenLink = defineMethod<{ readonly linkId: number; readonly dial: DialOptions }>('OpenLink');
export const InterruptLink = defineMethod<number>('InterruptLink');
export const CloseLink = defineMethod<number>('CloseLink');

/** The answer's batches have had their CRCs checked, and its payload is in one piece. */
export const FetchOverLink = defineMethod<
  readonly [linkId: number, timeoutMs: number, request: ReplicaFetchRequest],
  ReplicaFetchResponse
>('FetchOverLink');
