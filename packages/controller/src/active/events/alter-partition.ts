import type { IsrChange, IsrChangeResult } from '@odradek/metadata';
import { ErrorCode } from '@odradek/protocol';
import { decideIsrChange } from '../../decisions/isr-change.ts';
import { isRefusal } from '../../decisions/partition.ts';
import type { ControllerContext } from '../controller-context.ts';
import { handleEach } from './outcomes.ts';

interface AlterPartitionRequest {
  readonly brokerId: number;
  readonly brokerEpoch: number;
  readonly changes: readonly IsrChange[];
}

export function alterPartition(
  context: ControllerContext,
  { brokerId, brokerEpoch, changes }: AlterPartitionRequest,
): Promise<IsrChangeResult[]> {
  const { image } = context;
  const brokerEpochOf = (id: number): number | undefined => image.broker(id)?.epoch;
  const failure = (errorCode: number): IsrChangeResult => ({ errorCode, partitionEpoch: -1, isr: [] });

  return handleEach(context, changes, (change) => {
    if (brokerEpochOf(brokerId) !== brokerEpoch) return failure(ErrorCode.STALE_BROKER_EPOCH);
    const topic = image.topicById(change.topicId);
    if (!topic) return failure(ErrorCode.UNKNOWN_TOPIC_ID);
    const state = topic.partitions[change.partition];
    if (!state) return failure(ErrorCode.UNKNOWN_TOPIC_OR_PARTITION);

    const facts = context.factsOf(topic, state);
    const decided = decideIsrChange(state, { ...change, leaderId: brokerId }, facts, brokerEpochOf);
    if (isRefusal(decided)) return failure(decided.errorCode);
    const accepted = context.update(topic, state, decided);
    // A new member may be what a reassignment or a controlled shutdown was waiting for.
    context.reconcile(topic, accepted);
    return { errorCode: ErrorCode.NONE, partitionEpoch: accepted.partitionEpoch, isr: accepted.isr };
  });
}
