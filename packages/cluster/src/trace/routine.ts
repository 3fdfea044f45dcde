import type { TracedRequest } from '../api.ts';

/** A client sends these all the time, and they would push what matters out of a short list. */
const ROUTINE_API = /^(ApiVersions|Metadata|Fetch|Sasl\w+|\w*Heartbeat)$/;

export function isRoutine({ api, outcome, error, fault, partitions }: TracedRequest): boolean {
  const hasRecords = partitions.some(({ endOffset }) => endOffset !== undefined);
  return ROUTINE_API.test(api) && outcome === 'answered' && !error && !fault && !hasRecords;
}
