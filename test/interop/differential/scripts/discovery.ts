import {
  ApiVersionsApi,
  ConfigResourceType,
  DescribeTopicPartitionsApi,
  ListConfigResourcesApi,
  MetadataApi,
  UpdateFeaturesApi,
} from '@odradek/protocol';
import { FEATURE_LEVELS } from '../../../../packages/broker/src/apis/cluster/features.ts';
import { type Script, SERVED_APIS } from '../session.ts';

const SOFTWARE = { clientSoftwareName: 'differential', clientSoftwareVersion: '1.0' };

export const versions: Script = async (session) => {
  // Kafka has more of both; docs/differences.md says which.
  const view = ({ apiKeys, finalizedFeatures, finalizedFeaturesEpoch }) => ({
    apiKeys: apiKeys.filter(({ apiKey }) => SERVED_APIS.some(({ key }) => key === apiKey)),
    finalizedFeatures: finalizedFeatures.filter(({ name }) => FEATURE_LEVELS.has(name)),
    hasEpoch: finalizedFeaturesEpoch >= 0,
  });
  await session.ask('served APIs and features', ApiVersionsApi, SOFTWARE, { view });

  const { clusterId } = await session.send(MetadataApi, { topics: [] });
  const expectations = {
    'this broker': { clusterId, nodeId: 1 },
    'another broker': { clusterId, nodeId: 2 },
    'a negative node id': { clusterId, nodeId: -2 },
    'another cluster': { clusterId: 'elsewhere', nodeId: 1 },
    'an empty cluster id': { clusterId: '', nodeId: 1 },
    'a cluster alone': { clusterId },
    'a node alone': { nodeId: 1 },
    'another cluster, with an illegal name': { clusterId: 'elsewhere', nodeId: 1, clientSoftwareName: '' },
  };
  for (const [label, fields] of Object.entries(expectations)) {
    await session.ask(
      `expecting ${label}`,
      ApiVersionsApi,
      { ...SOFTWARE, ...fields },
      {
        view: ({ errorCode, apiKeys }) => ({ errorCode, listsApis: apiKeys.length > 0 }),
      },
    );
  }
};

export const features: Script = async (session) => {
  const feature = 'eligible.leader.replicas.version';
  const kept = { feature, maxVersionLevel: 1 };
  const updates = {
    'the same level': [kept],
    'the same level, as a downgrade': [{ ...kept, upgradeType: 2, allowDowngrade: true }],
    'too high a level': [{ feature, maxVersionLevel: 99 }],
    'a negative level': [{ feature, maxVersionLevel: -1 }],
    'a lower level, as an upgrade': [{ feature, maxVersionLevel: 0 }],
    'an unknown feature': [{ feature: 'flight.version', maxVersionLevel: 1 }],
    'an unknown feature off': [{ feature: 'flight.version', maxVersionLevel: 0 }],
    'no name': [{ feature: '', maxVersionLevel: 1 }],
    'one good, one bad': [kept, { feature: 'flight.version', maxVersionLevel: 1 }],
    nothing: [],
  };
  for (const [label, featureUpdates] of Object.entries(updates))
    await session.askInEachVersion(label, UpdateFeaturesApi, { featureUpdates, validateOnly: true });
  const validate = (label: string, update: object) =>
    session.ask(label, UpdateFeaturesApi, { featureUpdates: [update], validateOnly: true });
  await validate('an unknown upgrade type', { ...kept, upgradeType: 9 });
  await validate('a downgrade', { feature, maxVersionLevel: 0, upgradeType: 2 });
};

export const topicPartitions: Script = async (session) => {
  await session.createTopic('paged-b', [
    [1, 2],
    [2, 1],
    [1, 2],
  ]);
  await session.createTopic('paged-a', [[2], [1]]);
  const named = (...names: string[]) => ({ topics: names.map((name) => ({ name })) });
  const both = named('paged-b', 'paged-a');
  const from = (topicName: string, partitionIndex: number) => ({ cursor: { topicName, partitionIndex } });
  const requests = {
    'two topics': both,
    'a topic twice': named('paged-a', 'paged-a'),
    'unknown and illegal names': named('paged-absent', 'a b', 'paged-a'),
    'an empty name': named(''),
    'a page that ends in a topic': { ...both, responsePartitionLimit: 3 },
    'a page that ends with a topic': { ...both, responsePartitionLimit: 2 },
    'a page that just holds all': { ...both, responsePartitionLimit: 5 },
    'a full page before an unknown topic': { ...named('paged-a', 'paged-absent'), responsePartitionLimit: 2 },
    'a limit of zero': { ...both, responsePartitionLimit: 0 },
    'a negative limit': { ...both, responsePartitionLimit: -1 },
    'from inside the first topic': { ...both, ...from('paged-a', 1), responsePartitionLimit: 2 },
    'from the second topic': { ...both, ...from('paged-b', 0) },
    'from past the last partition': { ...both, ...from('paged-a', 9) },
    'from a negative partition': { ...both, ...from('paged-a', -1) },
    'from a topic that is not asked for': { ...both, ...from('paged-c', 0) },
    'all, from a topic': { ...from('paged-a', 1), responsePartitionLimit: 2 },
    'all, from a topic that has gone': { ...from('paged-ab', 1), responsePartitionLimit: 2 },
  };
  const view = (response) => ({ ...response, order: response.topics.map(({ name }) => name) });
  for (const [label, request] of Object.entries(requests))
    await session.ask(label, DescribeTopicPartitionsApi, request, { view });
  await session.ask('internal topic', DescribeTopicPartitionsApi, named('__consumer_offsets'), {
    view: ({ topics }) => ({ isInternal: topics[0].isInternal }),
  });
};

export const configResources: Script = async (session) => {
  const { TOPIC, BROKER, BROKER_LOGGER, CLIENT_METRICS } = ConfigResourceType;
  await session.createTopic('resourceful', [[1]]);
  const view = ({ errorCode, configResources: resources }) => ({
    errorCode,
    resources: resources
      .filter(({ resourceName }) => /^(resourceful|\d)$/.test(resourceName))
      .map(({ resourceType, resourceName }) => `${resourceType} ${resourceName}`)
      .sort(),
  });
  const typeLists = {
    topics: [TOPIC],
    'brokers and topics': [BROKER, TOPIC],
    'a type twice': [BROKER, BROKER],
    "clients' metrics": [CLIENT_METRICS],
    loggers: [BROKER_LOGGER],
    'an unknown type': [TOPIC, 99],
    all: [],
  };
  for (const [label, resourceTypes] of Object.entries(typeLists))
    await session.askInEachVersion(label, ListConfigResourcesApi, { resourceTypes }, { view });
};
