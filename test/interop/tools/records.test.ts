import { describe, expect, it, onTestFinished } from 'vitest';
import { eventually } from '../../support/eventually.ts';
import { connectClient } from '../../support/groups.ts';
import { runJavaProgram, runKafkaTool } from '../../support/java.ts';
import { kcatReadAll } from '../../support/kcat.ts';
import { segmentFiles } from '../../support/replica-logs.ts';
import { lacks } from '../../support/requirements.ts';
import { startThread, wordCountTopology } from '../../support/streams.ts';
import { numbers, useCluster } from './harness.ts';

const asLines = (values: unknown[]) => `${values.join('\n')}\n`;

describe.skipIf(lacks('java', 'kcat'))("Kafka's tools for records and groups", () => {
  const { cluster, tool, jsonFile, produce } = useCluster({
    topics: ['trimmed', 'dumped', 'consumed', 'modern', 'tally', 'browsed'].map((name) => ({
      name,
      partitions: 1,
      replicationFactor: 3,
    })),
  });
  const dump = async (flags: string[], files: string[]) =>
    runKafkaTool('dump-log', [...flags, '--files', files.join()]);
  const offsetsSegments = () =>
    numbers(50).flatMap((partition) => segmentFiles(cluster().broker(1), '__consumer_offsets', partition));

  it('kafka-delete-records moves the start of a log, as kafka-get-offsets shows', async () => {
    await produce('trimmed', numbers(100));
    const file = jsonFile({ version: 1, partitions: [{ topic: 'trimmed', partition: 0, offset: 60 }] });
    expect(await tool('delete-records', '--offset-json-file', file)).toContain(
      'partition: trimmed-0 low_watermark: 60',
    );
    expect(await tool('get-offsets', '--topic trimmed --time earliest')).toBe('trimmed:0:60\n');
    expect(await kcatReadAll(cluster().bootstrapServers, 'trimmed')).toBe(asLines(numbers(40, 60)));
  });

  it("kafka-dump-log reads a follower's segment and indexes, written through kafka-console-producer", async () => {
    const values = numbers(500).map((number) => String(number).padEnd(100, '.'));
    const flags = ['--bootstrap-server', cluster().bootstrapServers.join(), '--topic', 'dumped'];
    await runKafkaTool('console-producer', flags, { input: asLines(values) });
    const leader = await cluster().leader('dumped', 0);
    const follower = cluster().brokers.find(({ id }) => id !== leader.id);
    await follower.stop();

    const segments = segmentFiles(follower, 'dumped', 0);
    const { stdout } = await dump(['--print-data-log'], segments);
    expect([...stdout.matchAll(/payload: (\S+)/g)].map(([, value]) => value)).toEqual(values);
    expect(new Set(stdout.match(/isvalid: \w+/g))).toEqual(new Set(['isvalid: true']));

    const indexes = await dump(
      [],
      ['.index', '.timeindex'].map((suffix) => segments[0].replace(/\.log$/, suffix)),
    );
    expect(indexes.stdout).toMatch(/offset: [1-9]\d* position: [1-9]/);
    expect(indexes.stdout).toMatch(/timestamp: [1-9]\d* offset: \d/);
    expect(indexes.stderr).not.toMatch(/mismatch|out of order|not found/i);
    await follower.start();
    await cluster().waitUntilHealthy();
  });

  it('kafka-console-consumer resumes in a group that kafka-consumer-groups shows, rewinds and deletes', async () => {
    await produce('consumed', numbers(100));
    const consume = (count: number) =>
      tool('console-consumer', `--topic consumed --group readers --from-beginning --max-messages ${count}`);
    const groups = (flags: string) => tool('consumer-groups', flags);
    expect(await consume(30)).toBe(asLines(numbers(30)));
    expect(await consume(10)).toBe(asLines(numbers(10, 30)));

    expect(await groups('--list --state')).toContain('readers Empty');
    expect(await groups('--describe --group readers')).toContain('readers consumed 0 40 100 60');
    await groups('--reset-offsets --group readers --topic consumed --to-offset 95 --execute');
    expect(await consume(5)).toBe(asLines(numbers(5, 95)));

    const { stdout } = await dump(['--offsets-decoder'], offsetsSegments());
    expect(stdout).toMatch(/"group":"readers","topic":"consumed","partition":0.*"offset":95/);
    expect(stdout).toMatch(/"protocolType":"consumer","generation":1,"protocol":"range"/);

    expect(await groups('--delete-offsets --group readers --topic consumed')).toMatch(
      /consumed 0 Successful/,
    );
    expect(await groups('--delete --group readers')).toContain(
      "Deletion of requested consumer groups ('readers') was successful",
    );
    expect(await groups('--list')).not.toContain('readers');
  });

  it('a group of the consumer protocol is configured, shown and decoded by the same tools', async () => {
    await produce('modern', numbers(10));
    const configs = (flags: string) => tool('configs', `--entity-type groups ${flags}`);
    await configs('--entity-name movers --alter --add-config consumer.session.timeout.ms=50000');
    const flags = '--topic modern --group movers --from-beginning --command-property group.protocol=consumer';
    // The two share the one partition, so one of them gets nothing until the other has left.
    const consume = () => tool('console-consumer', `${flags} --max-messages 4`);
    expect((await Promise.all([consume(), consume()])).sort()).toEqual([
      asLines(numbers(4)),
      asLines(numbers(4, 4)),
    ]);

    expect(await configs('--describe')).toMatch(/group movers are:\s+consumer.session.timeout.ms=50000/);
    expect(await tool('consumer-groups', '--list --type consumer --state')).toContain(
      'movers Consumer Empty',
    );
    expect(await tool('consumer-groups', '--describe --group movers --state --verbose')).toMatch(
      /movers .* uniform Empty (\d+) \1 0/,
    );
    expect(await tool('consumer-groups', '--describe --group movers')).toContain('movers modern 0 8 10 2');

    const { stdout } = await dump(['--offsets-decoder'], offsetsSegments());
    const decoded = (type: number, value: string) =>
      new RegExp(`"type":"${type}","data":{"groupId":"movers".*${value}`);
    expect(stdout).toMatch(decoded(3, '"epoch":2,"metadataHash":\\d+'));
    expect(stdout).toMatch(decoded(5, '"subscribedTopicNames":\\["modern"]'));
    expect(stdout).toMatch(decoded(6, '"assignmentEpoch":2,"assignmentTimestamp":\\d+'));
    expect(stdout).toMatch(decoded(7, '"partitions":\\[0]'));
    expect(stdout).toMatch(decoded(8, '"partitions":\\[0],"assignmentEpochs":\\[\\d+]'));

    expect(await tool('consumer-groups', '--delete --group movers')).toContain('successful');
  });

  it('kafka-streams-groups shows, rewinds and deletes a streams group, whose records Kafka can decode', async () => {
    const client = connectClient(cluster());
    onTestFinished(() => client.close());
    const groups = (flags: string) => tool('streams-groups', flags);
    await produce('tally', numbers(10));
    const thread = await startThread(client, 'tally', 'a', wordCountTopology('tally'));
    await eventually(async () => expect((await thread.beat()).activeTasks).toHaveLength(2));
    await thread.commit('tally', 8);

    expect(await groups('--list --state')).toContain('tally Stable');
    expect(await groups('--describe --group tally --members --verbose')).toMatch(
      / a .*process-a.* ACTIVE: 0:\[0]; 1:\[0]/,
    );
    expect(await groups('--describe --group tally --offsets')).toContain('tally tally 0 2');
    await thread.leave();
    expect(
      await groups('--reset-offsets --group tally --all-input-topics --to-offset 3 --execute'),
    ).toContain('tally tally 0 3');

    const { stdout } = await dump(['--offsets-decoder'], offsetsSegments());
    const values = {
      17: '"validatedTopologyEpoch":0,"lastAssignmentConfigs":[{"key":"num.standby.replicas","value":"0"}]',
      19: '"processId":"process-a"',
      20: '"assignmentTimestamp":',
      21: '"activeTasks":[{"subtopologyId":"0","partitions":[0]}',
      22: '"activeTasks":[{"subtopologyId":"0","partitions":[0],"assignmentEpochs":[',
      23: '"repartitionSinkTopics":["tally-repartition"]',
    };
    for (const [type, value] of Object.entries(values))
      expect(
        stdout
          .split('\n')
          .filter((line) => line.includes(`"type":"${type}"`))
          .join(),
      ).toContain(value);

    expect(await groups('--delete --group tally --delete-all-internal-topics')).toContain('successful');
    expect(await tool('topics', '--list')).not.toContain('tally-');
  });

  it('the calls that web UIs make through the AdminClient all answer', async () => {
    await produce('browsed', numbers(7));
    const program = new URL('BrowseCluster.java', import.meta.url);
    const { stdout } = await runJavaProgram(program, [cluster().bootstrapServers.join(), 'browsed']);
    expect(JSON.parse(stdout)).toEqual({
      clusterId: expect.stringMatching(/^[\w-]{22}$/),
      nodes: [1, 2, 3],
      controller: (await cluster().controller()).id,
      mayAlterCluster: true,
      features: expect.arrayContaining(['group.version', 'transaction.version']),
      logDirectories: cluster().brokers.flatMap((broker) => broker.logDirectories),
      replicasOnDisk: 3,
      brokerIdConfig: '2',
      topics: expect.arrayContaining(['browsed', '__consumer_offsets']),
      topicNameById: 'browsed',
      inSyncReplicas: 3,
      cleanupPolicy: 'delete',
      offsets: [0, 7],
      groups: ['browser'],
      groupState: 'Stable',
      assignment: ['browsed-0'],
      committed: 7,
      reassignments: 0,
      acls: 'SecurityDisabledException',
    });
  });
});
