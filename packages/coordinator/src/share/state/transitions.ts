// What the share coordinator does with each operation on a share partition's state.
import { ErrorCode, KafkaError } from '@odradek/protocol';
import { merge, NO_START_OFFSET, type Progress, type SharePartitionKey, truncated } from '../progress.ts';

export const NO_LOG_EPOCH = -1;

export interface ShareState extends Progress {
  /** Rises whenever the group's coordinator sets the state anew. It fences whoever knew the one before. */
  readonly stateEpoch: number;
  /** Of the last leader that read the state. It fences the leaders before. */
  readonly leaderEpoch: number;
  /** The leader epoch whose log had all these offsets. NO_LOG_EPOCH if none is known to have had them. */
  readonly logEpoch: number;
}

export type StateOperation = { readonly key: SharePartitionKey } & (
  | // From the group's coordinator:
    { readonly kind: 'initialize'; readonly stateEpoch: number; readonly startOffset: number }
  | { readonly kind: 'delete'; readonly stateEpoch: number }
  | { readonly kind: 'describe' }
  // From the partition's leader. A read gives its start offset to a state that has none.
  | { readonly kind: 'read'; readonly leaderEpoch: number; readonly startOffset: number }
  | ({ readonly kind: 'write' } & ShareState)
  // The leader's log has other records from `endOffset` on than that of `logEpoch` had.
  | ({ readonly kind: 'truncate'; readonly endOffset: number } & Omit<ShareState, keyof Progress>)
);

/** The state after the operation: a new object if it is to be stored. Throws a KafkaError to refuse. */
export function nextState(stored: ShareState | undefined, operation: StateOperation): ShareState | undefined {
  switch (operation.kind) {
    case 'describe':
      return stored;
    case 'initialize': {
      const { stateEpoch, startOffset } = operation;
      requireNotSuperseded(stored, stateEpoch);
      if (stored?.stateEpoch === stateEpoch) return stored;
      return {
        stateEpoch,
        leaderEpoch: stored?.leaderEpoch ?? 0,
        logEpoch: NO_LOG_EPOCH,
        startOffset,
        batches: [],
      };
    }
    case 'delete':
      requireNotSuperseded(stored, operation.stateEpoch);
      return undefined;
    case 'read': {
      const { leaderEpoch } = operation;
      const state = requireLedBy(stored, leaderEpoch);
      if (state.startOffset === NO_START_OFFSET)
        return { ...state, leaderEpoch, logEpoch: leaderEpoch, startOffset: operation.startOffset };
      // Stored even if nothing changes: only a commit shows that this coordinator has not been replaced.
      return { ...state, leaderEpoch };
    }
    case 'write': {
      const { stateEpoch, leaderEpoch, logEpoch } = operation;
      const state = requireWritableBy(stored, operation);
      return { stateEpoch, leaderEpoch, logEpoch, ...merge(state, operation) };
    }
    case 'truncate': {
      const { stateEpoch, leaderEpoch, endOffset } = operation;
      const state = requireWritableBy(stored, operation);
      // A repeat must not undo what has been written since.
      if (state.logEpoch !== operation.logEpoch) return state;
      return { stateEpoch, leaderEpoch, logEpoch: leaderEpoch, ...truncated(state, endOffset) };
    }
  }
}

function requireNotSuperseded(stored: ShareState | undefined, stateEpoch: number): void {
  if (stored && stateEpoch < stored.stateEpoch) throw new KafkaError(ErrorCode.FENCED_STATE_EPOCH);
}

function requireWritableBy(
  stored: ShareState | undefined,
  { stateEpoch, leaderEpoch }: Pick<ShareState, 'stateEpoch' | 'leaderEpoch'>,
): ShareState {
  const state = requireLedBy(stored, leaderEpoch);
  if (stateEpoch !== state.stateEpoch) throw new KafkaError(ErrorCode.FENCED_STATE_EPOCH);
  return state;
}

function requireLedBy(stored: ShareState | undefined, leaderEpoch: number): ShareState {
  if (!stored) throw new KafkaError(ErrorCode.GROUP_ID_NOT_FOUND);
  if (leaderEpoch < stored.leaderEpoch) throw new KafkaError(ErrorCode.FENCED_LEADER_EPOCH);
  return stored;
}
