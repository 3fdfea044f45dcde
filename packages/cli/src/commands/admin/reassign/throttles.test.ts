import type { KafkaClient } from '@odradek/client';
import { ConfigSource, ErrorCode } from '@odradek/protocol';
import { expect, test } from 'vitest';
import { liftThrottles, throttleMoves } from './throttles.ts';

const topics = Array.from({ length: 120 }, (_, index) => `t${index}`);
const moves = topics.map((topic) => ({
  topic,
  partition: 0,
  replicas: [1, 2],
  addingReplicas: [2],
  removingReplicas: [],
}));

/** Every topic is throttled, and no broker is listed. */
function fakeClient(refusedTopic?: string) {
  const alteredCounts: number[] = [];
  const configs = [
    { name: 'leader.replication.throttled.replicas', configSource: ConfigSource.DYNAMIC_TOPIC_CONFIG },
  ];
  const answer = (api, { resources }) => {
    if (api.name === 'DescribeConfigs') return { results: [{ errorCode: 0, configs }] };
    alteredCounts.push(resources.length);
    const responses = resources.map((resource) => ({
      ...resource,
      errorCode: resource.resourceName === refusedTopic ? ErrorCode.TOPIC_AUTHORIZATION_FAILED : 0,
    }));
    return { responses: responses.reverse() };
  };
  const client = {
    metadata: () => Promise.resolve({ brokers: [] }),
    sendToAny: (api, request) => Promise.resolve(answer(api, request)),
  };
  return { client: client as unknown as KafkaClient, alteredCounts };
}

test('one request throttles all the topics, and one lifts that', async () => {
  const { client, alteredCounts } = fakeClient();
  await throttleMoves(client, moves, 1000);
  expect(await liftThrottles(client, topics)).toBe(true);
  expect(alteredCounts).toEqual([topics.length, topics.length]);
});

test('names the topic that is refused, in whatever order the answers come', () =>
  expect(throttleMoves(fakeClient('t7').client, moves, 1000)).rejects.toThrow('Configs of topic t7:'));
