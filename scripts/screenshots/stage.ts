// A cluster's dashboard in Chromium, for the screenshots and the browser tests.
import { execFile, spawn } from 'node:child_process';
import { once } from 'node:events';
import { mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { createInterface } from 'node:readline';
import { fileURLToPath } from 'node:url';
import { promisify } from 'node:util';
import { chromium, type Browser, type Locator, type Page } from 'playwright-core';
import { findProgram } from '../../test/support/requirements.ts';

const CLI = fileURLToPath(new URL('../../dist/cli.js', import.meta.url));

export interface Served {
  readonly url: string;
  /** What the command printed until it was ready. */
  readonly output: string;
  /** The value beside a label in that output, such as "ZooKeeper". */
  printed(label: string): string;
  /** Runs another `odradek` command, which finds this one's cluster. */
  run(...args: string[]): Promise<unknown>;
  signal(name: NodeJS.Signals): void;
  stop(): Promise<void>;
}

/** Runs `odradek` until it has printed the dashboard's address and how to stop it. */
export async function serve(...args: string[]): Promise<Served> {
  const home = mkdtempSync(join(tmpdir(), 'odradek-home-'));
  const env = { ...process.env, ODRADEK_HOME: home };
  const child = spawn(process.execPath, [CLI, ...args], { env, stdio: ['ignore', 'pipe', 'inherit'] });
  const closed = once(child, 'close');
  async function stop() {
    child.kill();
    await closed;
    rmSync(home, { recursive: true, force: true });
  }

  let output = '';
  for await (const line of createInterface(child.stdout)) {
    output += `${line}\n`;
    const url = /^Dashboard +(\S+).*Ctrl\+C/ms.exec(output)?.[1];
    if (url) {
      child.stdout.resume();
      return {
        url,
        output,
        printed: (label) => new RegExp(`^${label} +(\\S+)`, 'm').exec(output)?.[1] ?? '',
        run: (...command) => promisify(execFile)(process.execPath, [CLI, ...command], { env }),
        signal: (name) => void child.kill(name),
        stop,
      };
    }
  }
  await stop();
  throw new Error(`odradek ${args.join(' ')} ended without serving a dashboard:\n${output}`);
}

export const serveCluster = (...flags: string[]): Promise<Served> =>
  serve('up', '--port', '0', '--zookeeper', 'embedded', ...flags);

/** Playwright's own flags turn off Chromium's updates and other background traffic. */
export function launchChromium(): Promise<Browser> {
  const executablePath = findProgram('chromium');
  if (!executablePath) throw new Error('chromium is not on the PATH.');
  return chromium.launch({ executablePath, args: ['--disable-gpu', '--disable-quic'] });
}

export const button = (page: Page, name: string): Locator => page.getByRole('button', { name, exact: true });

/** The value that stands under a name, such as "Controller epoch". */
export const figure = (within: Page | Locator, name: string): Locator =>
  within.locator(`dt:text-is("${name}") + dd`);

export const waitForHealth = (page: Page, title: string): Promise<void> =>
  page.getByRole('status', { name: 'Health' }).locator('.badge', { hasText: title }).waitFor();

export async function controllerId(page: Page): Promise<number> {
  const text = await figure(page, 'Controller').filter({ hasText: 'Broker' }).innerText();
  return Number(text.replace('Broker', ''));
}

export async function startLoad(page: Page): Promise<void> {
  await button(page, 'Start the load').click();
  await figure(page, 'Read').filter({ hasText: /[1-9]/ }).waitFor();
}
