// Photographs the dashboard of a real cluster. Without an argument it renews the README's picture;
// given a directory, it also fills that with each state and tab, light and dark.
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { fileURLToPath } from 'node:url';
import type { Page } from 'playwright-core';
import { whileApplicationRuns } from './application.ts';
import { button, controllerId, launchChromium, serveCluster, startLoad, waitForHealth } from './stage.ts';

const README_PICTURE = fileURLToPath(new URL('../../docs/images/dashboard.png', import.meta.url));
/** Together they fill the plot. */
const BEFORE_KILL_MS = 40_000;
const AFTER_KILL_MS = 18_000;

const [directory] = process.argv.slice(2);

async function photograph(page: Page, name: string): Promise<void> {
  if (!directory) return;
  for (const colorScheme of ['dark', 'light'] as const) {
    await page.emulateMedia({ colorScheme });
    await page.screenshot({ path: join(directory, `${name}-${colorScheme}.png`) });
  }
}

async function onDashboard(flags: string[], visit: (page: Page) => Promise<void>): Promise<void> {
  const cluster = await serveCluster('--topic', 'orders:3:3', ...flags);
  try {
    await using browser = await launchChromium();
    const page = await browser.newPage({ viewport: { width: 1360, height: 1372 }, reducedMotion: 'reduce' });
    page.setDefaultTimeout(120_000);
    await page.goto(cluster.url);
    await waitForHealth(page, 'Healthy');
    await whileApplicationRuns(cluster.printed('Bootstrap servers').split(','), () => visit(page));
  } finally {
    await cluster.stop();
  }
}

await onDashboard([], async (page) => {
  await startLoad(page);
  await sleep(BEFORE_KILL_MS);
  await photograph(page, 'healthy');

  const victim = await controllerId(page);
  await button(page, `Kill broker ${victim}`).click();
  await page.mouse.click(0, 0);
  await sleep(AFTER_KILL_MS);
  await page.screenshot({ path: README_PICTURE });
  if (!directory) return;
  await photograph(page, 'degraded');

  await button(page, `Restart broker ${victim}`).click();
  await waitForHealth(page, 'Healthy');
  await button(page, `Pause broker ${await controllerId(page)}`).click();
  await waitForHealth(page, 'Failing over');
  await photograph(page, 'failing-over');

  for (const name of ['Fetchers', 'Groups', 'Records', 'Requests', 'Faults', 'ZooKeeper']) {
    await page.getByRole('tab', { name }).click();
    await page.getByText('Reading…').first().waitFor({ state: 'detached' });
    await page.getByRole('tabpanel').screenshot({ path: join(directory, `${name.toLowerCase()}.png`) });
  }
});

if (directory) {
  await onDashboard(['--topic', 'events:10000:2'], async (page) => {
    await button(page, 'Kill broker 3').click();
    await waitForHealth(page, 'Degraded');
    await page.setViewportSize({ width: 1360, height: 1400 });
    await photograph(page, '10000-partitions');
  });
}
