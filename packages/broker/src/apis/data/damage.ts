// DescribeDamage and AcceptLoss, version 0: what `odradek repair` asks.
import { AcceptLossApi, DescribeDamageApi } from '@odradek/protocol';
import { describeRanges } from '@odradek/storage';
import { defineHandler } from '../handler.ts';
import { kafkaErrorOf } from './partition-errors.ts';

export const describeDamageHandler = defineHandler({
  api: DescribeDamageApi,
  authorization: [{ needs: 'Describe', on: 'Cluster' }],
  handle: (_request, { broker }) => broker.replicaManager.describeDamage(),
  errorResponse: (_request, errorCode) => ({ errorCode }),
});

export const acceptLossHandler = defineHandler({
  api: AcceptLossApi,
  authorization: [{ needs: 'Alter', on: 'Cluster' }],

  handle({ topic, partition }, { broker, connection }) {
    try {
      const leader = broker.replicaManager.leaderPartition(topic, partition);
      const ranges = leader.acceptLoss();
      if (ranges.length > 0) {
        broker.platform.logger.warn(
          { principal: connection.principal },
          `The loss of offsets ${describeRanges(ranges)} of ${leader.name} has been accepted`,
        );
      }
      return { ranges };
    } catch (thrown) {
      const { code, message } = kafkaErrorOf(thrown);
      return { errorCode: code, errorMessage: message };
    }
  },

  errorResponse: (_request, errorCode) => ({ errorCode }),
});
