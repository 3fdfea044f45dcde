import { randomBelow } from '@odradek/platform';
import type { Log } from '@odradek/storage';
import { batchesOf, findFolder, type SegmentFile, segmentFiles } from '../checkers/segment-files.ts';
import type { SimulatedCluster } from '../simulated-cluster.ts';
import { SCRATCH_TOPIC } from '../workloads/scratch-topic.ts';
import type { BrokerMachine } from '../world/broker-machine.ts';
import { type DirectoryNode, FileNode } from '../world/file-tree.ts';
import type { LossBudget } from './disk-faults.ts';
import { type Fault, type Faults, lasting, NO_REMEDY } from './fault.ts';
import { crash, shutDown } from './process-faults.ts';

const DAMAGE = /are damaged|is damaged|Cannot load/;
/** Long enough for the leader to compact twice, and drop a tombstone that the absent one has not seen. */
const LONG_ABSENCE_MS = 2500;
/** The offset, the length and the epoch. */
const UNCHECKED_HEADER_BYTES = 16;

/** One copy of a partition on one machine's disk, and the ways to harm it. */
export class LogFiles {
  readonly #cluster: SimulatedCluster;
  readonly #machine: BrokerMachine;
  readonly #log: Log;

  /** The broker may have stopped since it gave `log`. */
  constructor(cluster: SimulatedCluster, machine: BrokerMachine, log: Log) {
    this.#cluster = cluster;
    this.#machine = machine;
    this.#log = log;
  }

  /** Those that hold a batch. */
  get segments(): SegmentFile[] {
    const segments = this.#folder === undefined ? [] : segmentFiles(this.#machine.files, this.#folder);
    return segments.filter(({ name, file }) => name.endsWith('.log') && batchesOf(file.bytes).length > 0);
  }

  /** Index files, snapshots and epochs: all that the broker can make anew. */
  get derivedFiles(): FileNode[] {
    const folder =
      this.#folder === undefined ? undefined : (this.#machine.files.find(this.#folder) as DirectoryNode);
    return [...(folder?.entries ?? [])].flatMap(([name, entry]) =>
      entry instanceof FileNode && entry.bytes.length > 0 && /index$|snapshot$|checkpoint$/.test(name)
        ? entry
        : [],
    );
  }

  /** `batch` is a view of the segment's bytes. */
  flipBit({ file }: SegmentFile, batch: Buffer, positionInBatch: number): void {
    const start = batch.byteOffset - file.bytes.byteOffset;
    this.flipBitOf(file, start + positionInBatch);
    this.#note(Buffer.from(file.bytes.subarray(start, start + batch.length)));
  }

  flipBitOf(file: FileNode, position: number): void {
    const bit = 1 << randomBelow(this.#cluster.world.random, 8);
    this.#change(file, { position, bytes: Buffer.of(file.bytes.readUInt8(position) ^ bit) });
    this.#cluster.complaints.excuse(this.#machine.host, DAMAGE);
  }

  cut({ file }: SegmentFile, sizeBytes: number): void {
    this.#change(file, { sizeBytes });
    this.#note();
  }

  remove({ name }: SegmentFile): void {
    const folder = this.#machine.files.find(this.#folder ?? '') as DirectoryNode;
    folder.change([[name, undefined]]);
    folder.startSync()();
    this.#note();
  }

  get #folder(): string | undefined {
    const { directory, topicId, partition, incarnation } = this.#log;
    return findFolder(this.#machine.files, directory, topicId, partition, incarnation);
  }

  #change(file: FileNode, change: Parameters<FileNode['change']>[0]): void {
    file.change(change, file.modifiedAtMs);
    file.startSync()();
  }

  #note(garbledBatch?: Buffer): void {
    const { complaints, harmed, machines } = this.#cluster;
    const { topicId, partition, incarnation } = this.#log;
    harmed.add({ machine: this.#machine, topicId, partition, incarnation, garbledBatch });
    complaints.excuse(this.#machine.host, DAMAGE);
    for (const { host } of machines) complaints.excuse(host, /are unreadable/);
  }
}

export function damageFaults(cluster: SimulatedCluster, budget: LossBudget): Faults {
  const { random } = cluster.world;
  /** Under the running broker, after a clean stop, or after a crash. */
  const harming = (harm: (files: LogFiles, segment: SegmentFile) => void): Fault =>
    budget.charge((victim) => {
      // What has been trimmed is never read, so harm to it would never be mended.
      const logs = victim.broker?.logManager.allLogs().filter(({ topic }) => topic !== SCRATCH_TOPIC) ?? [];
      if (logs.length === 0) return undefined;
      const files = new LogFiles(cluster, victim, cluster.pick(logs));
      const strike = (): void => {
        if (files.segments.length > 0) harm(files, cluster.pick(files.segments));
      };
      const draw = random.fraction();
      if (draw < 0.35) return shutDown(cluster, victim, strike);
      const remedy = draw < 0.6 ? crash(victim) : NO_REMEDY;
      strike();
      return remedy;
    });
  return {
    'flipped bit': harming((files, segment) => {
      const batch = cluster.pick(batchesOf(segment.file.bytes));
      const reachBytes = random.fraction() < 0.5 ? UNCHECKED_HEADER_BYTES : batch.length;
      files.flipBit(segment, batch, randomBelow(random, reachBytes));
    }),
    'lost segment': harming((files, segment) => files.remove(segment)),
    'cut segment': harming((files, segment) =>
      files.cut(segment, randomBelow(random, segment.file.bytes.length)),
    ),
    'flipped bit in an index or a snapshot': harming((files) => {
      if (files.derivedFiles.length === 0) return;
      const file = cluster.pick(files.derivedFiles);
      files.flipBitOf(file, randomBelow(random, file.bytes.length));
    }),
    'long absence': (victim) => lasting(LONG_ABSENCE_MS, crash(victim)),
  };
}
