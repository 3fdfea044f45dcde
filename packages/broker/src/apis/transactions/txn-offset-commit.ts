import type { TransactionVerifier } from '@odradek/coordinator';
import { ErrorCode, KafkaError, TxnOffsetCommitApi } from '@odradek/protocol';
import { failCommit } from '../groups/offset-commit.ts';
import { defineHandler } from '../handler.ts';

/** Earlier clients take COORDINATOR_LOAD_IN_PROGRESS for fatal. */
const FIRST_VERSION_THAT_WAITS_FOR_LOAD = 2;

/** Goes to the group's coordinator, which has the transaction verified as any partition's leader does. */
export const txnOffsetCommit = defineHandler({
  api: TxnOffsetCommitApi,
  authorization: [
    { needs: 'Write', on: 'TransactionalId' },
    { needs: 'Read', on: 'Group' },
    { needs: 'Read', on: 'Topic' },
  ],
  async handle(request, { broker, apiVersion }) {
    const verifier: Pick<TransactionVerifier, 'verify'> = {
      verify: async (...question) =>
        (await broker.transactionVerifier.verify(...question)).map((code) =>
          code === ErrorCode.TRANSACTION_ABORTABLE ? ErrorCode.INVALID_TXN_STATE : code,
        ),
    };
    try {
      const shard = await broker.groupCoordinator.shardFor(request.groupId);
      return { topics: await shard.commitOffsetsInTransaction(request, verifier) };
    } catch (error) {
      const isLoading = error instanceof KafkaError && error.code === ErrorCode.COORDINATOR_LOAD_IN_PROGRESS;
      if (!isLoading || apiVersion >= FIRST_VERSION_THAT_WAITS_FOR_LOAD) throw error;
      throw new KafkaError(ErrorCode.COORDINATOR_NOT_AVAILABLE);
    }
  },
  errorResponse: failCommit,
});
