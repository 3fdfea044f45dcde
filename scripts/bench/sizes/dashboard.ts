// From a press in Chromium until the page shows what was asked for.
import type { Page } from 'playwright-core';
import { button, controllerId } from '../../screenshots/stage.ts';
import type { Time } from './interfaces.ts';

const ROW = '#details tbody tr';
const COVERAGE = '#details .coverage';
const HEALTH = '[aria-label=Health] .badge';

/** With what each shows last. */
const TABS = {
  Fetchers: ROW,
  Groups: ROW,
  Transactions: ROW,
  Requests: ROW,
  Faults: ROW,
  ZooKeeper: '.znodes *',
  Records: COVERAGE,
};

export async function useDashboard(page: Page, url: string, time: Time): Promise<void> {
  page.setDefaultTimeout(10_000);
  // A locator would look less and less often, and be up to 500 ms late.
  const shown = (selector: string, text = '.'): Promise<unknown> =>
    page.waitForFunction(
      `[...document.querySelectorAll('${selector}')].some((it) => /${text}/.test(it.textContent))`,
    );
  const step = (
    feature: string,
    press: () => Promise<unknown>,
    selector: string,
    text?: string,
  ): Promise<void> => time(feature, () => press().then(() => shown(selector, text)));
  const openTab = (name: string) => () => page.locator(`#tab-${name}`).click();
  const fillIn = (label: string, text: string) => () => page.locator(`[aria-label="${label}"]`).fill(text);

  await step('Open the page', () => page.goto(url), ROW);
  await step('Find a partition', fillIn('Find a partition', 'wide-29'), `${ROW}:first-child`, 'wide-29');
  for (const [name, selector] of Object.entries(TABS)) await step(`${name} tab`, openTab(name), selector);
  const choose = (topic: string) => () => page.locator('[aria-label=Topic]').selectOption(topic);
  await step('Records of the wide topic', choose('wide'), COVERAGE, '0 partitions');
  await step('Records of a long topic', choose('orders'), COVERAGE, ' 5 partitions');
  await step('Search all its records', fillIn('Search', 'not there'), COVERAGE, '0 matching');
  await openTab('Groups')();
  await shown(ROW);
  await step('Find a group', fillIn('Find a group', 'everything'), COVERAGE, '1 matching');
  await step('Open a group', () => page.locator('[role=tabpanel] .link').click(), '[aria-label=Offsets] tr');

  const press = (name: string) => () => button(page, name).click();
  await step(
    'Start the load, until its first write',
    press('Start the load'),
    '.load dl > :first-child dd',
    '[1-9]',
  );
  await press('Stop the load')();
  const id = await controllerId(page);
  await step('Kill the controller, until Degraded', press(`Kill broker ${id}`), HEALTH, 'Degraded');
  await step('Restart it, until Healthy', press(`Restart broker ${id}`), HEALTH, 'Healthy');
}
