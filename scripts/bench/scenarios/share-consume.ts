import assert from 'node:assert/strict';
import { Coordinator, throwIfError } from '@odradek/client';
import { AlterShareGroupOffsetsApi, ConfigResourceType } from '@odradek/protocol';
import { javaProducer } from '../clients/kafka-tools.ts';
import type { Stage } from '../stage.ts';
import { onNewTopic } from '../traffic.ts';
import { costOf, type Measure, warm } from '../workload.ts';

/** Its members are then assigned by their first heartbeats, so that no interval of either system is measured. */
async function prepareGroup(stage: Stage, name: string, partitionCount: number): Promise<void> {
  await stage.setConfigs(ConfigResourceType.GROUP, name, { 'share.assignment.interval.ms': 0 });
  const partitions = Array.from({ length: partitionCount }, (_, partitionIndex) => ({
    partitionIndex,
    startOffset: 0,
  }));
  const request = { groupId: name, topics: [{ topicName: name, partitions }] };
  const coordinator = new Coordinator(stage.client, 'Group', name);
  await stage.until(`the share group ${name}`, async () => {
    const reply = await coordinator.ask(AlterShareGroupOffsetsApi, request, (whole) => whole);
    throwIfError(reply, name);
    return reply.responses[0]?.partitions.every(({ errorCode }) => errorCode === 0);
  });
}

function drain(members: number, partitions: number): Measure {
  return (stage, count) =>
    onNewTopic(stage, { count, partitions }, async (load) => {
      await prepareGroup(stage, load.topic, partitions);
      await javaProducer(stage, load);
      return costOf(stage, count, async () => {
        const output = await stage.rig.tools.run('ShareProbe', [
          stage.bootstrapServers,
          load.topic,
          count,
          members,
        ]);
        const [received, seconds = NaN] = output.split(' ').map(Number);
        assert.equal(received, count);
        return seconds;
      });
    });
}

export const shareConsumers = [
  {
    name: 'share-consume-alone',
    title: 'Consume as a share group: 1 member, 3 partitions',
    measure: drain(1, 3),
  },
  {
    name: 'share-consume-together',
    title: 'Consume as a share group: 4 members, 1 partition',
    measure: drain(4, 1),
  },
].map((workload) => warm({ ...workload, atLeast: 1 }));
