import { createRequire } from 'node:module';

/** Undefined if this optional peer is installed. It is only looked up, since loading it is slow. */
export function whyNoTestcontainers(): string | undefined {
  try {
    createRequire(import.meta.url).resolve('testcontainers');
    return undefined;
  } catch {
    return 'Docker needs the package testcontainers (npm install --save-dev testcontainers@11)';
  }
}
