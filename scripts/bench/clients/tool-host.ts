import { type ChildProcessWithoutNullStreams, spawn } from 'node:child_process';
import { delimiter, join } from 'node:path';
import { createInterface } from 'node:readline';
import { deferred, type Deferred } from '@odradek/platform';
import { compileProgram } from '../../kafka/classpath.ts';
import { javaArguments } from '../../kafka/jvm.ts';

const JVM_FLAGS = ['-XX:+UseSerialGC', '-XX:-UsePerfData', '-Xms1g', '-Xmx1g', '-XX:+AlwaysPreTouch'];

/** One JVM for the whole run. A tool in a new JVM would spend the measurement being compiled. */
export class ToolHost {
  readonly #jobs = new Map<string, { readonly lines: string[]; readonly end: Deferred<string> }>();
  #child: ChildProcessWithoutNullStreams | undefined;
  #nextJobId = 0;
  #stderr = '';

  get pid(): number | undefined {
    return this.#child?.pid;
  }

  /** Resolves with the program's standard output. */
  async run(mainClass: string, args: readonly (string | number)[]): Promise<string> {
    const child = this.#child ?? (await this.#start());
    const id = String(this.#nextJobId++);
    const end = deferred<string>();
    this.#jobs.set(id, { lines: [], end });
    child.stdin.write(`${[id, mainClass, ...args].join('\t')}\n`);
    return end.promise;
  }

  /** Ends every job. The next one starts a new JVM. */
  close(): void {
    this.#child?.kill('SIGKILL');
    this.#child = undefined;
  }

  async #start(): Promise<ChildProcessWithoutNullStreams> {
    const compile = (name: string) => compileProgram(join(import.meta.dirname, `java/${name}.java`));
    const host = await compile('ToolHost');
    const probe = await compile('ShareProbe');
    if (this.#child) return this.#child;
    const program = {
      ...host,
      classpath: [host, probe].map(({ classpath }) => classpath).join(delimiter),
    };
    const child = spawn('java', javaArguments(program, [], JVM_FLAGS));
    child.stdin.on('error', () => undefined);
    child.stderr.on(
      'data',
      (chunk: Buffer) => (this.#stderr = (this.#stderr + chunk.toString()).slice(-2000)),
    );
    createInterface(child.stdout).on('line', (line) => this.#onLine(line));
    child.once('close', () => {
      if (this.#child === child) this.#child = undefined;
      for (const id of this.#jobs.keys()) this.#onLine(`${id}\tfailed`);
    });
    return (this.#child = child);
  }

  #onLine(line: string): void {
    const [id = '', kind, text = ''] = line.split('\t');
    const job = this.#jobs.get(id);
    if (!job) return;
    if (kind === 'out') {
      job.lines.push(text);
      return;
    }
    this.#jobs.delete(id);
    if (kind === 'done') job.end.resolve(job.lines.join('\n'));
    else job.end.reject(new Error(['A Java tool failed:', ...job.lines, this.#stderr].join('\n')));
  }
}
