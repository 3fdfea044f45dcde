import { defineConfig } from 'vitest/config';

/** The default of a second would make `expect.poll` a test of the machine's speed. */
const POLLING = { poll: { timeout: 30_000 } };

/** Suites that start real processes run one file at a time, so that they do not starve each other. */
const processSuite = (name) => ({
  test: {
    name,
    include: [`test/${name}/**/*.test.ts`],
    fileParallelism: false,
    expect: POLLING,
    testTimeout: 120_000,
    hookTimeout: 300_000,
    sequence: { groupOrder: 1 },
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
          setupFiles: ['test/support/seed-properties.ts'],
        },
      },
      ...['integration', 'abuse', 'interop', 'package', 'docker', 'browser'].map(processSuite),
    ],
  },
});
