import { readdirSync, readFileSync } from 'node:fs';
import { sum } from './statistics.ts';

/** Linux reports CPU time in ticks of 10 ms on every common architecture. */
const TICKS_PER_SECOND = 100;

/** A process may end between being listed and being read. */
function readProcessFile(pid: number, name: string): string {
  try {
    return readFileSync(`/proc/${pid}/${name}`, 'utf8');
  } catch {
    return '';
  }
}

function readField(pid: number, file: string, field: string): number {
  return Number(new RegExp(`^${field}:\\s*(\\d+)`, 'm').exec(readProcessFile(pid, file))?.[1] ?? 0);
}

/** Of the process itself, and of the children that have ended. */
function cpuTimes(pid: number): { own: number; children: number } {
  const afterName = readProcessFile(pid, 'stat').split(') ').at(-1)?.split(' ') ?? [];
  const seconds = (start: number) => sum(afterName.slice(start, start + 2).map(Number)) / TICKS_PER_SECOND;
  return { own: seconds(11), children: seconds(13) };
}

export function cpuSeconds(pid: number): number {
  return cpuTimes(pid).own;
}

/** A client runs in this process, in a child that ends with its run, or in the JVM of the tools. */
export function clientCpuSeconds(toolsPid: number | undefined): number {
  const { own, children } = cpuTimes(process.pid);
  return own + children + (toolsPid === undefined ? 0 : cpuSeconds(toolsPid));
}

export interface Memory {
  /** Counts a page once for each process that maps it. */
  readonly residentMegabytes: number;
  /** Divides a page among the processes that map it. */
  readonly proportionalMegabytes: number;
}

/** The processes that this one has started, and theirs, but for the client's. */
export function descendants(clientPid: number | undefined): number[] {
  const pids = readdirSync('/proc').map(Number).filter(Number.isInteger);
  const parents = new Map(pids.map((pid) => [pid, readField(pid, 'status', 'PPid')]));
  const isOurs = (pid: number): boolean => {
    const parent = parents.get(pid);
    return parent !== undefined && pid !== clientPid && (parent === process.pid || isOurs(parent));
  };
  return pids.filter(isOurs);
}

export function residentMegabytes(pid: number): number {
  return (readField(pid, 'status', 'VmRSS') * 1024) / 1e6;
}

export function memoryOf(pids: readonly number[]): Memory {
  const megabytes = (field: string) =>
    (sum(pids.map((pid) => readField(pid, 'smaps_rollup', field))) * 1024) / 1e6;
  return { residentMegabytes: megabytes('Rss'), proportionalMegabytes: megabytes('Pss') };
}
