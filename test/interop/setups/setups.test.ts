import { describe, test, vi } from 'vitest';
import { eventually } from '../../support/eventually.ts';
import { lacks } from '../../support/requirements.ts';
import { type Setup, SETUPS } from '../../support/setups.ts';
import { ODRADEK, startSetup } from './network.ts';

const isBroker = ({ image, environment }: Setup['services'][string]) =>
  !image.startsWith('zookeeper') && environment?.KAFKA_PROCESS_ROLES !== 'controller';

/** More at once would starve the suites that run beside this one. */
vi.setConfig({ maxConcurrency: 3 });

describe.skipIf(lacks('kcat', 'namespaces'))('with only the image changed', () => {
  test.concurrent.for(SETUPS)('$name carries a record through a group', async (setup, context) => {
    const { expect } = context;
    const { containers, run, stop } = await startSetup(setup);
    context.onTestFinished(stop);
    context.onTestFailed(() => {
      for (const { name, output } of containers) console.log(`${name}:\n${output().slice(-3000)}`);
    });
    await Promise.all(containers.map(({ waitForOutput }) => waitForOutput(/\] (Kafka Server )?started/)));

    const settings = Object.entries(setup['x-client']).flatMap(([key, value]) => ['-X', `${key}=${value}`]);
    const kcat = async (args: string[], input?: string) =>
      (await run(['kcat', ...settings, ...args], input)).stdout;
    const declared = setup['x-topics'] ?? {};
    await eventually(async () => {
      const { brokers, topics } = JSON.parse(await kcat(['-L', '-J']));
      expect(brokers).toHaveLength(Object.values(setup.services).filter(isBroker).length);
      expect(Object.fromEntries(topics.map((it) => [it.topic, it.partitions.length]))).toEqual(declared);
    });
    // Logs that miss their volume would be lost with the container.
    for (const { logsOnVolumes } of containers) expect(logsOnVolumes()).not.toContain(false);

    const [topic = 'orders'] = Object.keys(declared);
    const createsTopics = Object.values(setup.services).every(
      ({ environment }) => environment?.KAFKA_AUTO_CREATE_TOPICS_ENABLE !== 'false',
    );
    if (!createsTopics && !(topic in declared)) {
      const servers = ['--bootstrap-server', setup['x-client']['bootstrap.servers']];
      await run([...ODRADEK, 'topics', ...servers, '--create', '--topic', topic]);
    }
    await kcat(['-P', '-t', topic, '-X', 'acks=all'], 'hello\n');
    const fromStart = ['-X', 'auto.offset.reset=earliest', '-X', 'fetch.wait.max.ms=10'];
    expect(await kcat([...fromStart, '-c', '1', '-q', '-G', 'readers', topic])).toBe('hello\n');
  });
});
