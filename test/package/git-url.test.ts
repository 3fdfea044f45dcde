import { pathToFileURL } from 'node:url';
import { beforeAll, describe } from 'vitest';
import { runProgram } from '../../scripts/kafka/run-program.ts';
import { lacks } from '../support/requirements.ts';
import { itRunsClusters } from './installed-contract.ts';
import { copySources, createProject } from './support.ts';

describe.skipIf(lacks('git'))('installed from a git URL', () => {
  let project: string;

  beforeAll(async () => {
    const cwd = await copySources();
    const settings = ['user.name=Test', 'user.email=test@example.com', 'commit.gpgsign=false'].flatMap(
      (setting) => ['-c', setting],
    );
    for (const command of [['init'], ['add', '.'], ['commit', '-m', 'Sources']]) {
      await runProgram('git', [...settings, ...command], { cwd });
    }
    project = await createProject([`git+${pathToFileURL(cwd)}`]);
  });

  itRunsClusters(() => project);
});
