import { spawn } from 'node:child_process';
import { mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { compileProgram, CURRENT_KAFKA } from '../../../scripts/kafka/classpath.ts';
import { javaArguments } from '../../../scripts/kafka/jvm.ts';
import type { Client } from '../clients/clients.ts';
import { DRIVERS } from '../clients/install.ts';

const compile = () => compileProgram(join(DRIVERS, 'java/WordCount.java'), CURRENT_KAFKA, ['kafka-streams']);

/** Its only command is `transform`, which counts words. */
const kafkaStreams = (name: string, groupProtocol: string): Client => ({
  name,
  needs: ['java'],
  codecs: [],
  install: compile,
  async start([, ...args]) {
    const state = mkdtempSync(join(tmpdir(), 'odradek-streams-'));
    const child = spawn('java', javaArguments(await compile(), [...args, state, groupProtocol]));
    return child.on('exit', () => rmSync(state, { recursive: true, force: true }));
  },
});

/** By the type of their group. */
export const WORD_COUNTS = {
  classic: kafkaStreams('kafka-streams', 'classic'),
  streams: kafkaStreams('streams-protocol', 'streams'),
};

export function countWords(lines: readonly string[]) {
  const counts: Record<string, number> = {};
  for (const word of lines.flatMap((line) => line.split(' '))) counts[word] = (counts[word] ?? 0) + 1;
  return counts;
}

/** From lines of `word:count`, of which the last for each word holds. */
export const lastCounts = (updates: readonly string[]) =>
  Object.fromEntries(updates.map((line) => line.split(':')).map(([word, count]) => [word, Number(count)]));
