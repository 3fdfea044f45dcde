import {
  AlterConfigsApi,
  ConfigOperation,
  ConfigResourceType,
  DescribeConfigsApi,
  IncrementalAlterConfigsApi,
} from '@odradek/protocol';
import type { Script, Session } from '../session.ts';

const { SET, DELETE, APPEND, SUBTRACT } = ConfigOperation;
const topic = (resourceName: string) => ({ resourceType: ConfigResourceType.TOPIC, resourceName });
const broker = (resourceName: string) => ({ resourceType: ConfigResourceType.BROKER, resourceName });
const describing = (resource: object, configurationKeys: string[] | null) => ({
  resources: [{ ...resource, configurationKeys }],
  includeSynonyms: true,
});
const changing = (
  resource: object,
  ...changes: [name: string, value: string | null, operation?: number][]
) => ({
  resources: [
    {
      ...resource,
      configs: changes.map(([name, value, configOperation = SET]) => ({ name, value, configOperation })),
    },
  ],
});

/** Waits until the first of these keys has the value, and compares them all. */
async function describeOnceSet(
  session: Session,
  label: string,
  resource: object,
  keys: string[],
  value: string,
) {
  const request = describing(resource, keys);
  await session.until(
    DescribeConfigsApi,
    request,
    ({ results }) => results[0].configs.find(({ name }) => name === keys[0])?.value === value,
  );
  await session.ask(label, DescribeConfigsApi, request);
}

export const describeConfigs: Script = async (session) => {
  await session.createTopic('described', [[1]], { 'retention.ms': '60000' });
  const ask = (label: string, resource: object, keys: string[] | null = null) =>
    session.ask(label, DescribeConfigsApi, describing(resource, keys));

  await session.askInEachVersion(
    'some keys',
    DescribeConfigsApi,
    describing(topic('described'), ['retention.ms', 'cleanup.policy']),
  );
  await session.ask('all keys of a topic', DescribeConfigsApi, {
    ...describing(topic('described'), null),
    includeSynonyms: false,
  });
  await session.ask('keys that Kafka 4 added or changed', DescribeConfigsApi, {
    ...describing(topic('described'), ['max.decompressed.message.bytes', 'message.timestamp.after.max.ms']),
    includeSynonyms: false,
  });
  await ask('inherited from the broker', topic('described'), [
    'min.insync.replicas',
    'segment.bytes',
    'max.message.bytes',
  ]);
  await ask('unknown key', topic('described'), ['no.such.key']);
  await ask('unknown topic', topic('absent'));
  await ask('illegal topic name', topic('a b'));
  await ask('this broker', broker('1'), [
    'num.partitions',
    'num.replica.fetchers',
    'message.max.bytes',
    'log.retention.ms',
    'broker.rack',
  ]);
  await ask('another broker', broker('2'), ['num.partitions']);
  await ask('broker id that is no number', broker('one'));
  await ask('unknown resource type', { resourceType: 99, resourceName: 'x' });
};

export const topicConfigs: Script = async (session) => {
  await session.createTopic('altered', [[1]], { 'segment.ms': '3600000' });
  const altered = topic('altered');
  const keys = ['retention.ms', 'segment.ms', 'cleanup.policy'];
  const withoutSynonyms = async (label: string, retentionMs: string) => {
    const request = { ...describing(altered, keys), includeSynonyms: false };
    await session.until(DescribeConfigsApi, request, ({ results }) =>
      results[0].configs.some(({ value }) => value === retentionMs),
    );
    await session.ask(label, DescribeConfigsApi, request);
  };

  await session.askInEachVersion(
    'set and append',
    IncrementalAlterConfigsApi,
    changing(altered, ['retention.ms', '1001'], ['cleanup.policy', 'compact', APPEND]),
  );
  await withoutSynonyms('after set and append', '1001');
  await session.ask(
    'subtract and delete',
    IncrementalAlterConfigsApi,
    changing(
      altered,
      ['retention.ms', '1002'],
      ['cleanup.policy', 'delete', SUBTRACT],
      ['segment.ms', null, DELETE],
    ),
  );
  await withoutSynonyms('after subtract and delete', '1002');
  await session.askInEachVersion('replace', AlterConfigsApi, changing(altered, ['retention.ms', '1003']));

  const invalid = {
    'validate only': { ...changing(altered, ['segment.ms', '5000']), validateOnly: true },
    'unknown key': changing(altered, ['segment.ms', '5000'], ['no.such.key', '1']),
    'wrong type': changing(altered, ['retention.ms', 'soon']),
    'out of range': changing(altered, ['min.cleanable.dirty.ratio', '2']),
    'unknown choice': changing(altered, ['cleanup.policy', 'shred']),
    'lags that contradict': changing(
      altered,
      ['min.compaction.lag.ms', '10'],
      ['max.compaction.lag.ms', '5'],
    ),
    'malformed throttled replicas': changing(altered, ['leader.replication.throttled.replicas', 'x']),
    'null value': changing(altered, ['retention.ms', null]),
    'a key twice': changing(altered, ['segment.ms', '5000'], ['segment.ms', '6000']),
    'unknown topic': changing(topic('absent'), ['retention.ms', '1']),
    'unknown resource type': changing({ resourceType: 99, resourceName: 'x' }),
  };
  for (const api of [AlterConfigsApi, IncrementalAlterConfigsApi]) {
    for (const [label, request] of Object.entries(invalid)) await session.ask(label, api, request);
  }
  await session.ask(
    'append to a number',
    IncrementalAlterConfigsApi,
    changing(altered, ['retention.ms', '1', APPEND]),
  );
  await session.ask(
    'delete what is not set',
    IncrementalAlterConfigsApi,
    changing(altered, ['flush.ms', null, DELETE]),
  );
  await session.ask(
    'unknown operation',
    IncrementalAlterConfigsApi,
    changing(altered, ['segment.ms', '5000', 9]),
  );
  await withoutSynonyms('after replace and refusals', '1003');
};

export const brokerConfigs: Script = async (session) => {
  await session.createTopic('inheriting', [[1]]);
  const key = 'log.retention.bytes';
  const alter = (label: string, ...change: Parameters<typeof changing>) =>
    session.ask(label, IncrementalAlterConfigsApi, changing(...change));

  await alter('default of all brokers', broker(''), [key, '1000000']);
  await describeOnceSet(session, 'default of all brokers', broker(''), [key], '1000000');
  await alter('one broker', broker('1'), [key, '2000000']);
  await describeOnceSet(session, 'one broker over the default', broker('1'), [key], '2000000');
  await describeOnceSet(session, 'a topic inherits', topic('inheriting'), ['retention.bytes'], '2000000');

  await alter('static key', broker('1'), ['broker.rack', 'elsewhere']);
  await alter('unknown broker key', broker('1'), ['no.such.key', '1']);
  await alter('wrong type for a broker', broker('1'), [key, 'many']);
  await alter('more than twice the fetchers', broker('1'), ['num.replica.fetchers', '3']);
  await alter('no fetchers', broker('1'), ['num.replica.fetchers', '0']);
  await alter('another broker', broker('2'), [key, null, DELETE]);
  await alter('broker id that is no number', broker('one'), [key, '1']);

  await session.ask('clear one broker', AlterConfigsApi, changing(broker('1')));
  await alter('delete the default', broker(''), [key, null, DELETE]);
  await describeOnceSet(session, 'cleared', broker('1'), [key], '-1');
};

export const brokerLoggers: Script = async (session) => {
  const loggers = (resourceName: string) => ({
    resourceType: ConfigResourceType.BROKER_LOGGER,
    resourceName,
  });
  await session.ask('loggers', DescribeConfigsApi, describing(loggers('1'), null), {
    view: ({ results: [{ errorCode, configs }] }) => ({
      errorCode,
      hasOthers: configs.some(({ name }) => name !== 'root'),
      root: { ...configs.find(({ name }) => name === 'root'), value: undefined },
    }),
  });
  for (const name of ['2', '', 'one'])
    await session.ask(`loggers of "${name}"`, DescribeConfigsApi, describing(loggers(name), null));

  const changes = {
    'a level': changing(loggers('1'), ['root', 'WARN']),
    'an unknown level': changing(loggers('1'), ['root', 'LOUD']),
    'an unknown logger': changing(loggers('1'), ['no.such.logger', 'WARN']),
    'deleting the root': changing(loggers('1'), ['root', null, DELETE]),
    'appending a level': changing(loggers('1'), ['root', 'WARN', APPEND]),
    "another broker's logger": changing(loggers('2'), ['root', 'WARN']),
  };
  for (const [label, request] of Object.entries(changes))
    await session.ask(label, IncrementalAlterConfigsApi, { ...request, validateOnly: true });
  await session.ask('a level', AlterConfigsApi, { ...changes['a level'], validateOnly: true });
};
