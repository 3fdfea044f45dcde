import type { Browser } from 'playwright-core';
import { afterAll, beforeAll, describe, expect, it, onTestFinished } from 'vitest';
import {
  launchChromium,
  serve,
  serveCluster,
  startLoad,
  waitForHealth,
  type Served,
} from '../../scripts/screenshots/stage.ts';
import { lacks } from '../support/requirements.ts';
import { expectText, openDashboard, openTab } from './support.ts';

const REFUSAL = 'opens only by the link that was printed';

describe.skipIf(lacks('chromium'))('the dashboard of a secured cluster', () => {
  let browser: Browser;
  let cluster: Served;

  beforeAll(async () => {
    const authorizer = 'authorizer.class.name=kafka.security.authorizer.AclAuthorizer';
    [browser, cluster] = await Promise.all([
      launchChromium(),
      serveCluster('--brokers', '1', '--tls', '--sasl-user', 'alice', '--override', authorizer),
    ]);
  });
  afterAll(() => Promise.all([browser.close(), cluster.stop()]));

  it('opens by its link, also after a reload, and by no other address', async () => {
    const page = await openDashboard(browser, cluster.url);
    await waitForHealth(page, 'Healthy');
    await startLoad(page);
    await page.reload();
    await openTab(page, 'Records');
    await page.getByRole('tabpanel').locator('code').first().waitFor();

    await page.goto(new URL(cluster.url).origin);
    await expectText(page.locator('body'), REFUSAL);
  });

  it('tells a page that has outlived its token where the new one is', async () => {
    const zookeeper = /^ZooKeeper +(\S+)/m.exec(cluster.output)![1]!;
    const config = /--command-config (\S+)/.exec(cluster.output)![1]!.replace('client.', 'admin.');
    const start = async (port: string) => {
      const dashboard = await serve('dashboard', '-z', zookeeper, '--command-config', config, '--port', port);
      onTestFinished(dashboard.stop);
      return dashboard;
    };
    const first = await start('0');
    const page = await openDashboard(browser, first.url);
    await waitForHealth(page, 'Healthy');
    await first.stop();
    await waitForHealth(page, 'Disconnected');

    const second = await start(new URL(first.url).port);
    expect(second.url).not.toBe(first.url);
    await page.getByText(REFUSAL).waitFor();
  });
});
