import { ErrorCode } from '@odradek/protocol';
import type { ControllerContext } from '../controller-context.ts';
import { reconcileAll } from './reconcile-all.ts';

/** Unlike Kafka's, the mark is stored, so a successor does not hand leadership back to the broker. */
export async function controlledShutdown(
  context: ControllerContext,
  { brokerId, brokerEpoch }: { readonly brokerId: number; readonly brokerEpoch: number },
): Promise<{ errorCode: number; remainingPartitionCount: number }> {
  const { image, store, logger } = context;
  const broker = image.broker(brokerId);
  if (broker?.epoch !== brokerEpoch)
    return { errorCode: ErrorCode.STALE_BROKER_EPOCH, remainingPartitionCount: 0 };
  if (!broker.isShuttingDown) {
    logger.info(`Broker ${brokerId} is shutting down`);
    store.setBrokers(
      image.brokers.map((other) => (other === broker ? { ...broker, isShuttingDown: true } : other)),
    );
    await reconcileAll(context);
  }
  return { errorCode: ErrorCode.NONE, remainingPartitionCount: countMovable(context, brokerId) };
}

/** A partition whose other replicas are all down or leaving is not worth waiting for. */
function countMovable(context: ControllerContext, leaderId: number): number {
  let count = 0;
  for (const topic of context.image.topics()) {
    for (const state of topic.partitions) {
      if (state.leader !== leaderId) continue;
      const facts = context.factsOf(topic, state);
      if (state.replicas.some((id) => ['online', 'unconfirmed', 'missing'].includes(facts.status(id))))
        count++;
    }
  }
  return count;
}
