import { EndTxnApi } from '@odradek/protocol';
import { defineHandler } from '../handler.ts';
import { withFencingFor } from './fencing.ts';

/** Answered once the decision is replicated. Consumers see its effect a moment later, when the markers are. */
export const endTxn = defineHandler({
  api: EndTxnApi,
  authorization: [{ needs: 'Write', on: 'TransactionalId' }],
  async handle(request, { broker, apiVersion }) {
    const shard = await broker.transactionCoordinator.shardFor(request.transactionalId);
    await withFencingFor(
      'EndTxn',
      apiVersion,
      shard.endTransaction({ ...request, isCommit: request.committed, transactionVersion: 1 }),
    );
    return {};
  },
  errorResponse: (_request, errorCode) => ({ errorCode }),
});
