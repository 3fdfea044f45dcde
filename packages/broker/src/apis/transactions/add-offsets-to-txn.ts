import { OFFSETS_TOPIC } from '@odradek/metadata';
import { AddOffsetsToTxnApi } from '@odradek/protocol';
import { CLOSE_CONNECTION, defineHandler } from '../handler.ts';
import { withFencingFor } from './fencing.ts';
import { isLate } from './late-requests.ts';

/** To the coordinator, a group's offsets are one more partition that needs a marker. */
export const addOffsetsToTxn = defineHandler({
  api: AddOffsetsToTxnApi,
  authorization: [
    { needs: 'Write', on: 'TransactionalId' },
    { needs: 'Read', on: 'Group' },
  ],
  async handle(request, context) {
    const { broker, apiVersion } = context;
    const partition = await broker.groupCoordinator.partitionFor(request.groupId);
    const shard = await broker.transactionCoordinator.shardFor(request.transactionalId);
    if (isLate(AddOffsetsToTxnApi, request, context)) return CLOSE_CONNECTION;
    const added = [{ topic: OFFSETS_TOPIC, partition }];
    await withFencingFor('AddOffsetsToTxn', apiVersion, shard.addPartitions(request, added));
    return {};
  },
  errorResponse: (_request, errorCode) => ({ errorCode }),
});
