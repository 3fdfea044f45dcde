import { librdkafkaProducer } from '../clients/librdkafka.ts';
import { defineScenario } from '../scenario.ts';
import type { Stage } from '../stage.ts';
import { elapsedMs } from '../statistics.ts';
import { AT_DEFAULTS, OLDER_KAFKA } from '../systems.ts';
import { dropOldLog } from './old-log.ts';

const TOPIC = 'restart';
const PARTITIONS = 6;
const RECORDS = 2_000_000;
const FRESH_RECORDS = 200_000;

/** The first round fills the topic. Each later one adds a little, so that there are always fresh writes to recover. */
async function fill(stage: Stage): Promise<void> {
  if (!(await stage.topicNames()).includes(TOPIC))
    await stage.createTopic(TOPIC, stage.spreadReplicas(PARTITIONS));
  const load = { topic: TOPIC, count: stage.scaled(FRESH_RECORDS), recordBytes: 1000 };
  do await librdkafkaProducer(stage, load);
  while ((await stage.countRecords(TOPIC, PARTITIONS)) < stage.scaled(RECORDS));
}

export const restart = defineScenario({
  name: 'restart',
  phase: 'restarts',
  systems: AT_DEFAULTS,
  optionalSystems: OLDER_KAFKA,
  figures: {
    restart: {
      title: 'Restart after kill -9 with 2 GB, until back in the ISR',
      unit: 'ms',
      ratio: { atMost: 0.5 },
    },
  },
  async run(stage, report) {
    await dropOldLog(stage);
    await fill(stage);
    const victim = await stage.plainBroker();
    await victim.kill();
    // The time counts from when the others have noticed, so that it holds no session timeout.
    await stage.untilPartitions(
      [TOPIC],
      'a shrunken ISR',
      ({ isrNodes }) => !isrNodes.includes(victim.id),
      50,
    );
    const ms = await elapsedMs(async () => {
      await victim.start();
      await stage.untilPartitions([TOPIC], 'a full ISR', ({ isrNodes }) => isrNodes.includes(victim.id));
    });
    report('restart', ms);
  },
});
