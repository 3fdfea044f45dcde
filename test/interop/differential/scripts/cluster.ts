import {
  ApiVersionsApi,
  decodeResponse,
  CreateAclsApi,
  DeleteAclsApi,
  DescribeAclsApi,
  DescribeClusterApi,
  FindCoordinatorApi,
  MetadataApi,
  SaslAuthenticateApi,
  SaslHandshakeApi,
} from '@odradek/protocol';
import { acl, aclFilter } from '../acl-requests.ts';
import { exchange } from '../exchange.ts';
import { type Script, UNKNOWN_TOPIC_ID } from '../session.ts';

const API_KEY_POSITION = 4;
const API_VERSION_POSITION = 6;

export const connections: Script = async (session) => {
  const software = { clientSoftwareName: 'differential', clientSoftwareVersion: '1.0' };
  // Which APIs are served differs by design; docs/apis.md has the list.
  const view = ({ errorCode, apiKeys }) => ({
    errorCode,
    apiKeys: apiKeys.filter(({ apiKey }) => apiKey === ApiVersionsApi.key),
  });
  await session.askInEachVersion('valid', ApiVersionsApi, software, { view });
  await session.ask(
    'illegal software name',
    ApiVersionsApi,
    { ...software, clientSoftwareName: 'a b' },
    { view },
  );

  const send = (bytes: Buffer) => exchange(session.brokers[0].address, bytes);
  const patched = (request: Buffer, position: number, value: number) => (
    request.writeInt16BE(value, position),
    request
  );
  const refusal = await send(patched(session.encode(ApiVersionsApi, software), API_VERSION_POSITION, 99));
  session.record(
    'version from the future',
    ApiVersionsApi,
    view(decodeResponse(ApiVersionsApi, 0, refusal).body),
  );

  const metadata = () => session.encode(MetadataApi, { topics: [{ name: 'some-topic' }] }, 1);
  const cutShort = metadata().subarray(0, -3);
  cutShort.writeInt32BE(cutShort.length - 4);
  const malformed = {
    'version from the future': patched(metadata(), API_VERSION_POSITION, 99),
    'unknown API key': patched(metadata(), API_KEY_POSITION, 999),
    'body cut short': cutShort,
    'negative frame length': patched(metadata(), 0, -1),
    'frame of 2 GB': patched(metadata(), 0, 0x7fff),
  };
  for (const [label, bytes] of Object.entries(malformed)) {
    session.record(label, MetadataApi, (await send(bytes)) && { connection: 'answered' });
  }
};

export const metadata: Script = async (session) => {
  const topicId = await session.createTopic('listed', [
    [1, 2],
    [2, 1],
  ]);
  const named = (...names: string[]) => ({
    topics: names.map((name) => ({ name })),
    allowAutoTopicCreation: false,
  });
  const onlyListed = ({ topics }) => ({ topics: topics.filter(({ name }) => name === 'listed') });
  const errors = ({ topics }) => ({
    topics: topics.map(({ name, errorCode, isInternal }) => ({ name, errorCode, isInternal })),
  });

  await session.askInEachVersion('one topic', MetadataApi, named('listed'));
  await session.ask('null list', MetadataApi, { topics: null }, { view: onlyListed });
  await session.ask('empty list', MetadataApi, named());
  await session.ask('empty list, v0', MetadataApi, named(), { version: 0, view: onlyListed });
  await session.ask('unknown topic', MetadataApi, named('absent'));
  await session.ask('a topic twice', MetadataApi, named('listed', 'listed'));
  await session.ask('illegal names', MetadataApi, named('a b', ''));
  await session.ask('illegal names to create', MetadataApi, {
    ...named('a b', '..'),
    allowAutoTopicCreation: true,
  });
  await session.ask('internal topic', MetadataApi, named('__consumer_offsets'), { view: errors });
  await session.ask('by id', MetadataApi, { topics: [{ topicId, name: null }] });
  await session.ask('by unknown id', MetadataApi, {
    topics: [{ topicId: UNKNOWN_TOPIC_ID, name: null }],
  });
  const operations = { includeClusterAuthorizedOperations: true, includeTopicAuthorizedOperations: true };
  await session.ask(
    'authorized operations',
    MetadataApi,
    { ...named('listed'), ...operations },
    { version: 10 },
  );
  await session.ask('by id, v11', MetadataApi, { topics: [{ topicId, name: null }] }, { version: 11 });
  await session.ask('topic to create', MetadataApi, { ...named('automatic'), allowAutoTopicCreation: true });
  await session.untilTopic('automatic', ({ partitions }) => partitions[0]?.isrNodes.length === 2);
};

export const cluster: Script = async (session) => {
  await session.askInEachVersion('brokers', DescribeClusterApi, {});
  await session.ask('authorized operations', DescribeClusterApi, {
    includeClusterAuthorizedOperations: true,
  });
  await session.ask('fenced brokers too', DescribeClusterApi, { includeFencedBrokers: true });
  await session.ask('controller endpoints', DescribeClusterApi, { endpointType: 2 });
  await session.ask('unknown endpoint type', DescribeClusterApi, { endpointType: 9 });
  for (const version of [5, 6]) {
    const request = { keyType: 2, coordinatorKeys: ['malformed'] };
    await session.ask(`of a share group, v${version}`, FindCoordinatorApi, request, { version });
  }
};

export const withoutSecurity: Script = async (session) => {
  await session.askInEachVersion('no authorizer', DescribeAclsApi, aclFilter());
  await session.askInEachVersion('no authorizer', CreateAclsApi, { creations: [acl('orders')] });
  await session.askInEachVersion('no authorizer', DeleteAclsApi, { filters: [aclFilter()] });
  await session.askInEachVersion('no SASL', SaslHandshakeApi, { mechanism: 'PLAIN' });
  await session.askInEachVersion('no SASL', SaslAuthenticateApi, { authBytes: Buffer.alloc(0) });
};
