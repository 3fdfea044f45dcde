import { ConfigSource, ErrorCode } from '@odradek/protocol';
import { expect, it } from 'vitest';
import { BrokerConfig } from '../../config/broker-config.ts';
import { consumerGroupHeartbeat } from './consumer-group-heartbeat.ts';
import { streamsGroupHeartbeat } from './streams-group-heartbeat.ts';

it('turns away the members of a protocol that is switched off', async () => {
  const values = { 'group.coordinator.rebalance.protocols': 'classic' };
  const context = {
    broker: { config: new BrokerConfig([{ source: ConfigSource.STATIC_BROKER_CONFIG, values }]) },
  };
  expect(() => consumerGroupHeartbeat.handle({}, context)).toThrow(
    expect.objectContaining({ code: ErrorCode.UNSUPPORTED_VERSION }),
  );
  expect(await streamsGroupHeartbeat.handle({}, context)).toMatchObject({
    errorCode: ErrorCode.UNSUPPORTED_VERSION,
  });
});
