// The requests of a Kafka Streams application.
import { Group, type KafkaClient } from '@odradek/client';
import { StreamsGroupHeartbeatApi } from '@odradek/protocol';

export const holding = (activeTasks = [], standbyTasks = []) => ({
  activeTasks,
  standbyTasks,
  warmupTasks: [],
});

export const joiningAsStreams = (
  groupId: string,
  memberId: string,
  subtopologies: object[],
  fields = {},
) => ({
  groupId,
  memberId,
  rebalanceTimeoutMs: 60_000,
  processId: `process-${memberId}`,
  topology: { epoch: 0, subtopologies },
  ...holding(),
  ...fields,
});

/** Reads a topic, regroups its records, and counts them in a store. */
export function wordCountTopology(input: string) {
  const [name, topicConfigs] = [`${input}-repartition`, [{ key: 'cleanup.policy', value: 'compact' }]];
  const nothing = {
    sourceTopics: [],
    repartitionSinkTopics: [],
    repartitionSourceTopics: [],
    stateChangelogTopics: [],
  };
  return [
    { ...nothing, subtopologyId: '0', sourceTopics: [input], repartitionSinkTopics: [name] },
    {
      ...nothing,
      subtopologyId: '1',
      repartitionSourceTopics: [{ name }],
      stateChangelogTopics: [{ name: `${input}-changelog`, topicConfigs }],
    },
  ];
}

/** A member that holds at once whatever it is told to. */
export async function startThread(
  client: KafkaClient,
  groupId: string,
  memberId: string,
  subtopologies: object[],
) {
  const group = new Group(client, groupId);
  let [memberEpoch, held] = [0, holding()];
  const beat = async (fields = {}) => {
    const request = { groupId, memberId, memberEpoch, ...held, ...fields };
    const reply = await group.ask(StreamsGroupHeartbeatApi, request, (it) => it);
    group.check(reply);
    memberEpoch = reply.memberEpoch;
    if (reply.activeTasks) held = holding(reply.activeTasks, reply.standbyTasks);
    return held;
  };
  await beat(joiningAsStreams(groupId, memberId, subtopologies));
  return {
    beat,
    leave: () => beat({ memberEpoch: -1 }),
    commit: (topic: string, offset: number) =>
      group.commit([{ topic, partition: 0, offset }], { memberId, generationId: memberEpoch }),
  };
}
