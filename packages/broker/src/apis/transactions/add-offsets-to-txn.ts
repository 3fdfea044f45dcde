import { OFFSETS_TOPIC } from '@odradek/metadata';
import { AddOffsetsToTxnApi } from '@odradek/protocol';
import { defineHandler } from '../handler.ts';
import { withFencingFor } from './fencing.ts';

/** To the coordinator, a group's offsets are one more partition that needs a marker. */
export const addOffsetsToTxn = defineHandler({
  api: AddOffsetsToTxnApi,
  authorization: [
    { needs: 'Write', on: 'TransactionalId' },
    { needs: 'Read', on: 'Group' },
  ],
  async handle(request, { broker, apiVersion }) {
    const partition = await broker.groupCoordinator.partitionFor(request.groupId);
    const shard = await broker.transactionCoordinator.shardFor(request.transactionalId);
    const added = [{ topic: OFFSETS_TOPIC, partition }];
    await withFencingFor('AddOffsetsToTxn', apiVersion, shard.addPartitions(request, added));
    return {};
  },
  errorResponse: (_request, errorCode) => ({ errorCode }),
});
