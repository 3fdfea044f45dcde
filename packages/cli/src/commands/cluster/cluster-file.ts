import { dirname, resolve } from 'node:path';
import { checkClusterOptions, type ClusterOptions } from '@odradek/cluster';
import { decodeText, messageOf, UserError } from '@odradek/platform';
import { isPair, isScalar, LineCounter, parseDocument, visit } from 'yaml';
import { readInput } from '../admin/common/input-file.ts';

/** What is under these keys is text to Kafka. YAML would round 9223372036854775807, and make 007 a 7. */
const TEXT_KEYS = new Set<unknown>(['overrides', 'configs', 'users', 'name', 'rack', 'dataDirectory']);

/** Said in place of the messages that would repeat the value. */
const NEEDS_QUOTES =
  'YAML cannot read this. Check its indentation, and quote a value that starts with a symbol';

function parseYaml(text: string): unknown {
  const lineCounter = new LineCounter();
  // The library takes no lone CR for a line's end. A pretty error quotes its line, which may hold a password.
  const document = parseDocument(text.replaceAll(/\r\n?/g, '\n'), {
    lineCounter,
    prettyErrors: false,
    merge: true,
  });
  const refuse = (position: number, reason: string): never => {
    throw new UserError(`line ${lineCounter.linePos(position).line}: ${reason}`);
  };
  const [problem] = [...document.errors, ...document.warnings];
  if (problem) {
    const reason = problem.code === 'MULTIPLE_DOCS' ? 'A second document begins' : problem.message;
    refuse(
      problem.pos[0],
      /TAG|UNEXPECTED_TOKEN|BAD_SCALAR_START/.test(problem.code) ? NEEDS_QUOTES : reason,
    );
  }
  visit(document, {
    Alias(_, node) {
      if (!node.resolve(document)) refuse(node.range?.[0] ?? 0, NEEDS_QUOTES);
    },
    Scalar(_, node, path) {
      const isText = path.some(
        (above) => isPair(above) && isScalar(above.key) && TEXT_KEYS.has(above.key.value),
      );
      if (isText && typeof node.value === 'number') node.value = node.source;
    },
  });
  return document.toJS();
}

/** A file or a section whose every line is commented out is null, and sets nothing. */
function withoutEmptySections(content: unknown): unknown {
  if (typeof content !== 'object' || Array.isArray(content)) return content;
  return Object.fromEntries(Object.entries(content ?? {}).filter(([, value]) => value !== null));
}

/** The options of `startCluster`, from YAML or JSON. A relative data directory is beside the file. */
export async function readClusterFile(path: string): Promise<ClusterOptions> {
  const text = decodeText(await readInput(path));
  try {
    const options = withoutEmptySections(parseYaml(text));
    checkClusterOptions(options, 'config');
    const { dataDirectory } = options;
    if (dataDirectory === undefined || /^~($|[/\\])/.test(dataDirectory)) return options;
    return { ...options, dataDirectory: resolve(dirname(path), dataDirectory) };
  } catch (error) {
    throw new UserError(`${path}: ${messageOf(error)}`, { cause: error });
  }
}
