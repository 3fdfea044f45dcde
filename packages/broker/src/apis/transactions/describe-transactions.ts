import { DescribeTransactionsApi } from '@odradek/protocol';
import { orFailure } from '../groups/shared.ts';
import { defineHandler } from '../handler.ts';

export const describeTransactions = defineHandler({
  api: DescribeTransactionsApi,
  authorization: [
    { needs: 'Describe', on: 'TransactionalId' },
    { needs: 'Describe', on: 'Topic', askedByHandler: 'to see it listed' },
  ],
  async handle({ transactionalIds }, { broker, access }) {
    const descriptions = Array.from(new Set(transactionalIds), (transactionalId) =>
      orFailure<{ transactionalId: string; errorCode?: number }>(
        async () => {
          const shard = await broker.transactionCoordinator.shardFor(transactionalId);
          const description = await shard.describe(transactionalId);
          const topics = description.topics.filter(({ topic }) => access.has('Describe', 'Topic', topic));
          return { ...description, topics };
        },
        ({ code }) => ({ transactionalId, errorCode: code }),
      ),
    );
    return { transactionStates: await Promise.all(descriptions) };
  },
  errorResponse: ({ transactionalIds }, errorCode) => ({
    transactionStates: transactionalIds.map((transactionalId) => ({ transactionalId, errorCode })),
  }),
});
