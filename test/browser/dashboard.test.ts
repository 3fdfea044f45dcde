import { once } from 'node:events';
import { createServer } from 'node:http';
import type { AddressInfo } from 'node:net';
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
import { eventually } from '../support/eventually.ts';
import { lacks } from '../support/requirements.ts';
import { brokerCard, expectText, openDashboard, openTab, stepTimes, tabTo, timeline } from './support.ts';

const MARKUP = '<img src="/planted" onerror="document.title=1"><b id="planted">bold</b>';

let browser: Browser;
let cluster: Served;

async function openHealthy(): Promise<Page> {
  const page = await openDashboard(browser, cluster.url);
  await waitForHealth(page, 'Healthy');
  return page;
}

/** Presses the controller's Kill with `press`, checks all that follows, and brings the broker back. */
async function failOver(page: Page, press: (name: string) => Promise<void>) {
  const victim = await controllerId(page);
  const epoch = Number(await figure(page, 'Controller epoch').innerText());
  await press(`Kill broker ${victim}`);

  await expectText(figure(page, 'Controller'), new RegExp(`^Broker [^${victim}]$`));
  await expectText(figure(page, 'Controller epoch'), new RegExp(`^${epoch + 1}$`));
  const successor = brokerCard(page, await controllerId(page));
  await expectText(successor, 'Controller');
  await expectText(figure(successor, 'Metadata cache'), `epoch ${epoch + 1}`);
  await expectText(brokerCard(page, victim), 'Down');
  await expectText(timeline(page).locator('option:checked'), `broker ${victim}, the controller`);
  await waitForHealth(page, 'Degraded');
  await expectText(page.getByRole('row', { name: /^orders-0/ }), 'Offline');

  await press(`Restart broker ${victim}`);
  await waitForHealth(page, 'Healthy');
}

/** Runs in a page: sends a message to the dashboard's WebSocket, and says how far it got. */
function trySocket({ url, message }: { url: string; message: object }) {
  return new Promise((resolve) => {
    const socket = new WebSocket(new URL('/live', url.replace('http', 'ws')));
    socket.onopen = () => socket.send(JSON.stringify({ id: 1, ...message }));
    socket.onmessage = () => resolve('answered');
    socket.onclose = () => resolve('refused');
  });
}

describe.skipIf(lacks('chromium', 'signals'))('the dashboard in Chromium', () => {
  beforeAll(async () => {
    browser = await launchChromium();
    cluster = await serveCluster('--topic', 'orders:3:3');
  });
  afterAll(() => Promise.all([browser?.close(), cluster?.stop()]));

  it('kills the controller, and shows the new one, the timeline and no loss', async () => {
    const page = await openHealthy();
    await startLoad(page);
    await failOver(page, (name) => button(page, name).click());
    await expectText(stepTimes(page), /^([\d.]+ m?s\n?){6}$/);
    expect(await figure(page, 'Lost').innerText()).toBe('0');
    expect(await page.locator('.plot .trace').first().getAttribute('d')).toMatch(/^M.*L/);
    await button(page, 'Stop the load').click();
    await button(page, 'Start the load').waitFor();
  });

  it('does the same by keyboard alone, and moves between the tabs', async () => {
    const page = await openHealthy();
    await failOver(page, async (name) => {
      await tabTo(button(page, name));
      await eventually(async () => expect(await button(page, name).isEnabled()).toBe(true));
      await page.keyboard.press('Enter');
    });
    // Without the load, no write can be seen.
    await expectText(stepTimes(page), /^([\d.]+ m?s\n){5}not observed$/);

    await tabTo(page.getByRole('tab', { name: 'Partitions' }));
    await page.keyboard.press('ArrowRight');
    await expectText(page.getByRole('tabpanel'), /DeadThreadCount[^]*ReplicaFetcherThread[^]*orders-\d/);
    await page.keyboard.press('End');
    await tabTo(page.locator('summary', { hasText: '/brokers/ids/1' }));
    await page.keyboard.press('Enter');
    await expectText(page.locator('details:has(> summary:focus)'), /"host"[^]*ephemeral/);
  });

  it('shows markup in a record and in a group’s name as text', async () => {
    const kafka = new Kafka({
      brokers: cluster.printed('Bootstrap servers').split(','),
      logLevel: logLevel.NOTHING,
    });
    const producer = kafka.producer({ createPartitioner: Partitioners.DefaultPartitioner });
    const consumer = kafka.consumer({ groupId: MARKUP, maxWaitTimeInMs: 100 });
    onTestFinished(async () => void (await Promise.all([producer.disconnect(), consumer.disconnect()])));
    await producer.connect();
    await consumer.subscribe({ topic: 'orders' });
    await consumer.run({ eachMessage: async () => {}, autoCommit: false });
    await consumer.commitOffsets([{ topic: 'orders', partition: 0, offset: '0' }]);
    await producer.send({ topic: 'orders', messages: [{ partition: 0, key: MARKUP, value: MARKUP }] });

    const page = await openDashboard(browser, cluster.url);
    await openTab(page, 'Records');
    await page.getByLabel('Topic').selectOption('orders');
    await expectText(page.getByRole('tabpanel').locator('code'), `${MARKUP}\n${MARKUP}`);
    expect(await page.locator('img, #planted').count()).toBe(0);

    await openTab(page, 'Groups');
    const group = page.getByRole('row').filter({ hasText: MARKUP });
    await expectText(group.getByRole('cell').nth(3), /^1$/);
    expect(await page.locator('img, #planted').count()).toBe(0);
    expect(await page.title()).toBe('Odradek');
  });

  it('shows a transaction for as long as it is open', async () => {
    const kafka = new Kafka({
      brokers: cluster.printed('Bootstrap servers').split(','),
      logLevel: logLevel.NOTHING,
    });
    const producer = kafka.producer({
      transactionalId: MARKUP,
      createPartitioner: Partitioners.DefaultPartitioner,
    });
    onTestFinished(() => producer.disconnect());
    await producer.connect();
    const page = await openDashboard(browser, cluster.url);
    await openTab(page, 'Transactions');
    const transaction = await producer.transaction();
    await transaction.send({ topic: 'orders', messages: [{ partition: 0, value: 'pending' }] });
    await expectText(page.getByRole('row').filter({ hasText: MARKUP }), /Ongoing[^]*epoch 0[^]*orders-0/);
    await transaction.abort();
    await expectText(page.getByRole('tabpanel'), 'No transaction is open.');
  });

  it('lets a page of another origin neither read nor act', async () => {
    const server = createServer((_, response) =>
      response.setHeader('content-type', 'text/html').end(`<iframe src="${cluster.url}"></iframe>`),
    );
    await once(server.listen(0, '127.0.0.1'), 'listening');
    const stranger = await browser.newPage();
    onTestFinished(async () => {
      await stranger.close();
      server.close();
    });
    await stranger.goto(`http://127.0.0.1:${(server.address() as AddressInfo).port}`);

    const { url } = cluster;
    const message = { type: 'act', action: 'kill', brokerId: 1 };
    expect(await stranger.evaluate(trySocket, { url, message })).toBe('refused');
    await expect(stranger.evaluate((url) => fetch(url).then((answer) => answer.text()), url)).rejects.toThrow(
      'Failed to fetch',
    );
    // In a frame, its buttons could be laid under a decoy.
    expect(stranger.frames()[1]!.url()).toMatch(/^chrome-error:/);

    const page = await openHealthy();
    expect(await page.evaluate(trySocket, { url, message: { type: 'groups' } })).toBe('answered');
  });

  it('follows the system’s theme until one is chosen, and remembers that', async () => {
    const page = await openDashboard(browser, cluster.url);
    const background = () => page.evaluate('getComputedStyle(document.body).backgroundColor');
    const light = await background();
    await page.emulateMedia({ colorScheme: 'dark' });
    expect(await background()).not.toBe(light);
    await page.getByLabel('Theme').selectOption('light');
    await page.reload();
    expect(await background()).toBe(light);
  });

  it('has no buttons for a cluster that is not its own, and says when its server is gone', async () => {
    const dashboard = await serve('dashboard', '--zookeeper', cluster.printed('ZooKeeper'), '--port', '0');
    onTestFinished(dashboard.stop);
    const page = await openDashboard(browser, dashboard.url);
    await waitForHealth(page, 'Healthy');
    await expectText(page.getByRole('region', { name: 'Load' }), 'read-only');
    expect(await page.getByRole('button', { name: /broker|load/ }).count()).toBe(0);

    await dashboard.stop();
    await waitForHealth(page, 'Disconnected');
    expect(await page.getByRole('article').count()).toBe(3);
  });

  it('shows the cache of an isolated broker fall behind when another joins, and catch up', async () => {
    const page = await openHealthy();
    const id = ((await controllerId(page)) % 3) + 1;
    await button(page, `Isolate broker ${id}`).click();
    await expectText(brokerCard(page, id), 'Isolated');
    await button(page, 'Add a broker').click();
    await expectText(brokerCard(page, 4), 'Running');
    await expectText(brokerCard(page, id), 'Behind');

    await button(page, `Reconnect broker ${id}`).click();
    await brokerCard(page, id).getByText('Behind').waitFor({ state: 'detached' });
  });
});
