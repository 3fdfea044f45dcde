// The header, the buttons, the load and the trace. The tests share a cluster on a real ZooKeeper, and run in order.
import { Kafka, logLevel, Partitioners } from 'kafkajs';
import type { Browser, Page } from 'playwright-core';
import { afterAll, beforeAll, describe, expect, it, onTestFinished } from 'vitest';
import {
  button,
  controllerId,
  figure,
  launchChromium,
  serve,
  serveCluster,
  startLoad,
  waitForHealth,
  type Served,
} from '../../scripts/screenshots/stage.ts';
import { testZooKeeper } from '../support/cluster.ts';
import { eventually } from '../support/eventually.ts';
import { lacks } from '../support/requirements.ts';
import {
  brokerCard,
  expectText,
  health,
  openDashboard,
  openTab,
  recordHealth,
  region,
  stepTimes,
  timeline,
} from './support.ts';

const NARROW = { width: 380, height: 700 };
/** So that a slow machine does not turn a short pause into a failover. */
const LONG_SESSION = 'zookeeper.session.timeout.ms=40000';
const CLIENT_ID = '<b>shop</b>';

let browser: Browser;
let cluster: Served;
let standalone: Served;

async function openHealthy({ url }: Served = cluster): Promise<Page> {
  const page = await openDashboard(browser, url);
  await waitForHealth(page, 'Healthy');
  return page;
}

const openBoth = () => Promise.all([openHealthy(cluster), openHealthy(standalone)]);
const allSay = (pages: Page[], pattern: RegExp) =>
  Promise.all(pages.map((page) => expectText(health(page), pattern)));
const serveStandalone = (port: string, watched = cluster) =>
  serve('dashboard', '--zookeeper', watched.printed('ZooKeeper'), '--port', port, '--allow-load');

/** Of each broker's Kill, on the page and not on the screen. */
const buttonPlaces = (page: Page) =>
  page
    .getByRole('button', { name: /^Kill broker/ })
    .evaluateAll((buttons) =>
      buttons.map((each) => each.getBoundingClientRect()).map(({ x, y }) => [x, Math.round(y + scrollY)]),
    );

describe.skipIf(lacks('chromium', 'signals'))('the dashboard’s panels', () => {
  beforeAll(async () => {
    browser = await launchChromium();
    cluster = await serveCluster(
      '--zookeeper',
      String(await testZooKeeper()),
      '--topic',
      'orders:3:3',
      '--override',
      LONG_SESSION,
    );
    standalone = await serveStandalone('0');
  });
  afterAll(() => Promise.all([browser?.close(), standalone?.stop(), cluster?.stop()]));

  it('adds a fault, shows whom it struck, and counts that client’s records and failures', async () => {
    const page = await openHealthy();
    const tab = page.getByRole('tabpanel');
    await openTab(page, 'Faults');
    await tab.locator('select').selectOption('errorAfter: do it, then fail it');
    await tab.getByLabel('Topic').fill('orders');
    await tab.getByLabel('How many').fill('0.5');
    await button(page, 'Add the fault').click();
    await expectText(page.getByRole('alert'), 'count must be a whole number');
    await tab.getByLabel('How many').fill('1');
    await button(page, 'Add the fault').dblclick();
    await expectText(
      tab.getByRole('row'),
      /Fault 1\s+errorAfter, NOT_LEADER_OR_FOLLOWER\s+api Produce, topic orders\s+0 of 1\s+Clear\s*$/,
    );
    await expectText(health(page), 'Faults in force: 1.');

    const brokers = cluster.printed('Bootstrap servers').split(',');
    const kafka = new Kafka({
      brokers,
      clientId: CLIENT_ID,
      connectionTimeout: 30_000,
      logLevel: logLevel.NOTHING,
    });
    const producer = kafka.producer({ createPartitioner: Partitioners.DefaultPartitioner });
    onTestFinished(() => producer.disconnect());
    await producer.connect();
    await producer.send({ topic: 'orders', messages: Array(3).fill({ partition: 0, value: 'order' }) });
    await expectText(tab, 'No fault is in force');

    const client = region(page, 'Your clients').getByRole('row').filter({ hasText: CLIENT_ID });
    await expectText(client.getByRole('cell'), /^3\n0\n\d+\n▲ 1\nNOT_LEADER_OR_FOLLOWER$/);
    await region(page, 'Your clients').getByRole('img', { name: 'Records per second, at most 3 ' }).waitFor();
    await client.getByRole('link', { name: CLIENT_ID }).click();
    await tab.getByLabel('API').fill('Produce');
    const requests = tab.locator('tbody tr');
    await expectText(
      requests,
      /^.*Produce.*OK.*orders-0 at 3 to 5\n[^]*NOT_LEADER_OR_FOLLOWER[^]*Fault 1: errorAfter/,
    );
    await tab.getByLabel('Show').selectOption('failed');
    await expectText(tab, '1 request in the trace matches');
    await page.waitForURL(/requests.show=failed/);
    await page.reload();
    await expectText(tab, '1 request in the trace matches');
    await tab.getByLabel('Topic').fill('other');
    await expectText(tab, 'No request matches');

    await cluster.run('configure-trace', '--no-enabled');
    await expectText(tab, /The trace is turned off[^]*Nothing in what could be read/);
    await expectText(region(page, 'Your clients'), 'The trace is turned off');
  });

  it('lists and clears the faults of the command line', async () => {
    const page = await openHealthy();
    await openTab(page, 'Faults');
    await cluster.run('latency', '2', 'clients', '5');
    await expectText(page.getByRole('tabpanel'), /latency, 5 ms\s+broker 2 ↔ clients/);
    await button(page, 'Clear link broker 2 ↔ clients').click();
    await expectText(page.getByRole('tabpanel'), 'No fault is in force');
  });

  it('says what it cannot see when it stands alone', async () => {
    const page = await openHealthy(standalone);
    await expectText(region(page, 'Your clients'), 'cannot see what each client sends');
    await openTab(page, 'Requests');
    await expectText(page.getByRole('tabpanel'), 'cannot see the request trace');
    await openTab(page, 'Faults');
    await expectText(page.getByRole('tabpanel'), 'cannot see which faults are in force');
  });

  it('keeps a double-clicked Pause, and sees the command line end it', async () => {
    const page = await openHealthy();
    await button(page, 'Pause broker 2').click();
    await expectText(health(page), /Failing over[^]*Broker 2 is paused/);
    await button(page, 'Resume broker 2').hover();
    await page.mouse.down({ clickCount: 2 });
    await page.mouse.up({ clickCount: 2 });
    await expectText(brokerCard(page, 2), 'Paused');
    await cluster.run('hang', '2').then(
      () => expect.unreachable('The second click has resumed it'),
      (error) => expect(error.stderr).toContain('Broker 2 is paused'),
    );

    await cluster.run('resume', '2');
    await waitForHealth(page, 'Healthy');
    await expectText(timeline(page), 'It came back before anybody noticed');
  });

  it('says why a broker that was isolated and killed cannot restart, and moves no button', async () => {
    const page = await openHealthy();
    await page.setViewportSize(NARROW);
    const places = await buttonPlaces(page);
    await button(page, 'Isolate broker 1').click();
    await button(page, 'Kill broker 1').dblclick();
    await expectText(brokerCard(page, 1), 'Restart is off. Reconnect it first');
    expect(await page.getByRole('alert').count()).toBe(0);
    expect(await buttonPlaces(page)).toEqual(places);
    expect(await page.evaluate('document.documentElement.scrollWidth')).toBe(NARROW.width);

    await cluster.run('heal');
    await eventually(async () => expect(await button(page, 'Restart broker 1').isEnabled()).toBe(true));
    await waitForHealth(page, 'Degraded');
    expect(await buttonPlaces(page)).toEqual(places);
  });

  it('makes no load topic while a broker is down, and shows that error on a narrow screen', async () => {
    const pages = [await openDashboard(browser, cluster.url), await openDashboard(browser, standalone.url)];
    for (const page of pages) {
      await page.setViewportSize(NARROW);
      await button(page, 'Start the load').click();
      await expectText(page.getByRole('alert'), 'odradek-load cannot be created with all its replicas');
      const { x, y, width, height } = (await page.getByRole('alert').boundingBox())!;
      expect([x >= 0, y >= 0, x + width <= NARROW.width, y + height <= NARROW.height]).not.toContain(false);
    }

    // An error is not carried over to the next connection.
    await standalone.stop();
    await waitForHealth(pages[1], 'Disconnected');
    standalone = await serveStandalone(new URL(standalone.url).port);
    await waitForHealth(pages[1], 'Degraded');
    await pages[1].getByRole('alert').waitFor({ state: 'detached' });

    await button(pages[0], 'Restart broker 1').click();
    await allSay(pages, /Healthy/);
  });

  it('says that it is not updating while its server is suspended', async () => {
    const pages = await openBoth();
    const signal = (name: NodeJS.Signals) => [cluster, standalone].forEach((server) => server.signal(name));
    onTestFinished(() => signal('SIGCONT'));
    signal('SIGSTOP');
    await allSay(pages, /Not updating[^]*This is the state at \d\d:/);
    expect(await button(pages[0], 'Kill broker 1').isEnabled()).toBe(false);
    signal('SIGCONT');
    await allSay(pages, /Healthy/);
  });

  it.each(['Kill', 'Stop'])(
    'is never Unavailable through an ordinary %s of the controller',
    async (action) => {
      const pages = await openBoth();
      const records = await Promise.all(pages.map(recordHealth));
      const id = await controllerId(pages[0]);
      await button(pages[0], `${action} broker ${id}`).click();
      await allSay(pages, new RegExp(`Degraded\\s+Broker ${id} is down. 3 partitions under-replicated.$`));
      await button(pages[0], `Restart broker ${id}`).click();
      await allSay(pages, /Healthy/);
      for (const titles of records) {
        expect(await titles()).toContain('Degraded');
        expect(await titles()).not.toContain('Unavailable');
      }
    },
  );

  it('tells of refused writes, of a total outage, and of the broker that the partitions wait for', async () => {
    const pages = await openBoth();
    const [page] = pages;
    const load = region(page, 'Load');
    await startLoad(page);
    await button(page, 'Kill broker 1').click();
    await allSay(pages, /Degraded[^]*9 partitions under-replicated/);
    await button(page, 'Kill broker 2').click();
    await allSay(
      pages,
      /Refusing writes\s+Brokers 1 and 2 are down. Writes with acks=all fail on 9 partitions/,
    );
    await expectText(load, /Retrying.*NOT_ENOUGH_REPLICAS/s);

    await button(page, 'Stop broker 3').click();
    await allSay(pages, /Unavailable\s+No broker is running.*waiting for brokers 2 and 3/);
    await expectText(
      load,
      /Retrying\s+(Broker \d, the last known leader of odradek-load-\d, cannot be reached|odradek-load-\d has no leader)$/,
    );

    // No broker has described anything to a dashboard that starts now.
    const late = await serveStandalone('0');
    onTestFinished(late.stop);
    await expectText(
      health(await openDashboard(browser, late.url)),
      /Unavailable.*waiting for brokers 2 and 3/s,
    );

    // Broker 1 lacks what was committed after it died.
    await button(page, 'Restart broker 1').click();
    await allSay(
      pages,
      /Unavailable\s+Brokers 2 and 3 are down. 9 partitions without a leader, waiting for brokers 2 and 3/,
    );
    for (const each of pages)
      await expectText(
        region(each, 'Waiting for a leader'),
        /Brokers 2 and 3\s+odradek-load-0, .* and 4 more/,
      );
    await button(page, 'Restart broker 3').click();
    await allSay(pages, /Degraded\s+Broker 2 is down. 9 partitions under-replicated.$/);
    expect(await region(page, 'Waiting for a leader').count()).toBe(0);
  });

  it('times the first write of a broker that leads again, and shows no rate once the load is stopped', async () => {
    const sole = await serveCluster('--brokers', '1', '--zookeeper', String(await testZooKeeper()));
    onTestFinished(sole.stop);
    const watcher = await serveStandalone('0', sole);
    onTestFinished(watcher.stop);
    const pages = await Promise.all([openHealthy(sole), openHealthy(watcher)]);
    const onEach = (check: (page: Page) => Promise<void>) => Promise.all(pages.map(check));
    for (const page of pages) await startLoad(page);
    for (const action of ['Restart', 'Kill']) {
      await button(pages[0], `${action} broker 1`).click();
      if (action === 'Kill') {
        await allSay(pages, /Unavailable\s+No broker is running.*waiting for broker 1/);
        await onEach((page) =>
          expectText(
            region(page, 'Load'),
            /Retrying\s+Broker 1, the last known leader of odradek-load-\d, cannot be reached$/,
          ),
        );
        await button(pages[0], 'Restart broker 1').click();
      }
      await onEach(async (page) => {
        await expectText(timeline(page), /By broker 1, which leads odradek-load-\d again/);
        await expectText(stepTimes(page).last(), /^[\d.]+ m?s$/);
        await waitForHealth(page, 'Healthy');
      });
    }

    await onEach(async (page) => {
      await expectText(region(page, 'Load'), /acknowledged [1-9]/);
      await button(page, 'Stop the load').dblclick({ delay: 100 });
      await expectText(region(page, 'Load'), /not running[^]*acknowledged –[^]*median –/);
      expect(await figure(page, 'Lost').innerText()).toBe('0');
    });
  });
});
