import { describe, expect, it } from 'vitest';
import { eventually } from '../../support/eventually.ts';
import { runKafkaTool } from '../../support/java.ts';
import { lacks } from '../../support/requirements.ts';
import { useCluster } from './harness.ts';

describe.skipIf(lacks('java', 'kcat'))("Kafka's tools for topics and configs", () => {
  const { cluster, tool, refusal, partitions, produce } = useCluster({
    topics: [{ name: 'tuned', partitions: 1 }],
    overrides: { 'max.request.partition.size.limit': 2 },
  });

  it('kafka-topics creates, describes, grows, lists and deletes a topic', async () => {
    await tool(
      'topics',
      '--create --topic orders --partitions 2 --replication-factor 3 --config retention.ms=60000',
    );
    const described = await tool('topics', '--describe --topic orders');
    expect(described).toMatch(
      /Topic: orders TopicId: \S{22} PartitionCount: 2 ReplicationFactor: 3 Configs: .*retention.ms=60000/,
    );
    expect(described).toMatch(/Partition: 1 Leader: \d Replicas: \d,\d,\d Isr: \d,\d,\d/);

    await tool('topics', '--alter --topic orders --partitions 5');
    await eventually(async () => expect(await partitions('orders')).toHaveLength(5));
    const pages = await tool('topics', '--describe --topic orders');
    expect(pages.match(/(?<=Partition: )\d/g)).toEqual(['0', '1', '2', '3', '4']);
    expect(await tool('topics', '--list')).toBe('orders\ntuned\n');

    await tool('topics', '--delete --topic orders');
    await eventually(async () => expect(await partitions('orders')).toBeUndefined());
  });

  it('kafka-topics explains a refusal', async () => {
    expect(await refusal('topics', '--create --topic tuned')).toContain('TopicExistsException');
    expect(await refusal('topics', '--create --topic wide --replication-factor 4')).toContain(
      'InvalidReplicationFactorException',
    );
  });

  it('kafka-configs sets a topic config that takes effect, and removes it', async () => {
    const large = ['x'.repeat(2000)];
    await tool(
      'configs',
      '--alter --topic tuned --add-config max.message.bytes=1000,cleanup.policy=[compact,delete]',
    );
    await eventually(() =>
      expect(produce('tuned', large, '-k', 'key')).rejects.toThrow('Message size too large'),
    );
    const described = await tool('configs', '--describe --topic tuned');
    expect(described).toContain(
      'max.message.bytes=1000 sensitive=false synonyms={DYNAMIC_TOPIC_CONFIG:max.message.bytes=1000',
    );
    expect(described).toContain('cleanup.policy=compact,delete');

    await tool('configs', '--alter --topic tuned --delete-config max.message.bytes');
    await eventually(() => produce('tuned', large, '-k', 'key'));
  });

  it('kafka-configs sets configs of one broker and of all', async () => {
    await tool('configs', '--alter --broker 2 --add-config num.replica.fetchers=2');
    await tool('configs', '--alter --broker-defaults --add-config log.retention.ms=7200000');
    await eventually(async () => {
      const described = await tool('configs', '--describe --broker 2 --all');
      expect(described).toContain('synonyms={DYNAMIC_BROKER_CONFIG:num.replica.fetchers=2');
      expect(described).toContain('synonyms={DYNAMIC_DEFAULT_BROKER_CONFIG:log.retention.ms=7200000');
    });
  });

  it('kafka-configs explains a refusal', async () => {
    expect(await refusal('configs', '--alter --topic tuned --add-config retention.ms=soon')).toContain(
      'retention.ms',
    );
    expect(await refusal('configs', '--alter --broker 2 --add-config broker.rack=elsewhere')).toContain(
      'broker.rack',
    );
  });

  it('kafka-broker-api-versions lists the APIs', async () => {
    expect(await tool('broker-api-versions')).toMatch(/Produce\(0\): 0 to \d+ \[usable: \d+\]/);
  });

  it('kafka-features lists the features, and explains why one cannot change', async () => {
    const feature = 'eligible.leader.replicas.version';
    expect(await tool('features', 'describe')).toContain(
      `Feature: ${feature} SupportedMinVersion: 1 SupportedMaxVersion: 1 FinalizedVersionLevel: 1`,
    );
    expect(await tool('features', `upgrade --feature ${feature}=1`)).toContain('was upgraded to 1');
    expect(await refusal('features', `disable --feature ${feature}`)).toContain('cannot change it to 0');
  });

  it('kafka-topics and kafka-cluster show a stopped broker as an eligible leader, and as fenced', async () => {
    await tool('topics', '--create --topic thin --replica-assignment 1:3 --config min.insync.replicas=2');
    await cluster().broker(3).stop();
    await eventually(async () =>
      expect(await tool('topics', '--describe --topic thin')).toContain('Isr: 1 Elr: 3'),
    );
    const servers = ['--bootstrap-server', cluster().broker(1).address];
    await eventually(async () => {
      const { stdout } = await runKafkaTool('cluster', [
        'list-endpoints',
        ...servers,
        '--include-fenced-brokers',
      ]);
      expect(stdout.match(/\w*fenced/g).sort()).toEqual(['fenced', 'unfenced', 'unfenced']);
    });
  });
});
