import assert from 'node:assert/strict';
import { Coordinator, throwIfError } from '@odradek/client';
import { AlterShareGroupOffsetsApi, ConfigResourceType, IncrementalAlterConfigsApi } from '@odradek/protocol';
import { kafkaTools } from '../clients/kafka-tools.ts';
import { defineScenario, type Figure } from '../scenario.ts';
import type { Stage } from '../stage.ts';
import { AT_DEFAULTS } from '../systems.ts';
import { type Cost, costOf, onNewTopic, warmUp } from '../traffic.ts';

const RECORDS = 300_000;
const RECORD_BYTES = 1000;
const CASES = [
  { label: '1 member, 3 partitions', members: 1, partitions: 3 },
  { label: '4 members, 1 partition', members: 4, partitions: 1 },
];

const warmStages = new WeakSet<Stage>();

/** Its members are then assigned by their first heartbeats, so that no interval of either system is measured. */
async function prepareGroup(stage: Stage, name: string, partitionCount: number): Promise<void> {
  const configs = [{ name: 'share.assignment.interval.ms', value: '0' }];
  const resources = [{ resourceType: ConfigResourceType.GROUP, resourceName: name, configs }];
  throwIfError((await stage.admin(IncrementalAlterConfigsApi, { resources })).responses[0], name);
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

function drain(stage: Stage, { members, partitions }: (typeof CASES)[number]): Promise<Cost> {
  const shape = { records: stage.scaled(RECORDS), recordBytes: RECORD_BYTES };
  return onNewTopic(stage, partitions, shape, async (load) => {
    await prepareGroup(stage, load.topic, partitions);
    await kafkaTools.produce(stage, load);
    return costOf(stage, load, async () => {
      const args = [stage.bootstrapServers, load.topic, load.records, members];
      const [count, seconds = NaN] = (await stage.rig.tools.run('ShareProbe', args)).split(' ').map(Number);
      assert.equal(count, load.records);
      return seconds;
    });
  });
}

export const shareConsume = defineScenario<string>({
  name: 'share-consume',
  phase: 'steady',
  systems: AT_DEFAULTS,
  figures: Object.fromEntries(
    CASES.map(({ label }): [string, Figure] => [
      label,
      { title: `Consume as a share group: ${label}`, unit: 'MB/s', ratio: { atLeast: 1 } },
    ]),
  ),
  async run(stage, report) {
    await warmUp(stage);
    if (!warmStages.has(stage)) for (const each of CASES) await drain(stage, each);
    warmStages.add(stage);
    for (const each of CASES) report(each.label, (await drain(stage, each)).megabytesPerSecond);
  },
});
