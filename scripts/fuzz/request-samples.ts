import { TOPIC_KEYS } from '@odradek/broker';
import { type Api, COMPRESSIONS, ZERO_UUID } from '@odradek/protocol';
import { damagedBatch, validBatch } from './batch-samples.ts';
import type { Dice } from './dice.ts';

type Shape = Api['request']['shape'];
type FieldSpec = Shape[string]['spec'];

export const TOPICS = ['orders', 'table'];
export const TRANSACTIONAL_ID = 'payments';
const REPEATS = 400;
const CONFIG_KEYS = [
  ...Object.keys(TOPIC_KEYS),
  'num.replica.fetchers',
  'log.retention.ms',
  'log.segment.bytes',
];
const CONFIG_VALUES = [
  '0',
  '1',
  '-1',
  '14',
  '2147483647',
  '9223372036854775807',
  'compact',
  'true',
  'zstd',
  '*',
  '0:1',
];

const edgesOf = (bits: number): number[] => [0, 1, 2, -1, -2, -3, 2 ** (bits - 1) - 1, -(2 ** (bits - 1))];
const EXTREMES = {
  boolean: [true, false],
  int8: edgesOf(8),
  int16: edgesOf(16),
  uint16: [0, 1, 65_535],
  int32: edgesOf(32),
  int64: [...edgesOf(64), 2 ** 31, 2 ** 53],
  float64: [0, -1, NaN, Infinity],
  uuid: [ZERO_UUID, 'AAAAAAAAAAAAAAAAAAAAAQ', '_____________________w'],
  string: [
    '',
    '..',
    'a/b',
    '\0',
    '__proto__',
    'constructor',
    '__consumer_offsets',
    'x'.repeat(249),
    'x'.repeat(0x7fff),
    '🐛'.repeat(8000),
  ],
  bytes: [Buffer.alloc(0), Buffer.alloc(61, 0xff), Buffer.alloc(3000)],
};

/** What a working client would send, by the field's name. The first match counts. */
const PLAUSIBLE: [RegExp, readonly unknown[]][] = [
  [/^configs\.name$|configurationKeys/, CONFIG_KEYS],
  [/^configs\.value$/, CONFIG_VALUES],
  [/^protocols\.name$|protocolName/, ['range']],
  [/protocolType/, ['consumer']],
  [/\.(groupId|groups|groupsNames|key|coordinatorKeys)$/, ['readers', 'readers', 'writers']],
  [/groupInstanceId/, [null, null, null, 'static']],
  [/[tT]ransactionalIds?$/, [TRANSACTIONAL_ID]],
  [/stateFilters/, ['Ongoing', 'CompleteAbort']],
  [/\.principal(Filter)?$/, ['User:ANONYMOUS', 'User:*', 'User:alice']],
  [/\.host(Filter)?$/, ['*']],
  [/\.(operation|permissionType|(resourceP|p)atternType(Filter)?)$/, [2, 3, 3, 4]],
  [/^(upsertions|deletions)\.mechanism$/, [1, 2]],
  [/\.iterations$/, [4096]],
  [/\.salt(edPassword)?$/, [Buffer.alloc(32, 1), Buffer.alloc(64, 1)]],
  [/resourceType/, [2, 2, 2, 4]],
  [/resourceName/, [...TOPICS, ...TOPICS, '1', '']],
  [/\.(name|topic|topicNames)$/, [...TOPICS, ...TOPICS, 'new']],
  [/\.path$/, ['/logs-0', '/logs-1']],
  [/\.(brokerIds|replicas|replicationFactor|acks|endpointType)$/, [1]],
  [/\.(numPartitions|count)$/, [1, 3]],
  [/currentLeaderEpoch|lastFetchedEpoch|replicaId/, [-1]],
  [/[tT]imeoutMs/, [300]],
  [/[mM]axBytes/, [10_000]],
];

/** Makes requests from their schemas. It learns ids from the answers, so that later requests get further. */
export class RequestMaker {
  readonly #dice: Dice;
  readonly #learned = new Map<string, unknown>();
  #oddness = 0;
  #mayRepeat = false;

  constructor(dice: Dice) {
    this.#dice = dice;
  }

  make(api: Api): object {
    this.#oddness = this.#dice.pick([0, 0.05, 0.15, 0.4]);
    this.#mayRepeat = this.#dice.chance(0.15);
    return this.#struct(api.request.shape, '');
  }

  learn(field: string, value: unknown): void {
    const isId = /^(memberId|generationId|topicId|sessionId|producerId|producerEpoch)$/.test(field);
    if (isId && value !== '' && value !== -1 && value !== ZERO_UUID) this.#learned.set(field, value);
  }

  #struct(shape: Shape, parent: string): object {
    return Object.fromEntries(
      Object.entries(shape).map(([name, { spec }]) => [name, this.#value(spec, parent, name)]),
    );
  }

  #value({ type, nullableSinceVersion }: FieldSpec, parent: string, name: string): unknown {
    const dice = this.#dice;
    const isOdd = dice.chance(this.#oddness);
    if (type.kind === 'struct') return this.#struct(type.shape, name);
    const isOftenNull = isOdd || type.kind === 'array' || name === 'transactionalId';
    if (nullableSinceVersion < Infinity && dice.chance(isOftenNull ? 0.3 : 0)) return null;
    if (type.kind === 'array') return isOdd ? [] : this.#array(type.element, parent, name);
    if (name === 'records') return isOdd ? damagedBatch(dice) : this.#batch();
    if (isOdd) return dice.pick<unknown>(EXTREMES[type.kind]);
    const learned = this.#learned.get(name.replace('OrMemberEpoch', '').replace('v3AndBelowP', 'p'));
    if (learned !== undefined && dice.chance(0.7)) return learned;
    const plausible = PLAUSIBLE.find(([pattern]) => pattern.test(`${parent}.${name}`));
    if (plausible) return dice.pick(plausible[1]);
    if (type.kind === 'boolean') return dice.chance(0.3);
    return type.kind.startsWith('int') ? dice.pick([0, 0, 1, -1]) : EXTREMES[type.kind][0];
  }

  #batch(): Buffer {
    const dice = this.#dice;
    const transaction = dice.chance(0.4) && {
      isTransactional: true,
      isControl: dice.chance(0.05),
      producerId: Number(this.#learned.get('producerId') ?? 0),
      producerEpoch: Number(this.#learned.get('producerEpoch') ?? 0),
      baseSequence: 0,
    };
    return validBatch(dice, { compression: dice.pick(COMPRESSIONS), ...transaction });
  }

  #array(element: FieldSpec, parent: string, name: string): unknown[] {
    const dice = this.#dice;
    if (name === 'assignments' && dice.chance(0.5)) return [];
    const isRepeated = this.#mayRepeat && dice.chance(0.5);
    if (isRepeated) this.#mayRepeat = false;
    const elements = dice.some(dice.pick([1, 2]), () => this.#value(element, parent, name));
    const isSmall = isRepeated && JSON.stringify(elements[0]).length < 2000;
    return isSmall ? Array<unknown>(REPEATS).fill(elements[0]) : elements;
  }
}
