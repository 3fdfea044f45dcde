import { ConfigSource } from '@odradek/protocol';
import { expect, it } from 'vitest';
import { authorizerSettings } from './authorizer-settings.ts';
import { BrokerConfig } from './broker-config.ts';

const settingsOf = (values) =>
  authorizerSettings(new BrokerConfig([{ source: ConfigSource.STATIC_BROKER_CONFIG, values }]));
const enabled = { 'authorizer.class.name': 'org.apache.kafka.metadata.authorizer.StandardAuthorizer' };

it('splits super users at semicolons, as distinguished names have commas', () => {
  expect(settingsOf({ ...enabled, 'super.users': 'User:CN=a,O=b; User:c;' })).toEqual({
    superUsers: ['User:CN=a,O=b', 'User:c'],
    allowsEveryoneIfNoAclFound: false,
  });
});

it.each([
  [{ 'super.users': 'alice' }, 'must be like User:alice'],
  [{ 'allow.everyone.if.no.acl.found': 'yes' }, 'must be true or false'],
])('refuses %o only with an authorizer', (values, message) => {
  expect(() => settingsOf({ ...enabled, ...values })).toThrow(message);
  expect(settingsOf(values)).toBeUndefined();
  expect(settingsOf({ ...values, 'authorizer.class.name': 'false' })).toBeUndefined();
});
