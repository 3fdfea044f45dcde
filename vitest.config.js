import { defineConfig } from 'vitest/config';

/** The default of a second would make `expect.poll` a test of the machine's speed. */
const POLLING = { poll: { timeout: 30_000 } };

/** How many files of a suite run at once. Those that start JVMs or take fixed ports must run alone. */
const PROCESS_SUITES = { integration: 2, abuse: 1, interop: 1, package: 1, docker: 1, browser: 1 };

const processSuite = ([name, maxWorkers], index) => ({
  test: {
    name,
    include: [`test/${name}/**/*.test.ts`],
    maxWorkers,
    expect: POLLING,
    testTimeout: 120_000,
    hookTimeout: 300_000,
    setupFiles: ['test/support/watchdog.ts'],
    sequence: { groupOrder: index + 1 },
  },
});

export default defineConfig({
  test: {
    projects: [
      {
        test: {
          name: 'unit',
          include: ['packages/*/src/**/*.test.ts', 'scripts/**/*.test.ts'],
          testTimeout: 60_000,
          expect: POLLING,
          isolate: false,
          maxWorkers: '100%',
          setupFiles: ['test/support/seed-properties.ts'],
        },
      },
      ...Object.entries(PROCESS_SUITES).map(processSuite),
    ],
  },
});
