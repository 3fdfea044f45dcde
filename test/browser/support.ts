import type { Browser, Locator, Page } from 'playwright-core';
import { expect, onTestFinished } from 'vitest';
import { eventually } from '../support/eventually.ts';

/** Fails the test if the page throws, breaks its security policy, or asks another origin for anything. */
export async function openDashboard(browser: Browser, url: string): Promise<Page> {
  const page = await browser.newPage({ viewport: { width: 1360, height: 1000 } });
  page.setDefaultTimeout(60_000);
  const errors: string[] = [];
  const hosts = new Set<string>();
  page.on('pageerror', (error) => errors.push(error.message));
  page.on(
    'console',
    (message) => /Content.Security.Policy/.test(message.text()) && errors.push(message.text()),
  );
  page.on('request', (request) => hosts.add(new URL(request.url()).host));
  page.on('websocket', (socket) => hosts.add(new URL(socket.url()).host));
  onTestFinished(async () => {
    await page.close();
    expect(errors).toEqual([]);
    expect([...hosts]).toEqual([new URL(url).host]);
  });
  await page.goto(url);
  return page;
}

export function expectText(locator: Locator, pattern: string | RegExp): Promise<void> {
  return eventually(async () => expect((await locator.allInnerTexts()).join('\n')).toMatch(pattern), 60_000);
}

/** Reaches an element as somebody without a mouse would. */
export async function tabTo(target: Locator): Promise<void> {
  await target.waitFor();
  for (let presses = 0; presses < 60; presses++) {
    await target.page().keyboard.press('Tab');
    if (await target.evaluate((element) => element.matches(':focus-visible'))) return;
  }
  throw new Error(`The Tab key does not reach ${target}`);
}

export const health = (page: Page) => page.getByRole('status', { name: 'Health' });

/** Returns a function that gives every word that the header has shown since, however briefly. */
export async function recordHealth(page: Page): Promise<() => Promise<string[]>> {
  const titles = await health(page).evaluateHandle((status) => {
    const seen = new Set<string>();
    new MutationObserver(() => seen.add(status.querySelector('.badge')!.lastChild!.textContent!)).observe(
      status,
      {
        subtree: true,
        childList: true,
        characterData: true,
      },
    );
    return seen;
  });
  return () => titles.evaluate((seen) => [...seen]);
}

export const region = (page: Page, name: string) => page.getByRole('region', { name, exact: true });
export const brokerCard = (page: Page, id: number) => page.getByRole('article', { name: `Broker ${id}` });
export const timeline = (page: Page) => page.getByRole('region', { name: 'Failover timeline' });
export const stepTimes = (page: Page) => timeline(page).locator('li .elapsed');
export const openTab = (page: Page, name: string) => page.getByRole('tab', { name }).click();
