import type { Browser, Page } from 'playwright-core';
import { afterAll, beforeAll, describe, expect, it, onTestFinished } from 'vitest';
import { Group, GroupMember, KafkaClient, ShareGroup, TransactionalProducer } from '@odradek/client';
import type { Cluster } from '@odradek/cluster';
import { ConsumerGroupHeartbeatApi, DeleteTopicsApi, ShareGroupHeartbeatApi } from '@odradek/protocol';
import { button, figure, launchChromium, serve, type Served } from '../../scripts/screenshots/stage.ts';
import { withZooKeeper } from '../integration/controller/support.ts';
import { startTestCluster } from '../support/cluster.ts';
import { eventually } from '../support/eventually.ts';
import { connectClient, groupOn } from '../support/groups.ts';
import { lacks } from '../support/requirements.ts';
import { startThread, wordCountTopology } from '../support/streams.ts';
import { expectText, openDashboard, openTab } from './support.ts';

let browser: Browser;
let cluster: Cluster;
let dashboard: Served;
let client: KafkaClient;

const open = (state: Record<string, string>) =>
  openDashboard(browser, `${dashboard.url}/?${new URLSearchParams(state)}`);
const openRecords = (topic: string) => open({ tab: 'Records', 'records.topic': topic });
const panel = (page: Page) => page.getByRole('tabpanel');
const rows = (page: Page, table: string) =>
  panel(page).getByRole('table', { name: table }).locator('tbody tr');
const box = (page: Page, name: string) => panel(page).getByLabel(name, { exact: true });
const numbered = (count: number) => Array.from({ length: count }, (_, index) => index);

function int32(value: number): Buffer {
  const bytes = Buffer.alloc(4);
  bytes.writeInt32BE(value);
  return bytes;
}

/** Nothing may need scrolling sideways, nor be squeezed into a column of a few letters. */
async function expectToFitNarrow(page: Page) {
  await page.setViewportSize({ width: 380, height: 800 });
  const misfits = await panel(page).evaluate((root) =>
    [root, ...root.querySelectorAll('.scroller, td, th')]
      .filter((it) => it.scrollWidth > it.clientWidth + 1 || (it.clientWidth < 100 && it.clientHeight > 80))
      .map((it) => it.textContent),
  );
  expect(misfits).toEqual([]);
}

// The tests share one cluster, and the last of them break it.
describe.skipIf(lacks('chromium', 'signals'))('the tabs of a standalone dashboard', () => {
  beforeAll(async () => {
    // With one replica, a coordinator that is gone has no successor.
    const overrides = {
      'offsets.topic.replication.factor': 1,
      'offsets.topic.num.partitions': 6,
      'transaction.state.log.replication.factor': 1,
      'transaction.state.log.min.isr': 1,
      'transaction.state.log.num.partitions': 6,
      'share.coordinator.state.topic.num.partitions': 1,
      'log.cleaner.backoff.ms': 100,
    };
    [browser, cluster] = await Promise.all([launchChromium(), startTestCluster({ overrides })]);
    client = connectClient(cluster);
    dashboard = await serve('dashboard', '--zookeeper', cluster.zookeeper.connectString, '--port', '0');
  });
  afterAll(async () => {
    client?.close();
    await Promise.all([browser?.close(), dashboard?.stop()]);
  });

  it('say that there is nothing where there is nothing', async () => {
    const page = await open({});
    for (const [tab, none] of [
      ['Partitions', 'There are no topics yet.'],
      ['Fetchers', 'Offsets and fetchers of 3 of 3 brokers. Read'],
      ['Groups', 'There are no groups.'],
      ['Transactions', 'No transaction is open.'],
      ['Records', 'There are no topics yet.'],
    ]) {
      await openTab(page, tab);
      await expectText(panel(page), none);
    }
  });

  it('keep their topic when another is created or it is deleted, and their state over a reload', async () => {
    await cluster.createTopic({ name: 'middle' });
    const page = await open({ tab: 'Records' });
    const chosen = box(page, 'Topic').locator('option:checked');
    await expectText(panel(page), 'There are no records here.');
    await cluster.createTopic({ name: 'ahead', partitions: 3 });
    await box(page, 'Topic').locator('option', { hasText: 'ahead' }).waitFor({ state: 'attached' });
    expect(await chosen.innerText()).toBe('middle');

    await box(page, 'Search').fill('a&b=?');
    await openTab(page, 'Groups');
    await page.waitForURL(/tab=Groups/);
    await page.reload();
    await box(page, 'Find a group').waitFor();
    await openTab(page, 'Records');
    expect(await box(page, 'Search').inputValue()).toBe('a&b=?');

    await client.sendToAny(DeleteTopicsApi, { topicNames: ['middle'], timeoutMs: 30_000 }, 5);
    await expectText(chosen, 'middle (does not exist)');
    await expectText(panel(page), 'There is no such topic.');

    // An error is not held still.
    await box(page, 'Hold still').check();
    await cluster.createTopic({ name: 'middle' });
    await expectText(panel(page), 'No record matches.');
  });

  it('show the newest record of 30 partitions, find an old one, and go to an offset or a time', async () => {
    await cluster.createTopic({ name: 'wide', partitions: 30 });
    const startMs = Date.now() - (Date.now() % 60_000) - 3_600_000;
    await cluster.produce(
      'wide',
      numbered(29 * 60).map((index) => ({
        partition: index % 29,
        value: `Record ${index}.`,
        timestamp: startMs + index * 1000,
      })),
    );
    await cluster.produce('wide', [{ partition: 29, value: 'the newest' }]);
    const page = await openRecords('wide');
    const values = rows(page, 'Records').locator('code');
    await expectText(values, /^the newest\nRecord 1739.\nRecord 1738.\n[^]*\nRecord 1691.$/);
    await expectText(panel(page), 'The newest 50 records in 30 partitions.');

    await box(page, 'Search').fill('record 31.');
    await expectText(values, /^Record 31.$/);
    await box(page, 'Search').fill('');

    await box(page, 'Position').selectOption('time');
    const localMs = startMs + 600_000 - new Date(startMs + 600_000).getTimezoneOffset() * 60_000;
    const localTime = new Date(localMs).toISOString().slice(0, 16);
    await box(page, 'Time').fill(localTime);
    await expectText(values, /^Record 600.\n[^]*\nRecord 649.$/);
    await expectText(rows(page, 'Records').first(), `${localTime.replace('T', ' ')}:00.000`);

    await box(page, 'Position').selectOption('offset');
    await box(page, 'Offset').fill('2');
    await expectText(panel(page), 'choose a partition too');
    await box(page, 'Partition').fill('1');
    await expectText(values, /^Record 59.\n/);
    await button(page, 'Read on from offset 52').click();
    await expectText(
      panel(page),
      '8 records from that offset on in partition 1, whose offsets run from 0 to 59.',
    );
    await expectToFitNarrow(page);
  });

  it('answer a bad request in words, and stay connected', async () => {
    const page = await openRecords('ahead');
    await expectText(panel(page), 'There are no records here.');
    let reconnections = 0;
    page.on('websocket', () => reconnections++);
    for (const [text, answer] of [
      ['0.5', 'A partition is a whole number'],
      ['99999999999', 'the topic has partitions 0–2'],
      ['-1', 'A partition is a whole number'],
      [' 2 ', 'There are no records here.'],
    ]) {
      await box(page, 'Partition').fill(text);
      await expectText(panel(page), answer);
    }
    await box(page, 'Search').fill('x'.repeat(300_000));
    await expectText(panel(page), 'too long');
    await box(page, 'Search').fill('x');
    await expectText(panel(page), 'No record matches.');
    expect(reconnections).toBe(0);
  });

  it('start no search while the one before is unanswered', async () => {
    const page = await openRecords('wide');
    const searches: string[] = [];
    let release: (() => void) | undefined;
    await page.routeWebSocket(/live/, (socket) => {
      const server = socket.connectToServer();
      socket.onMessage((message) => {
        const { search } = JSON.parse(String(message));
        if (search) searches.push(search);
        if (search === 'n') release = () => server.send(message);
        else server.send(message);
      });
    });
    await page.reload();
    await box(page, 'Search').fill('n');
    await expect.poll(() => searches).toEqual(['n']);
    for (const text of ['ne', 'new', 'newest']) {
      await box(page, 'Search').fill(text);
      await page.waitForURL(new RegExp(`search=${text}$`));
    }
    release!();
    await expectText(rows(page, 'Records').locator('code'), /^the newest$/);
    expect([...new Set(searches)]).toEqual(['n', 'newest']);
  });

  it('show every record that compaction has left', async () => {
    const configs = { 'cleanup.policy': 'compact', 'segment.ms': 1, 'min.cleanable.dirty.ratio': 0 };
    await cluster.createTopic({ name: 'compacted', replicationFactor: 1, configs });
    await cluster.produce(
      'compacted',
      numbered(6).map((index) => ({ key: `cold ${index}`, value: 'v' })),
    );
    await cluster.produce(
      'compacted',
      numbered(500).map(() => ({ key: 'hot', value: 'v' })),
    );
    await eventually(async () => {
      await cluster.produce('compacted', [{ key: 'hot', value: 'v' }]);
      expect((await cluster.records('compacted')).length).toBeLessThan(40);
    });
    await expectText(rows(await openRecords('compacted'), 'Records'), /hot[^]*(cold \d[^]*){6}/);
  });

  it('tell committed, aborted and open records apart', async () => {
    await cluster.createTopic({ name: 'ledger' });
    const target = { topic: 'ledger', partition: 0 };
    async function write(id: string, outcome?: 'commit' | 'abort') {
      const producer = await TransactionalProducer.start(client, id, 600_000);
      await producer.addPartitions([target]);
      await producer.send(target, [{ value: Buffer.from(id) }]);
      if (outcome) await producer.end(outcome);
    }
    await write('first', 'abort');
    await write('lingering');
    await write('third', 'abort');
    await write('fourth', 'commit');
    await cluster.produce('ledger', ['plain']);
    const page = await openRecords('ledger');
    const expected = [
      /\d\s+null\s+plain/,
      /Committed\s+null\s+fourth/,
      /Aborted\s+null\s+third/,
      /Open\s+null\s+lingering/,
      /Aborted\s+null\s+first/,
    ];
    for (const [index, pattern] of expected.entries())
      await expectText(rows(page, 'Records').nth(index), pattern);
    await openTab(page, 'Transactions');
    await expectText(rows(page, 'Open transactions'), /^lingering\s+Ongoing/);
    await expectToFitNarrow(page);
  });

  it('tell the outcome of a transaction that is megabytes long', async () => {
    await cluster.createTopic({ name: 'bulk', replicationFactor: 1 });
    const target = { topic: 'bulk', partition: 0 };
    const producer = await TransactionalProducer.start(client, 'bulk', 600_000);
    await producer.addPartitions([target]);
    for (let count = 0; count < 6; count++)
      await producer.send(target, [{ value: Buffer.alloc(900_000, 'x') }]);
    const oldest = rows(await openRecords('bulk'), 'Records').last();
    await expectText(oldest, 'Not yet stable');
    await producer.end('abort');
    await expectText(oldest, /Aborted[^]*of 900,000 bytes/);
  });

  it('show bytes as bytes, headers, where a value is cut, and all of it on demand', async () => {
    await cluster.createTopic({ name: 'bytes' });
    const long = `${'€'.repeat(1000)} the end`;
    await cluster.produce('bytes', [
      { key: int32(42), value: int32(200), headers: { trace: 'abc' } },
      { key: '', value: int32(201) },
      { key: 'long', value: long },
    ]);
    const page = await openRecords('bytes');
    const records = rows(page, 'Records');
    await expectText(
      records.nth(2),
      /00 00 00 2a \(hex, the integer 42\)\s+00 00 00 c8 \(hex, the integer 200\)\s+trace: abc/,
    );
    await expectText(records.nth(1), /empty\s+00 00 00 c9/);
    await expectText(records.nth(0), /\s€{85} \(cut: the first 255 of 3,008 bytes\)/);
    await button(page, 'Show offset 2 of partition 0').click();
    await expectText(figure(page, 'Value'), `${long} (3,008 bytes)`);
    await box(page, 'As bytes').check();
    await expectText(figure(page, 'Key'), /000000 +6c 6f 6e 67 +long/);
    await expectToFitNarrow(page);
    await box(page, 'Search').fill('42');
    await expectText(panel(page), '1 matching record in');
  });

  it('go to a znode by its path, and mark where it is cut', async () => {
    await withZooKeeper(cluster, (zookeeper) => zookeeper.create('/long', `${'€'.repeat(10_000)} the end`));
    const page = await open({ tab: 'ZooKeeper' });
    await box(page, 'Path').fill('/long/');
    await expectText(panel(page), /\s€{682} \(cut: the first 2,046 of 30,008 bytes\)/);
    await button(page, 'Show all of /long').click();
    await expectText(panel(page), '€ the end (30,008 bytes)');
    await expectToFitNarrow(page);
    await box(page, 'Path').fill('/odradek/secret');
    await expectText(panel(page), /withheld/i);
    await box(page, 'Path').fill('/missing');
    await expectText(panel(page), 'There is no such znode.');
    await box(page, 'Path').fill('/a//b');
    await expectText(panel(page), 'is not a znode path');
  });

  it('show a classic group’s members, what each holds, and whom a rebalance awaits', async () => {
    const [slow, eager] = ['slow', 'eager'].map(
      (clientId) =>
        new GroupMember(new KafkaClient(client.platform, { ...client.options, clientId }), 'classic'),
    );
    await slow.join(['ahead']);
    // It stays alive without rejoining, which keeps the rebalance waiting.
    const beating = setInterval(() => void slow.heartbeat().catch(() => undefined), 1000);
    onTestFinished(async () => {
      clearInterval(beating);
      await Promise.all([slow.close(), eager.close()]);
    });
    const page = await open({ tab: 'Groups' });
    await button(page, 'classic').click();
    const members = rows(page, 'Members');
    await expectText(members, /^slow-.*ahead 0–2$/s);

    const joining = eager.join(['ahead']);
    await expectText(figure(page, 'State'), /PreparingRebalance[^]*Awaits 1 member/);
    await expectText(
      members.filter({ hasText: 'Awaited' }).getByRole('rowheader'),
      /^slow-\S+\s+\S\s*Awaited$/,
    );
    await Promise.all([joining, slow.join(['ahead'])]);
    await expectText(members, /^eager-.*ahead 0–1\nslow-.*ahead 2$/s);
    await expectText(rows(page, 'Offsets').filter({ hasText: 'ahead-2' }), 'slow-');
    await expectToFitNarrow(page);
  });

  it('show the same of a group of the consumer protocol', async () => {
    const join = (memberId: string) => {
      const request = {
        groupId: 'modern',
        memberId,
        memberEpoch: 0,
        rebalanceTimeoutMs: 60_000,
        subscribedTopicNames: ['ahead'],
        topicPartitions: [],
      };
      return new Group(client, 'modern').ask(ConsumerGroupHeartbeatApi, request, (it) => it);
    };
    await join('one');
    const page = await open({ tab: 'Groups', 'group.id': 'modern' });
    await expectText(rows(page, 'Members'), /^one.*ahead 0–2$/s);
    await expectText(figure(page, 'Type'), 'consumer');
    await eventually(async () => {
      await join('two');
      expect(await rows(page, 'Members').first().innerText()).toMatch(/^one\s+\S\s*Awaited/);
    });
  });

  it('show the tasks of a streams group’s members', async () => {
    await cluster.createTopic({ name: 'words', partitions: 2, replicationFactor: 1 });
    const thread = await startThread(client, 'counter', 'thread', wordCountTopology('words'));
    const page = await open({ tab: 'Groups', 'group.id': 'counter' });
    await eventually(async () => expect((await thread.beat()).activeTasks).toHaveLength(2));
    await expectText(
      rows(page, 'Members'),
      'active tasks 0_0, 0_1, 1_0, 1_1; words 0–1; words-repartition 0–1',
    );
    await expectText(figure(page, 'Type'), 'streams');
    await expectText(rows(page, 'Offsets').filter({ hasText: 'words-1' }), 'thread');
  });

  it('show a share group’s start offsets, and all who share a partition', async () => {
    await cluster.createTopic({ name: 'jobs' });
    await cluster.produce('jobs', ['a', 'b', 'c', 'd', 'e']);
    const group = new ShareGroup(client, 'workers');
    await eventually(() => group.commit([{ topic: 'jobs', partition: 0, offset: 2 }]));
    const page = await open({ tab: 'Groups', 'group.id': group.id });
    await eventually(async () => {
      for (const memberId of ['ann', 'bob']) {
        const request = { groupId: group.id, memberId, subscribedTopicNames: ['jobs'] };
        const { assignment } = await group.ask(ShareGroupHeartbeatApi, request, (it) => it);
        expect(assignment?.topicPartitions).toHaveLength(1);
      }
    });
    await expectText(rows(page, 'Members'), /^ann.*jobs 0\nbob.*jobs 0$/s);
    await expectText(
      page.getByRole('table', { name: 'Offsets' }),
      /Start offset.*jobs-0\s+2\s+5\s+3\s+ann, bob/s,
    );
  });

  it('never show a commit beyond the high watermark of a busy partition', async () => {
    await cluster.createTopic({ name: 'busy', replicationFactor: 1 });
    const page = await open({ tab: 'Groups', 'group.id': 'keen' });
    const cells = rows(page, 'Offsets').getByRole('cell');
    const seen = new Map<number, number>();
    for (let offset = 1; seen.size < 2; offset++) {
      await cluster.produce('busy', ['next']);
      await new Group(client, 'keen').commit([{ topic: 'busy', partition: 0, offset }]);
      const [committed, end] = (await cells.allInnerTexts()).map((text) => Number(text.replaceAll(',', '')));
      if (end) seen.set(committed, end);
    }
    for (const [committed, end] of seen) expect(end).toBeGreaterThanOrEqual(committed);
  });

  it('count all 2,000 partitions of a group, list the 201st group, and put an exact name first', async () => {
    await cluster.createTopic({ name: 'many', partitions: 2000, replicationFactor: 1 });
    await new Group(client, 'big').commit(
      numbered(2000).map((partition) => ({ topic: 'many', partition, offset: 0 })),
    );
    await Promise.all(
      numbered(201).map((index) =>
        new Group(client, `team-${index + 1}`).commit([{ topic: 'ahead', partition: 0, offset: 0 }]),
      ),
    );
    const page = await open({ tab: 'Groups' });
    await expectText(rows(page, 'Groups').first(), /^big\s.*\s2,000\s/s);
    await box(page, 'Find a group').fill('team');
    await expectText(panel(page), '1–25 of 201');
    await button(page, 'Last').click();
    await expectText(panel(page).getByRole('rowheader'), /^team-201$/);
    await box(page, 'Find a group').fill('big');
    await button(page, 'big').click();
    await expectText(panel(page), /2,000 partitions[^]*1–25 of 2,000/);
    await box(page, 'Find a member or partition').fill('many-1999');
    await expectText(panel(page).getByRole('rowheader'), /^many-1999$/);

    await cluster.createTopic({ name: 'any', partitions: 2 });
    await cluster.createTopic({ name: 'a-any', partitions: 2 });
    await openTab(page, 'Partitions');
    await box(page, 'Find a partition').fill('any-1');
    await expectText(panel(page).getByRole('rowheader'), /^any-1\na-any-1\nmany-1\n/);
    await expectToFitNarrow(page);
  });

  it('say what they could not read while a broker is paused, and once it is dead', async () => {
    const victim = await cluster.coordinator({ transactionalId: 'lingering' });
    const groupId = await groupOn(client, victim.id, 'hidden');
    const other = cluster.brokers.find((broker) => broker !== victim)!;
    await cluster.createTopic({ name: 'split', assignment: [[victim.id], [other.id]] });
    await cluster.produce('split', [{ partition: 0, value: 'out of reach' }]);
    await new Group(client, groupId).commit([{ topic: 'split', partition: 0, offset: 0 }]);
    const page = await open({ tab: 'Records', 'records.topic': 'split', 'groups.search': groupId });
    await expectText(panel(page), 'out of reach');

    async function expectGaps(reason: string) {
      for (const [tab, subject] of [
        ['Groups', 'The groups in 2 of the 6 partitions of __consumer_offsets'],
        ['Transactions', 'The transactions in 2 of the 6 partitions of __transaction_state'],
        ['Records', 'Partition 0'],
      ]) {
        await openTab(page, tab);
        await expectText(
          panel(page),
          new RegExp(`Not read\\s+${subject}: ${reason}[^]*Nothing in what could be read.$`),
        );
      }
    }
    await victim.pause();
    // Its session may end meanwhile.
    await expectGaps(`(broker ${victim.id} does not answer|there is no leader)`);
    await victim.kill();
    await expectGaps('there is no leader');
    await openTab(page, 'Fetchers');
    await expectText(panel(page), `Broker ${victim.id}: down.`);
    await expectToFitNarrow(page);
  });

  it('filter by the conditions that the summary counts, and by offline replicas', async () => {
    const page = await open({});
    for (const [name, condition] of [
      ['Under-replicated', 'under-replicated'],
      ['Offline', 'offline'],
    ]) {
      await box(page, 'Condition').selectOption(condition);
      await eventually(async () => {
        const count = /[\d,]+/.exec(await figure(page, name).innerText())![0];
        expect(await page.locator('.pager span').innerText()).toBe(`1–25 of ${count}`);
      });
    }
    await box(page, 'Find a partition').fill('ahead');
    await expectText(panel(page), 'No partition matches.');
    await box(page, 'Condition').selectOption('offline-replica');
    await expectText(panel(page).getByRole('rowheader'), /^ahead-0\nahead-1\nahead-2$/);
  });

  it('know of a broker that had gone before the dashboard started, and say when ZooKeeper is gone', async () => {
    const late = await serve('dashboard', '--zookeeper', cluster.zookeeper.connectString, '--port', '0');
    onTestFinished(late.stop);
    const page = await openDashboard(browser, late.url);
    await expectText(panel(page), /of 2 of 3 brokers[^]*Broker \d: not registered/);
    await openTab(page, 'ZooKeeper');
    await expectText(panel(page), '/controller');
    await cluster.zookeeper.kill();
    await expectText(panel(page), /^\S\s*Cannot read\s+ZooKeeper cannot be reached.$/);
  });
});
