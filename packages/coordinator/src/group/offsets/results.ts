import { ErrorCode } from '@odradek/protocol';
import type { OffsetEntry } from './committed-offsets.ts';

export interface TopicResults {
  readonly name: string;
  readonly partitions: readonly { readonly partitionIndex: number; readonly errorCode: number }[];
}

/** The offsets that a request may change, and its answer provided that the change is stored. */
export interface OffsetChange<Entry = OffsetEntry> {
  readonly accepted: readonly Entry[];
  readonly results: readonly TopicResults[];
}

/** The answer when the change could not be stored after all. */
export function failAccepted(results: readonly TopicResults[], errorCode: number): TopicResults[] {
  return results.map(({ name, partitions }) => ({
    name,
    partitions: partitions.map((result) =>
      result.errorCode === ErrorCode.NONE ? { ...result, errorCode } : result,
    ),
  }));
}
