import { spawnSync } from 'node:child_process';
import { bundleSimulator } from './bundle.ts';

const args = ['--enable-source-maps', await bundleSimulator('simulate'), ...process.argv.slice(2)];
process.exitCode = spawnSync(process.execPath, args, { stdio: 'inherit' }).status ?? 1;
