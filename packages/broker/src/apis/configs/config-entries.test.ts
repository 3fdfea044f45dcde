import { ConfigSource } from '@odradek/protocol';
import { expect, it } from 'vitest';
import { BrokerConfig } from '../../config/broker-config.ts';
import { describeBrokerConfig } from './config-entries.ts';

it.each([
  ['sasl.mechanism.inter.broker.protocol', false],
  ['listener.name.public.ssl.keystore.location', false],
  ['listener.name.public.plain.sasl.jaas.config', true],
  ['listener.name.public.ssl.keystore.password', true],
  ['listener.name.public.oauthbearer.some.plug.in', true],
  ['delegation.token.secret.key', true],
  ['remote.log.metadata.common.client.token', true],
])('describes %s where it is set; secret: %s', (name, isSensitive) => {
  const config = new BrokerConfig([
    { source: ConfigSource.STATIC_BROKER_CONFIG, values: { [name]: 'given' } },
  ]);
  const entry = describeBrokerConfig(config).find((each) => each.name === name);
  expect(entry).toMatchObject({ isSensitive, value: isSensitive ? null : 'given' });
  expect(JSON.stringify(entry).includes('given')).toBe(!isSensitive);
});
