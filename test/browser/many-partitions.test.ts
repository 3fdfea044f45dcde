import { expect, it, onTestFinished } from 'vitest';
import {
  button,
  figure,
  launchChromium,
  serveCluster,
  waitForHealth,
} from '../../scripts/screenshots/stage.ts';
import { lacks } from '../support/requirements.ts';
import { expectText, openDashboard } from './support.ts';

it.skipIf(lacks('chromium', 'signals'))(
  'finds any of 10,000 partitions in a page that stays small',
  async () => {
    const browser = await launchChromium();
    onTestFinished(() => browser.close());
    const cluster = await serveCluster('--brokers', '2', '--topic', 'events:10000:1');
    onTestFinished(cluster.stop);
    const page = await openDashboard(browser, cluster.url);
    const names = page.getByRole('tabpanel').getByRole('rowheader');
    const legend = page.locator('.map figcaption');

    await page.getByLabel('Find a partition').fill('events');
    await expectText(legend, '10,000 healthy');
    expect(await page.locator('*').count()).toBeLessThan(1500);
    await button(page, 'Last').click();
    await expectText(names, /^events-9975\n[^]*events-9999$/);
    await page.getByRole('img', { name: 'Map of the partitions' }).click({ position: { x: 2, y: 2 } });
    await expectText(names, /^events-0\n/);

    await button(page, 'Kill broker 2').click();
    await waitForHealth(page, 'Unavailable');
    await expectText(legend, /5,000 offline[^]*5,000 healthy/);
    expect(await page.getByRole('row').filter({ hasText: 'Offline' }).count()).toBe(25);
    await expectText(figure(page, 'Offline'), /5,0\d\d/);
    await page.getByLabel('Condition').selectOption('offline');
    await expectText(page.locator('.pager'), '1–25 of 5,000');

    await page.getByLabel('Condition').selectOption('');
    await page.getByLabel('Find a partition').fill('events-7341');
    await expectText(names, /^events-7341$/);
  },
);
