import { createHash } from 'node:crypto';
import fs from 'node:fs';
import { Script } from 'node:vm';

// Neither a link nor a pipe may stand in for the file. Windows lacks both flags.
const PLAIN_FILE = fs.constants.O_NOFOLLOW | fs.constants.O_NONBLOCK;
const WRITABLE_BY_OTHERS = 0o022;
const NEWLINE = 0x0a;
const RUNTIME = `${process.execPath} ${process.version}\n`;

/** The first line of the file, as JSON. The bytecode of each script follows, in this order. */
interface Header {
  /** How long the thread had run. The longer, the more of its functions it had compiled. */
  readonly ageMs: number;
  readonly scripts: readonly { path: string; digest: string; sizeBytes: number }[];
}

/** V8 itself checks little more than the source's length, and would run damaged bytecode. */
function digestOf(prefix: string, bytes: Buffer): string {
  return createHash('sha256').update(prefix).update(bytes).digest('base64');
}

/** Does nothing with a file that cannot be had, or that another user could have written. */
function withOwnFile(path: string, flags: number, use: (descriptor: number) => void): void {
  try {
    const descriptor = fs.openSync(path, flags | PLAIN_FILE, 0o600);
    try {
      const { uid, mode } = fs.fstatSync(descriptor);
      if (!process.geteuid || (uid === process.geteuid() && !(mode & WRITABLE_BY_OTHERS))) use(descriptor);
    } finally {
      fs.closeSync(descriptor);
    }
  } catch {
    // Without the cache, a start is only slower.
  }
}

/** The bytecode that V8 made of one thread's scripts, kept in a file for the next start. */
export class CodeCache {
  readonly #path: string;
  readonly #stored = new Map<string, { digest: string; bytecode: Buffer }>();
  readonly #compiled = new Map<string, { sourceDigest: string; script: Script }>();
  #storedAgeMs = 0;
  #hasMissed = false;

  constructor(path: string) {
    this.#path = path;
    withOwnFile(path, fs.constants.O_RDONLY, (descriptor) => this.#read(fs.readFileSync(descriptor)));
  }

  compile(path: string, source: Buffer): Script {
    const sourceDigest = digestOf(RUNTIME, source);
    const stored = this.#stored.get(path);
    this.#stored.delete(path);
    const cachedData = stored && stored.digest === digestOf(sourceDigest, stored.bytecode) && stored.bytecode;
    const script = new Script(source.toString(), { filename: path, ...(cachedData && { cachedData }) });
    this.#hasMissed ||= !cachedData || script.cachedDataRejected === true;
    this.#compiled.set(path, { sourceDigest, script });
    return script;
  }

  /**
   * Writes what is compiled by now, unless the file has as much. It is written in place, so that a kill leaves no
   * temporary file: the digests turn away what a kill or a second writer has torn.
   */
  save(ageMs: number): void {
    if (!this.#hasMissed && this.#storedAgeMs >= ageMs) return;
    withOwnFile(this.#path, fs.constants.O_WRONLY | fs.constants.O_CREAT, (descriptor) => {
      const bytes = this.#serialize(ageMs);
      fs.writeFileSync(descriptor, bytes);
      fs.ftruncateSync(descriptor, bytes.length);
    });
    this.#hasMissed = false;
    this.#storedAgeMs = ageMs;
  }

  #read(bytes: Buffer): void {
    let position = bytes.indexOf(NEWLINE) + 1;
    const { ageMs, scripts } = JSON.parse(bytes.toString('utf8', 0, position)) as Header;
    for (const { path, digest, sizeBytes } of scripts) {
      // A copy, so that each is freed as soon as it is used.
      const bytecode = Buffer.from(bytes.subarray(position, (position += sizeBytes)));
      this.#stored.set(path, { digest, bytecode });
    }
    this.#storedAgeMs = ageMs;
  }

  #serialize(ageMs: number): Buffer {
    const bytecodes: Buffer[] = [];
    const scripts = Array.from(this.#compiled, ([path, { sourceDigest, script }]) => {
      const bytecode = script.createCachedData();
      bytecodes.push(bytecode);
      return { path, digest: digestOf(sourceDigest, bytecode), sizeBytes: bytecode.length };
    });
    const header = JSON.stringify({ ageMs, scripts } satisfies Header);
    return Buffer.concat([Buffer.from(`${header}\n`), ...bytecodes]);
  }
}
